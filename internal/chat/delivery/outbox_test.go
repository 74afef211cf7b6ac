package delivery_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/test/check"
)

func (s *scene) notifyAna(text string) {
	s.t.Helper()
	check.Must(s.Gate.Notify(s.t.Context(), s.Host.Token, api.Notice{Text: text, Initiator: "Ana", Project: "shop"}, ""))
	synctest.Wait()
}

func TestNoticesKeepTheirOrderThroughFailuresAndHoldUpNoCard(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.setFault(func(_ context.Context, c call) error {
			switch {
			case !c.says("first") || c.at >= 6*time.Second:
				return nil
			case c.at == 0:
				return errDown
			}
			return &chat.Error{Kind: chat.RetryAfter, Wait: 5 * time.Second}
		})
		s.notifyAna("first")
		s.notifyAna("second")
		s.ask(ana, "deploy")
		s.pass(10)
		s.expect(saying("first"), "send@0! send@1! send@6")
		s.expect(saying("second"), "send@6")
		s.expect(saying("deploy"), "send@0")
		s.expectEmptyOutbox()
	})
}

func TestABurstOfNoticesRingsOnceAndMutesNoCard(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.notifyAna("first")
		s.pass(9)
		s.notifyAna("second")
		s.ask(ana, "deploy")
		s.pass(1)
		s.notifyAna("third")
		s.expectSounds(always, "ring silent ring ring")
	})
}

func TestANoticeThatWaitedIsCheckedWhenItIsSent(t *testing.T) {
	private := telegram.Place(ana, 0)
	removeAna := func(s *scene) { s.Must(s.Keeper.RemovePerson(s.t.Context(), directory.Operator(), "Ana")) }
	for name, test := range map[string]struct {
		meanwhile func(*scene)
		want      []string
	}{
		"nothing changed": {func(*scene) {}, []string{"📣 host in shop says: done"}},
		"an hour passed": {
			func(s *scene) { s.Clock.Advance(time.Hour) }, []string{"📣 host in shop says: done\n🕓 Delayed: this was 1h ago"},
		},
		"a day passed":                      {func(s *scene) { s.Clock.Advance(24 * time.Hour) }, nil},
		"she was removed":                   {removeAna, nil},
		"another of her name was added":     {func(s *scene) { removeAna(s); s.Clock.Advance(time.Second); s.Enrol("Ana", ana) }, nil},
		"her account went to another":       {func(s *scene) { s.Enrol("Ana", 333); s.Enrol("Cy", ana) }, nil},
		"her chat was unbound":              {func(s *scene) { s.Must(s.Keeper.RemoveChat(s.t.Context(), directory.Operator(), private)) }, nil},
		"her chat was made brief":           {func(s *scene) { s.limit(approval.Chat{Place: private, Private: true, Brief: true}) }, nil},
		"her chat lost the agent's project": {func(s *scene) { s.Bind(ana, "other") }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(t *testing.T, s *scene) {
				s.stop()
				s.notifyAna("done")
				test.meanwhile(s)
				s.restart()
				check.DeepEqual(t, s.arrived(always), test.want)
				s.expectEmptyOutbox()
			})
		})
	}
}

func TestARefusedNoticeIsGivenUpAndItsChatMarked(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.fail(&chat.Error{Kind: chat.ChatClosed, Why: "The bot was blocked."}, always)
		s.notifyAna("done")
		s.pass(40)
		s.expect(always, "send@0!")
		s.expectEmptyOutbox()
		check.Equal(t, check.Must(s.Store.Directory(t.Context())).Binding(telegram.Place(ana, 0)).Problem, "The bot was blocked.")
	})
}

func TestANoticeIsSentOnceThoughTheStoreFails(t *testing.T) {
	for statement, want := range map[string]string{"DELETE FROM outbox": "send@0", "FROM outbox WHERE service": "send@41"} {
		t.Run(statement, func(t *testing.T) {
			play(t, func(_ *testing.T, s *scene) {
				s.SetFault(func(query string, done bool) error {
					if strings.Contains(query, statement) && !done {
						return errors.New("disk full")
					}
					return nil
				})
				s.notifyAna("done")
				s.pass(40)
				s.SetFault(nil)
				s.pass(40)
				s.expect(always, want)
				s.expectEmptyOutbox()
			})
		})
	}
}
