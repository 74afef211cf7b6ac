package telegram_test

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/web/inbox"
	"github.com/assent/assent/test/check"
)

// swap delivers two commands of the same second, the later one first.
func (s pushed) swap(earlier, later tt.Said) {
	s.t.Helper()
	s.deliver(later.Update)
	s.handled()
	s.deliver(earlier.Update)
	s.handled()
}

// handled is settle in which no time passes.
func (s pushed) handled() {
	s.t.Helper()
	check.Await(s.t, "every update is handled", func() bool {
		return len(check.Must(s.Store.Read(s.ctx).WaitingUpdates(tt.BotID))) == 0
	})
}

func TestACommandOverrulesOnlyWhatItCouldHaveUndone(t *testing.T) {
	limited, auditor := directory.PersonChange{Projects: []string{"shop"}}, directory.PersonChange{Role: api.RoleAuditor}
	gatePaused := func(s pushed) bool { return s.directory().Pause.On() }
	shopPaused := func(s pushed) bool { return len(s.directory().ProjectPauses) == 1 }
	bound := func(s pushed) bool { return s.directory().Binding(telegram.Place(groupID, 0)).Bound }
	pauseShop := func(s pushed) { check.Must(s.Keeper.SetPaused(s.ctx, s.Ana.Who(), true, "shop")) }
	pauseGate := func(s pushed) { check.Must(s.Keeper.SetPaused(s.ctx, s.Ana.Who(), true)) }
	unbind := func(s pushed) { s.Must(s.Keeper.RemoveChat(s.ctx, directory.Operator(), telegram.Place(groupID, 0))) }
	limitGroup := func(s pushed) { s.Bind(groupID, "shop") }
	for name, test := range map[string]struct {
		ben            directory.PersonChange
		before         func(pushed)
		earlier, later string // each is a name and a command
		holds          func(pushed) bool
		want           bool
	}{
		"a limited resume":          {limited, nil, "Ana /pause", "Ben /resume", gatePaused, true},
		"a limited pause":           {limited, nil, "Ana /pause", "Ben /pause", gatePaused, true},
		"an auditor's resume":       {auditor, nil, "Ana /pause", "Ben /resume", gatePaused, true},
		"a limited chat's resume":   {directory.PersonChange{}, limitGroup, "Ana /pause", "Ben /resume", gatePaused, true},
		"one's own resume":          {limited, nil, "Ben /pause", "Ben /resume", shopPaused, false},
		"one's own, in such a chat": {limited, limitGroup, "Ana /pause", "Ana /resume", gatePaused, false},
		"the gate's late resume":    {limited, pauseGate, "Ana /resume", "Ben /pause", gatePaused, false},
		"a project's newer pause":   {limited, nil, "Ana /resume", "Ben /pause", shopPaused, true},
		"a pause that is renewed":   {limited, pauseShop, "Ana /resume", "Ben /pause", shopPaused, true},
		"a limited bind":            {limited, nil, "Ana /unbind", "Ben /bind", bound, false},
		"an auditor's bind":         {auditor, nil, "Ana /unbind", "Ben /bind", bound, false},
		"a limited unbind":          {limited, unbind, "Ana /bind", "Ben /unbind", bound, true},
		"one's own unbind":          {limited, unbind, "Ben /bind", "Ben /unbind", bound, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := relayed(t)
			s.Change("Ben", test.ben)
			if test.before != nil {
				test.before(s)
			}
			s.Clock.Advance(thinking)
			say := func(line string) tt.Said {
				who, command, _ := strings.Cut(line, " ")
				return s.group.Say(map[string]tt.User{"Ana": s.ana, "Ben": s.ben}[who], command)
			}
			s.swap(say(test.earlier), say(test.later))
			check.Equal(t, test.holds(s), test.want)
		})
	}
}

func TestALateResumeLeavesAProjectsPauseFromAnotherSurface(t *testing.T) {
	s := relayed(t)
	resume := s.group.Say(s.ana, "/resume")
	s.Clock.Advance(thinking)
	check.Must(s.Keeper.SetPaused(s.ctx, s.Ben.Who(), true, "shop"))
	s.deliver(resume.Update)
	s.answer(resume, "older than what it would undo")
	check.Equal(t, s.directory().PauseOf("shop").On(), true)
}

func TestALimitedResumeOverrulesOnlyItsOwnProjectsStop(t *testing.T) {
	for project, stops := range map[string]int{"shop": 0, "payroll": 1} {
		t.Run(project, func(t *testing.T) {
			s := relayed(t)
			s.Change("Ben", directory.PersonChange{Projects: []string{"shop"}})
			in := gatetest.Shell("ls")
			in.Project, in.Session, in.Chat = project, "night", telegram.Place(groupID, 0).String()
			r := s.Submit(s.Host, in)
			card := s.cardOf(s.group, r)
			s.swap(s.group.Say(s.ana, "/stop", tt.ReplyTo(card.ID)), s.group.Say(s.ben, "/resume night"))
			s.expectStatus(r, api.StatusDenied)
			check.Equal(t, len(s.directory().Stops), stops)
		})
	}
}

func TestARepeatedOrLateLoginReplacesNoLink(t *testing.T) {
	s := relayed(t)
	stale := s.anaChat.Say(s.ana, "/login")
	s.Clock.Advance(time.Hour)
	s.deliver(stale.Update)
	s.answer(stale, "over 5 minutes old")

	earlier, later := s.anaChat.Say(s.ana, "/login"), s.anaChat.Say(s.ana, "/login")
	s.swap(earlier, later)
	s.deliver(later.Update)
	s.settle()
	start := inbox.LoginLink(chattest.GateURL, "")
	answer := s.answer(later, start)
	_, rest, _ := strings.Cut(answer.Text, start)
	code := strings.Fields(rest)[0]
	check.Equal(t, check.Must(s.Keeper.LoginName(s.ctx, code)), "Ana")
	check.Equal(t, count(s.Events(""), "login_started"), 1)
	check.Equal(t, answer.Preview, "")

	// A reply quotes the link. With no bot running, its update stays in the database.
	s.stop()
	s.deliver(s.anaChat.Say(s.ana, "thanks", tt.ReplyTo(answer.ID)).Update)
	stored := check.Must(s.Store.Read(s.ctx).WaitingUpdates(tt.BotID))[0].Body
	if !strings.Contains(stored, "gate.example.com") || strings.Contains(stored+s.Logged(), code) {
		t.Errorf("the code is logged, or the stored update is wrong: %s", stored)
	}
}

func TestALoopbackLinkSaysWhereItOpens(t *testing.T) {
	t.Parallel()
	s := chattest.NewScene(t, storetest.SQLite(t), chattest.NewTelegramStage)
	for _, address := range []string{"http://127.0.0.1:7420", "http://[::1]:7420", "http://localhost:7420"} {
		s.Stop()
		s.GateURL = address
		s.Start()
		answer, _ := s.Login(chattest.Ana)
		check.Contains(t, answer.Text, "only on the gate's own machine", "public_url")
	}
}
