package slacktest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"go.uber.org/goleak"

	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/internal/util/clock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	ana = "UANA"
	ben = "UBEN"
	eve = "UEVE" // an outsider
	ops = "COPS"
)

// scene is a workspace with three people and a channel, and slack-go's client for it.
type scene struct {
	*slacktest.Server
	t     *testing.T
	clock *clock.Fake
	api   *slack.Client
}

func newScene(t *testing.T) *scene { return newSceneWith(t, slacktest.Options{}) }

func newSceneWith(t *testing.T, opts slacktest.Options) *scene {
	s := &scene{t: t, clock: clock.NewFake()}
	opts.Clock = s.clock
	s.Server = slacktest.NewWith(t, opts)
	s.AddUser(ana, "ana")
	s.AddUser(ben, "ben")
	s.AddOutsider("TOTHER", eve, "eve")
	s.AddChannel(ops)
	s.api = s.client(slacktest.BotToken, slacktest.AppToken)
	return s
}

func (s *scene) client(botToken, appToken string) *slack.Client {
	return slack.New(botToken, slack.OptionAPIURL(s.URL()), slack.OptionAppLevelToken(appToken))
}

func text(value string) slack.MsgOption { return slack.MsgOptionText(value, false) }

func plain(value string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, value, false, false)
}

func preformatted(value string) slack.Block {
	return slack.NewRichTextBlock("", &slack.RichTextPreformatted{
		Type:     slack.RTEPreformatted,
		Elements: []slack.RichTextSectionElement{slack.NewRichTextSectionTextElement(value, nil)},
	})
}

func card(command string) slack.MsgOption {
	approve := slack.NewButtonBlockElement("approve", "request-1", plain("Approve"))
	return slack.MsgOptionCompose(text("A request"), slack.MsgOptionBlocks(preformatted(command), slack.NewActionBlock("choices", approve)))
}

// rawBlocks sends blocks that slack-go's types cannot express.
func rawBlocks(blocks ...string) slack.MsgOption {
	var list []slack.Block
	for _, block := range blocks {
		list = append(list, rawBlock{json.RawMessage(block)})
	}
	return slack.MsgOptionBlocks(list...)
}

type rawBlock struct{ json.RawMessage }

func (rawBlock) BlockType() slack.MessageBlockType { return "" }
func (rawBlock) ID() string                        { return "" }

func (s *scene) post(channel string, options ...slack.MsgOption) slacktest.Message {
	s.t.Helper()
	channel, ts, err := s.api.PostMessage(channel, options...)
	must(s.t, err)
	return s.Current(slacktest.Message{Channel: channel, TS: ts})
}

func (s *scene) tryPost(channel string, options ...slack.MsgOption) error {
	_, _, err := s.api.PostMessage(channel, options...)
	return err
}

func (s *scene) update(m slacktest.Message, options ...slack.MsgOption) error {
	_, _, _, err := s.api.UpdateMessage(m.Channel, m.TS, options...)
	return err
}

// postJSON returns the HTTP status and the decoded answer.
func (s *scene) postJSON(address, token, body string) (int, map[string]any) {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, address, strings.NewReader(body))
	must(s.t, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	must(s.t, err)
	defer func() { _ = resp.Body.Close() }()
	var answer map[string]any
	must(s.t, json.NewDecoder(resp.Body).Decode(&answer))
	return resp.StatusCode, answer
}

// wantViolation takes the violations, which must be one that contains part.
func (s *scene) wantViolation(part string) {
	s.t.Helper()
	if got := s.TakeViolations(); len(got) != 1 || !strings.Contains(got[0], part) {
		s.t.Errorf("violations are %q, want one with %q", got, part)
	}
}

// app is slack-go's Socket Mode client, whose events the test reads and acks by hand.
type app struct {
	*socketmode.Client
	t     *testing.T
	hello socketmode.Request
	stop  func()
}

func (s *scene) connect(options ...socketmode.Option) *app {
	s.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	a := &app{Client: socketmode.New(s.api, options...), t: s.t}
	a.stop = func() {
		cancel()
		<-ended
	}
	go func() {
		defer close(ended)
		_ = a.RunContext(ctx)
	}()
	s.t.Cleanup(a.stop)
	a.hello = *a.next(socketmode.EventTypeHello).Request
	return a
}

// next returns the next event of a type. It skips the client's own events, but no envelope.
func (a *app) next(kind socketmode.EventType) socketmode.Event {
	a.t.Helper()
	timeout := time.After(30 * time.Second)
	for {
		select {
		case event := <-a.Events:
			if event.Type == kind {
				return event
			}
			if event.Request != nil || event.Type == socketmode.EventTypeErrorBadMessage {
				a.t.Fatalf("got %s (%v), want %s", event.Type, event.Data, kind)
			}
		case <-timeout:
			a.t.Fatalf("no %s event", kind)
		}
	}
}

func (a *app) interaction() (slack.InteractionCallback, socketmode.Request) {
	a.t.Helper()
	event := a.next(socketmode.EventTypeInteractive)
	return event.Data.(slack.InteractionCallback), *event.Request
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), part) {
		t.Errorf("error is %v, want %s", err, part)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}
