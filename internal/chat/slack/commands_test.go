package slack_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/chat/slack"
	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/test/check"
)

func TestCommandsAreSpelledAsSlackHasThem(t *testing.T) {
	s := newScene(t)
	help := s.Tell(ana, s.Group(), "/", "/assent pending – ").Text
	if strings.Contains(help, "\n/pause") || strings.Contains(help, "reply to a card") {
		t.Errorf("the help is %q", help)
	}
	s.Tell(ana, s.Group(), "/DENY  this", "press “Deny with a reason” on its card")
	s.Tell(ana, s.Group(), "//pending later", "Send /assent pending for what waits here, or /assent pending all to")
	s.Tell(ana, s.Group(), "/approve", "/assent help lists")
	check.Equal(t, len(s.slack.BotMessages(ops)), 0)
}

func TestADialogCanStopASessionAndStatusSaysHowToResumeIt(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "rm -r x")
	check.Contains(t, s.on.fillDialog(user(ana), shown, slacktest.Values{"Reason": "Enough.\nStop.", "Session": []string{"stop"}}), "session is stopped")
	check.Equal(t, s.Expect(r, api.StatusDenied).Comment, "Enough.\nStop.")
	s.Expect(s.Submit(s.Host, chattest.Call(s.Group(), "ls")), api.StatusDenied)
	s.Tell(ben, s.Group(), "/status", "/assent resume work of host")
	s.Tell(ben, s.Group(), "/resume work of host", "That session may ask again")
}

func TestADialogsAnswerIsAuthorisedAfreshAndNotLostToAFault(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "ls")
	s.slack.Press(user(ana), raw(shown), "Deny with a reason").AwaitAck(t)
	s.Expect(r, api.StatusPending)
	dialog := s.slack.Views(user(ana))[0]
	submit := func(who chattest.Who) string {
		return s.told(user(who), func() *slacktest.Delivery { return s.slack.Submit(user(who), dialog, slacktest.Values{"Reason": "no"}) })
	}

	s.failWrites("UPDATE requests")
	check.Contains(t, submit(ana), "could not record")
	check.Contains(t, s.slack.Views(user(ana))[0].Errors["words"], "could not record")
	s.SetFault(nil)

	s.Must(s.Keeper.RemovePerson(t.Context(), directory.Operator(), "Ana"))
	check.Equal(t, submit(ana), chattest.NotAuthorized)
	check.Equal(t, s.Request(r.ID).Comment, "")
}

func TestADialogThatDoesNotOpenDecidesNothing(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "ls")
	s.slack.Fail("views.open", "expired_trigger_id", 1)
	check.Contains(t, s.on.fillDialog(user(ana), shown, nil), "nothing was decided")
	s.Expect(r, api.StatusPending)
}

func TestTheSameUserIDInAnotherTeamIsNobody(t *testing.T) {
	s := newScene(t)
	elsewhere := directory.PersonChange{Accounts: []approval.Account{slack.Account("T0OTHER", user(ana))}}
	_, _, err := s.Keeper.SetPerson(t.Context(), directory.Operator(), "Ana", elsewhere)
	s.Must(err)
	_, shown := s.Ask(s.Group(), "ls")
	s.Tap(ana, shown, "Approve once", chattest.NotAuthorized)
}

func TestAListThatOnlyOnePersonSeesIsRewritten(t *testing.T) {
	s := newScene(t)
	_, shown := s.Ask(s.Group(), "make test")
	s.Tap(ana, shown, "Always", chattest.Decided)
	list := s.Tell(ben, s.Group(), "/grants", "make test")
	s.slack.Press(user(ben), raw(list), "Revoke 1").AwaitAck(t)
	s.slack.Await(t, "the new list", func() bool {
		return slices.ContainsFunc(s.slack.Ephemerals(user(ben)), slacktest.HasText("No standing approvals"))
	})
	if slices.ContainsFunc(s.slack.Ephemerals(user(ben)), slacktest.HasButton("Revoke")) {
		t.Error("the old list is still there")
	}
}

func TestATallBlockSaysHowManyLinesItHas(t *testing.T) {
	s := newScene(t)
	_, shown := s.Ask(s.Group(), strings.Repeat("ls\n", 11)+"rm -r x")
	check.Contains(t, shown.Text, "\n12 lines:")
}

func TestPlacesHaveOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"slack:C0OPS": "slack:C0OPS", "slack:c0ops:17.000200": "slack:C0OPS:17.000200", "slack:T0A1/U0B2": "slack:T0A1/U0B2",
		"slack:#ops": "", "slack:D0DIRECT": "", "slack:U0ANA": "", "slack:C0OPS:": "", "slack:C0OPS:top": "", "slack:": "", "slack:T0A1/U0B2/U0C3": "",
	} {
		if place, err := services.Namings().ParsePlace(text); place.String() != want || (err == nil) != (want != "") {
			t.Errorf("%s: %v, %v", text, place, err)
		}
	}
}

func TestUnbindInAColleaguesDirectMessagesUnbindsNothing(t *testing.T) {
	s := newScene(t)
	private := s.Account(ana).Place()
	s.slack.SendEnvelope("slash_commands", `{"trigger_id":"t","team_id":"T0HOME","user_id":"U0ANA","channel_id":"D0WITHBEN","text":"unbind"}`).AwaitAck(t)
	s.Tell(ana, private, "/status", "This chat is bound")
	s.Tell(ana, private, "/unbind", "Unbound")
}

func TestAGuestOfAnotherTeamReachesNoMembersDirectMessages(t *testing.T) {
	s := newScene(t)
	guest := slack.Account("T0OTHER", user(ana))
	in := chattest.Call(guest.Place(), "ls")
	in.Initiator = guest.String()
	r := s.Submit(s.Token(approval.Token{Agent: "shop", Host: true, Guests: true}), in)
	s.AwaitEntry(r, func(e api.AuditEntry) bool { return e.Event == string(api.StatusUndeliverable) })
	check.Contains(t, s.Request(r.ID).Detail, "another workspace")
	check.Equal(t, len(s.slack.Calls("chat.postMessage")), 0)
}
