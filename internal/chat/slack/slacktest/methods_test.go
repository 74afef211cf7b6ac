package slacktest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/slack-go/slack"

	"github.com/assent/assent/internal/chat/slack/slacktest"
)

func TestEachMethodTakesItsOwnToken(t *testing.T) {
	s := newScene(t)
	who, err := s.api.AuthTest()
	must(t, err)
	equal(t, "ids", []string{who.TeamID, who.UserID, who.BotID}, []string{slacktest.Team, slacktest.BotUser, slacktest.BotID})
	equal(t, "scopes", strings.Split(who.Header.Get("X-OAuth-Scopes"), ","), slacktest.DefaultScopes())

	for token, code := range map[string]string{"": "not_authed", "xoxb-other": "invalid_auth", slacktest.AppToken: "not_allowed_token_type"} {
		_, err = s.client(token, "").AuthTest()
		wantError(t, err, code)
	}
	_, _, err = s.client("", slacktest.BotToken).StartSocketModeContext(t.Context())
	wantError(t, err, "not_allowed_token_type")
}

func TestAMissingScopeIsNamed(t *testing.T) {
	s := newScene(t)
	s.SetScopes("commands", "im:write")
	_, answer := s.postJSON(s.URL()+"chat.postMessage", slacktest.BotToken, `{"channel":"COPS","text":"hi"}`)
	equal(t, "answer", answer, map[string]any{"ok": false, "error": "missing_scope", "needed": "chat:write", "provided": "commands,im:write"})
}

func TestMalformedCallsAreViolations(t *testing.T) {
	s := newScene(t)
	for _, c := range []struct{ method, body, want string }{
		{"chat.shout", `{}`, "unknown_method"},
		{"chat.postMessage", `{`, "invalid_json"},
		{"chat.postMessage", `{"text":"hi"}`, "missing required field: channel"},
		{"chat.postMessage", `{"channel":"COPS"}`, "no_text"},
		{"chat.postMessage", `{"channel":"COPS","blocks":"{}"}`, "invalid_blocks_format"},
		{"chat.postMessage", `{"channel":"COPS","attachments":[{}]}`, "does not model attachments"},
		{"chat.update", `{"channel":"COPS","ts":1898856000.0001,"text":"hi"}`, "ts must be a string"},
		{"chat.update", `{"channel":"COPS","ts":"1898856000.0001","text":"hi"}`, "is not a ts"},
		{"conversations.info", `{"channel":"COPS"}`, "takes a form"},
	} {
		status, answer := s.postJSON(s.URL()+c.method, slacktest.BotToken, c.body)
		equal(t, c.want, []any{status, answer["ok"]}, []any{200, false})
		s.wantViolation(c.want)
	}
}

// recorder is a test that keeps its errors and its cleanup for another test to look at.
type recorder struct {
	slacktest.TB
	cleanup func()
	errors  []string
}

func (r *recorder) Cleanup(f func()) { r.cleanup = f }
func (r *recorder) Errorf(format string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, args...))
}

func TestAViolationThatNobodyTakesFailsTheTest(t *testing.T) {
	inner := &recorder{TB: t}
	s := slacktest.New(inner)
	api := slack.New(slacktest.BotToken, slack.OptionAPIURL(s.URL()))
	_, _, err := api.PostMessage("CGONE", text("well formed"))
	wantError(t, err, "channel_not_found")
	_, _, err = api.PostMessage("CGONE")
	wantError(t, err, "no_text")

	inner.cleanup()
	equal(t, "errors", inner.errors, []string{"Slack would refuse this as malformed: chat.postMessage: no_text: neither text nor blocks"})
}

func TestWithoutATestAnImpossibleScenePanics(t *testing.T) {
	s, err := slacktest.Start(slacktest.Options{})
	must(t, err)
	defer s.Close()
	defer func() { equal(t, "panic", recover(), any(`slacktest: no user "UANA": add them first`)) }()
	s.Say(ana, "hi")
}

func TestConversationsAreDescribedUnderTheirOwnScopes(t *testing.T) {
	s := newScene(t)
	s.AddChannel("CSECRET", slacktest.Private, slacktest.Shared)
	info := func(id string) (*slack.Channel, error) {
		return s.api.GetConversationInfo(&slack.GetConversationInfoInput{ChannelID: id})
	}
	secret, err := info("CSECRET")
	must(t, err)
	equal(t, "private, shared, member", []bool{secret.IsPrivate, secret.IsExtShared, secret.IsMember}, []bool{true, true, true})

	s.RemoveBot(ops)
	public, err := info(ops)
	must(t, err)
	equal(t, "private, shared, member", []bool{public.IsPrivate, public.IsExtShared, public.IsMember}, []bool{false, false, false})

	dm, _, _, err := s.api.OpenConversation(&slack.OpenConversationParameters{Users: []string{ana}})
	must(t, err)
	equal(t, "DM", dm.ID, s.DM(ana))
	_, _, _, err = s.api.OpenConversation(&slack.OpenConversationParameters{Users: []string{"UGONE"}})
	wantError(t, err, "user_not_found")

	s.SetScopes("channels:read")
	for _, id := range []string{"CSECRET", dm.ID} {
		_, err = info(id)
		if refused, _ := errors.AsType[slack.SlackErrorResponse](err); refused.Err != "missing_scope" {
			t.Errorf("%s: got %v, want missing_scope", id, err)
		}
	}
}
