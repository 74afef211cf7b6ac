package slack_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// besideTelegram runs a test with a bot on each service, on each database.
func besideTelegram(t *testing.T, test func(t *testing.T, s scene, other *chattest.TelegramStage)) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := sceneAt(t, location, chattest.NewTelegramStage)
		test(t, s, s.Stages[1].(*chattest.TelegramStage))
	})
}

func TestOnePersonIsOneVoteAcrossServicesAndADecisionClosesBoth(t *testing.T) {
	besideTelegram(t, func(_ *testing.T, s scene, other *chattest.TelegramStage) {
		s.SetRules(policy.Options{}, policy.Rule{Name: "two", Effect: policy.Ask, Approvers: []string{approval.Anyone}, Quorum: 2})
		r := s.Submit(s.Agent, gatetest.Shell("release"))
		onSlack, onTelegram := s.CardOf(r, s.Group()), s.CardOf(r, other.Group())
		s.Tap(ana, onSlack, "Approve", "more approvals")
		s.TapOn(other, ana, onTelegram, "Approve", "more approvals")
		s.Expect(r, api.StatusPending)
		s.TapOn(other, ben, onTelegram, "Approve", chattest.Decided)
		s.Closed(s.Group(), onSlack, "approved", "Ana", "Ben")
		s.Closed(other.Group(), onTelegram, "approved", "Ana", "Ben")
	})
}

func TestAnOutageOfSlackHoldsUpNobody(t *testing.T) {
	besideTelegram(t, func(t *testing.T, s scene, other *chattest.TelegramStage) {
		early := s.Submit(s.Agent, gatetest.Shell("early"))
		stranded := s.CardOf(early, s.Group())
		s.slack.SetDown(true)
		s.TapOn(other, ana, s.CardOf(early, other.Group()), "Deny", chattest.Decided)
		late := s.Submit(s.Agent, gatetest.Shell("late"))
		s.TapOn(other, ana, s.CardOf(late, other.Group()), "Approve once", chattest.Decided)
		check.Await(t, "the outage is named", func() bool { return strings.Contains(s.problem(), "Cannot reach Slack") })

		s.slack.SetDown(false)
		s.AwaitWhileTimePasses("Slack's card closes", func() bool { return len(s.slack.Current(raw(stranded)).Buttons) == 0 })
	})
}

func TestAStalledTelegramHoldsUpNobody(t *testing.T) {
	besideTelegram(t, func(_ *testing.T, s scene, other *chattest.TelegramStage) {
		defer other.Emulator.Inject(telegramtest.Fault{Hold: true}).Clear()
		r := s.Submit(s.Agent, gatetest.Shell("ls"))
		shown := s.CardOf(r, s.Group())
		s.Tap(ana, shown, "Approve once", chattest.Decided)
		s.Closed(s.Group(), shown, "approved")
		thread := s.Talk(ana, s.Group(), "still there?")
		s.Await(thread, func(m chattest.Shown) bool { return m.Text == "still there?" })
	})
}

func TestALimitOnAPrivateChatFollowsItsPersonToAnotherService(t *testing.T) {
	s := newScene(t)
	s.Enrol("Cyril", 333)
	s.Bind(333, "shop")
	code := check.Must(s.Keeper.StartPairing(t.Context(), directory.Operator(), "Cyril"))
	private := s.Account(chattest.Cy).Place()
	s.Tell(chattest.Cy, private, "/bind "+code, "Paired")
	dir := check.Must(s.Store.Directory(t.Context()))
	check.DeepEqual(t, dir.Binding(private).Projects, []string{"shop"})
	cyril, _ := dir.Person("Cyril")
	check.Equal(t, fmt.Sprint(cyril.Accounts), "[telegram:333 slack:T0HOME/U0CY]")
}

func TestAServiceThatIsNotRunningIsNoSurface(t *testing.T) {
	s := newScene(t) // in which Ana has a Telegram account too
	in := chattest.Call(approval.Place{Service: "telegram", ID: "111"}, "ls")
	r := s.Expect(s.Submit(s.Host, in), api.StatusUndeliverable)
	check.Equal(t, r.Reason, api.ReasonNoSurface)
}

func TestALimitOutlastsATimeWithAnAccountOnlyOnAnotherService(t *testing.T) {
	s := newScene(t)
	s.Bind(gatetest.AnaID, "shop")
	for _, change := range []directory.PersonChange{{Unpair: gatetest.Telegram}, {Groups: []string{"ops"}}, {Accounts: gatetest.Accounts(444)}} {
		_, _, err := s.Keeper.SetPerson(t.Context(), directory.Operator(), "Ana", change)
		s.Must(err)
	}
	check.DeepEqual(t, check.Must(s.Store.Directory(t.Context())).Binding(gatetest.Accounts(444)[0].Place()).Projects, []string{"shop"})
}
