package slack_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/slack"
	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func TestConformance(t *testing.T) {
	chattest.Conform(t, func(w *gatetest.World) chattest.Stage {
		s := newStage(w).(*stage)
		s.gatesClock = w.Clock
		return s
	})
}

const (
	ops    = "C0OPS"
	shared = "C0SHARED"
)

// stage is the suite's Stage on Slack's emulator.
type stage struct {
	emulator *slacktest.Server
	t        testing.TB
	// opened is how many sockets the last bot had opened once it listened.
	opened int
	// gatesClock, if set, has people wait out the gate's first count of its sockets, which can lose a press.
	gatesClock *clock.Fake
	countAt    time.Time
}

func user(who chattest.Who) string { return "U0" + strings.ToUpper(string(who)) }

func newStage(w *gatetest.World) chattest.Stage { return newStageOn(w, w.Clock) }

func newStageOn(w *gatetest.World, slacksClock clock.Clock) chattest.Stage {
	emulator := slacktest.NewWith(w.TB, slacktest.Options{Clock: slacksClock, RateLimits: true})
	for _, who := range []chattest.Who{chattest.Ana, chattest.Ben, chattest.Cy} {
		emulator.AddUser(user(who), strings.ToLower(string(who)))
	}
	emulator.AddChannel(ops)
	emulator.AddChannel(shared, slacktest.Shared)
	w.TB.Cleanup(func() {
		for _, secret := range []string{slacktest.BotToken, slacktest.AppToken, "/respond", "ticket="} {
			if strings.Contains(w.Logged(), secret) {
				w.TB.Errorf("%q is in the log", secret)
			}
		}
	})
	return &stage{emulator: emulator, t: w.TB}
}

func settingsOf(emulator *slacktest.Server) chat.Settings {
	return chat.Settings{
		Values: map[string]string{"api_url": emulator.URL(), "command": "/assent"}, Turns: true,
		Tokens: map[string]string{"bot_token_file": slacktest.BotToken, "app_token_file": slacktest.AppToken},
	}
}

func (s *stage) Kind() chat.Kind         { return slack.Kind() }
func (s *stage) Settings() chat.Settings { return settingsOf(s.emulator) }
func (s *stage) Group() approval.Place   { return slack.Place(ops, "") }
func (s *stage) RemoveBot()              { s.emulator.RemoveBot(ops) }
func (s *stage) LoseNextSend()           { s.emulator.LoseReply("chat.postMessage") }

func (s *stage) Account(who chattest.Who) approval.Account {
	return slack.Account(slacktest.Team, user(who))
}

func (s *stage) RefuseFiles() func() {
	s.emulator.HoldShares()
	return s.emulator.ReleaseShares
}

func (s *stage) AwaitListening() {
	s.t.Helper()
	s.emulator.Await(s.t, "two new sockets", func() bool { return s.emulator.SocketsOpened() >= s.opened+2 && s.emulator.Sockets() == 2 })
	s.opened = s.emulator.SocketsOpened()
	if s.gatesClock == nil {
		return
	}
	s.countAt = s.gatesClock.Now().Add(time.Minute)
	check.Await(s.t, "the count is planned", func() bool { return s.gatesClock.Timers(s.countAt) > 0 })
}

func (s *stage) awaitCount() {
	s.t.Helper()
	if s.gatesClock != nil && !s.gatesClock.Now().Before(s.countAt) {
		s.emulator.Await(s.t, "the count's end", func() bool { return s.emulator.SocketsOpened() > s.opened && s.emulator.Sockets() == 2 })
	}
}

func (s *stage) channelOf(place approval.Place) string {
	if _, owner, private := strings.Cut(place.ID, "/"); private {
		return s.emulator.DM(owner)
	}
	return place.ID
}

func (s *stage) shown(m slacktest.Message) chattest.Shown {
	shown := chattest.Shown{ID: m.TS, Text: m.Text, Live: slices.Concat(m.Links, m.Mentions, m.Emoji, m.Previews), Raw: m}
	for _, button := range m.Buttons {
		shown.Buttons = append(shown.Buttons, card.Button{Label: button.Label, Data: button.Value})
	}
	for _, file := range s.emulator.Files() {
		if file.ID == m.File {
			shown.File = file.Data
		}
	}
	return shown
}

func raw(shown chattest.Shown) slacktest.Message { return shown.Raw.(slacktest.Message) }

func (s *stage) Await(in approval.Place, match func(chattest.Shown) bool) chattest.Shown {
	s.t.Helper()
	return s.shown(s.emulator.AwaitMessage(s.t, s.channelOf(in), func(m slacktest.Message) bool { return m.ThreadTS == in.Topic && match(s.shown(m)) }))
}

// told has a user do something, and returns the first answer to them alone that has want in it.
// It checks that the ack came in time.
func (s *stage) told(userID, want string, act func() *slacktest.Delivery) (answer slacktest.Message, d *slacktest.Delivery) {
	s.t.Helper()
	s.awaitCount()
	before := len(s.emulator.Ephemerals(userID))
	d = act()
	d.AwaitAck(s.t)
	s.emulator.Await(s.t, "an answer with "+want, func() bool {
		answers := s.emulator.Ephemerals(userID)[before:]
		i := slices.IndexFunc(answers, slacktest.HasText(want))
		if i >= 0 {
			answer = answers[i]
		}
		return i >= 0
	})
	return answer, d
}

func (s *stage) Press(who chattest.Who, on chattest.Shown, data string) (string, func()) {
	s.t.Helper()
	answer, d := s.told(user(who), "", func() *slacktest.Delivery {
		return s.emulator.ForgePress(user(who), raw(on), slacktest.Button{ActionID: data, Value: data})
	})
	return answer.Text, func() { d.Redeliver().AwaitAck(s.t) }
}

func (s *stage) Command(who chattest.Who, in approval.Place, command, want string) chattest.Shown {
	s.t.Helper()
	answer, _ := s.told(user(who), want, func() *slacktest.Delivery { return s.emulator.Command(user(who), s.channelOf(in), command[1:]) })
	return s.shown(answer)
}

func (s *stage) Talk(who chattest.Who, in approval.Place, text string) approval.Place {
	s.t.Helper()
	s.awaitCount()
	if in == s.Account(who).Place() {
		s.emulator.Say(user(who), text).AwaitAck(s.t)
		return in
	}
	d := s.emulator.Mention(user(who), in.ID, in.Topic, text)
	d.AwaitAck(s.t)
	return slack.Place(in.ID, cmp.Or(in.Topic, d.Message.TS))
}

// Reply writes in the message's thread. In a channel the app hears only a mention.
func (s *stage) Reply(who chattest.Who, on chattest.Shown, text, want string) (chattest.Shown, func()) {
	s.t.Helper()
	answer, d := s.told(user(who), want, func() *slacktest.Delivery {
		if raw(on).Channel == s.emulator.DM(user(who)) {
			return s.emulator.SayInThread(user(who), on.ID, text)
		}
		return s.emulator.Mention(user(who), raw(on).Channel, on.ID, text)
	})
	return s.shown(answer), func() { d.Redeliver().AwaitAck(s.t) }
}

var _ chattest.DialogStage = (*stage)(nil)

func (s *stage) OpenDialog(who chattest.Who, on chattest.Shown, label string) chattest.Dialog {
	s.t.Helper()
	index := len(s.emulator.Views(user(who)))
	s.emulator.Press(user(who), raw(on), label).AwaitAck(s.t)
	s.emulator.Await(s.t, "a dialog", func() bool { return len(s.emulator.Views(user(who))) > index })
	view := s.emulator.Views(user(who))[index]
	dialog := chattest.Dialog{Text: view.Text, Live: slices.Concat(view.Links, view.Mentions, view.Emoji)}
	for _, input := range view.Inputs {
		dialog.Text += "\n" + input.Label + "\n" + input.Initial()
	}
	dialog.Submit = func(label, text string) string {
		s.t.Helper()
		at := slices.IndexFunc(view.Inputs, func(input slacktest.Input) bool { return strings.Contains(input.Label, label) })
		return s.submit(user(who), index, slacktest.Values{view.Inputs[at].BlockID: text})
	}
	return dialog
}

// submit fills in one of a user's dialogs, and returns the fault that it then shows, or else what they are told.
func (s *stage) submit(userID string, index int, values slacktest.Values) string {
	s.t.Helper()
	before := len(s.emulator.Ephemerals(userID))
	s.emulator.Submit(userID, s.emulator.Views(userID)[index], values).AwaitAck(s.t)
	if faults := s.emulator.Views(userID)[index].Errors; len(faults) > 0 {
		return fmt.Sprint(faults)
	}
	s.emulator.Await(s.t, "an answer", func() bool { return len(s.emulator.Ephemerals(userID)) > before })
	return s.emulator.Ephemerals(userID)[before].Text
}

func (s *stage) DenyWithReason(who chattest.Who, on chattest.Shown, reason string) {
	s.t.Helper()
	s.fillDialog(user(who), on, slacktest.Values{"Reason": reason})
}

// fillDialog presses for a dialog, submits it if it opens, and returns what the user is told.
func (s *stage) fillDialog(userID string, on chattest.Shown, values slacktest.Values) string {
	s.t.Helper()
	answer, _ := s.told(userID, "", func() *slacktest.Delivery {
		before := len(s.emulator.Views(userID))
		d := s.emulator.Press(userID, raw(on), "Deny with a reason")
		d.AwaitAck(s.t)
		if views := s.emulator.Views(userID); len(views) > before {
			return s.emulator.Submit(userID, views[before], values)
		}
		return d
	})
	return answer.Text
}

// scene is a gate with a bot on Slack, and on any further stages.
type scene struct {
	*chattest.Scene
	on    *stage
	slack *slacktest.Server
}

func newScene(t *testing.T, others ...func(*gatetest.World) chattest.Stage) scene {
	t.Helper()
	t.Parallel()
	return sceneAt(t, storetest.SQLite(t), others...)
}

func sceneAt(t *testing.T, location string, others ...func(*gatetest.World) chattest.Stage) scene {
	t.Helper()
	return sceneOf(chattest.NewScene(t, location, slices.Insert(others, 0, newStage)...))
}

func sceneOf(s *chattest.Scene) scene {
	on := s.Stage.(*stage)
	return scene{s, on, on.emulator}
}

// told is what a user alone is told of what they do.
func (s scene) told(userID string, act func() *slacktest.Delivery) string {
	s.TB.Helper()
	s.Think()
	answer, _ := s.on.told(userID, "", act)
	return answer.Text
}

// problem is what the Status page and doctor say is wrong.
func (s scene) problem() string {
	return check.Must(bot.ReadStatus(s.TB.Context(), s.Store, slack.Name)).Problem
}

// nextLook lets the time come at which the gate next looks at its set-up, and waits for that look's end.
func (s scene) nextLook(n int) {
	s.TB.Helper()
	at := clock.NewFake().Now().Add(time.Duration(n) * time.Minute)
	ctx, cancel := context.WithTimeout(s.TB.Context(), check.Patience)
	defer cancel()
	s.Must(s.Clock.AwaitTimer(ctx, at))
	s.Clock.Advance(at.Sub(s.Clock.Now()))
	s.Must(s.Clock.AwaitTimer(ctx, at.Add(time.Minute)))
}

// failWrites makes the statements that start so fail, until SetFault(nil).
func (s scene) failWrites(start string) {
	s.SetFault(func(statement string, _ bool) error {
		if strings.HasPrefix(statement, start) {
			return errors.New("the disk is full")
		}
		return nil
	})
}
