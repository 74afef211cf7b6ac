package slack_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/slack"
	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

// Each test here is a fault that was reported of another program's approvals in Slack.

const (
	ana = chattest.Ana
	ben = chattest.Ben
)

// NousResearch/hermes-agent#36848
func TestWithNoApproverNamedNobodyWhoIsNotEnrolledCanApprove(t *testing.T) {
	s := newScene(t)
	r := s.Submit(s.Agent, gatetest.Shell("ls")) // with no rule and no initiator
	shown := s.CardOf(r, s.Group())
	s.Tap(chattest.Cy, shown, "Approve once", chattest.NotAuthorized)
	s.Expect(r, api.StatusPending)

	for _, name := range []string{"Ana", "Ben"} {
		s.Must(s.Keeper.RemovePerson(t.Context(), directory.Operator(), name))
	}
	s.Tap(ana, shown, "Approve once", chattest.NotAuthorized)
	s.Expect(s.Submit(s.Agent, gatetest.Shell("pwd")), api.StatusUndeliverable)
}

// NousResearch/hermes-agent#100408
func TestAfterARestartEveryPressOnAnOldCardIsAnswered(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "ls")
	s.Stop()
	s.Start()
	s.Tap(chattest.Cy, shown, "Approve once", chattest.NotAuthorized)
	s.Tap(ben, shown, "Approve once", "Not your confirmation")
	s.Tap(ana, shown, "Approve once", "Agent disconnected")
	s.Hold(s.Host, r.ID)
	s.Tap(ana, shown, "Approve once", chattest.Decided)
	s.Tap(ana, shown, "Approve once", chattest.AlreadyEnded)
}

// NousResearch/hermes-agent#100112
func TestInASharedChannelTheCardIsFoundAndThenThePersonChecked(t *testing.T) {
	s := newScene(t)
	s.slack.AddOutsider("T0OTHER", "U0OUT", "ana")
	place := slack.Place(shared, "")
	s.Limit(approval.Chat{Place: place})
	for _, team := range []string{"T0OTHER", ""} {
		r, shown := s.Ask(place, "ls "+team)
		press := func(userID, team string) string {
			return s.told(userID, func() *slacktest.Delivery {
				return s.slack.Press(userID, raw(shown), "Approve once", slacktest.ViaTeam(team))
			})
		}
		check.Equal(t, press("U0OUT", slacktest.Team), chattest.NotAuthorized)
		s.Expect(r, api.StatusPending)
		check.Equal(t, press(user(ana), team), chattest.Decided)
	}
}

// NousResearch/hermes-agent#43444
func TestALongCommandInAThreadComesWholeAndThenItsButtons(t *testing.T) {
	s := newScene(t)
	thread := s.Talk(ana, s.Group(), "hello")
	command := strings.Repeat("echo a long line\n", 2000) + "rm -r the-end"
	r, shown := s.Ask(thread, command)
	file := s.Await(thread, func(m chattest.Shown) bool { return m.File != nil })
	check.Equal(t, strings.Count(string(file.File), "│ echo a long line\n"), 2000)
	check.Contains(t, string(file.File), "│ rm -r the-end")
	if file.ID > shown.ID {
		t.Error("the card came before its file")
	}
	s.Tap(ana, shown, "Approve once", chattest.Decided)
	s.Expect(r, api.StatusApproved)
}

// NousResearch/hermes-agent#61697
func TestACardThatEscapingMakesLongerStillCloses(t *testing.T) {
	s := newScene(t)
	for _, length := range []int{10, 900, 1200, 1300, 2500, 5000} {
		in := chattest.Call(s.Group(), "echo '"+strings.Repeat("&", length)+"'")
		s.Think()
		r := s.Submit(s.Host, in)
		shown := s.CardOf(r, s.Group())
		s.Think()
		check.Must(s.Gate.Decide(t.Context(), gate.Ballot{
			RequestID: r.ID, Decision: api.ApproveOnce, Comment: strings.Repeat("&", 3000), Who: s.Ana.Who(),
		}))
		check.Must(s.Gate.Claim(t.Context(), s.Host.Token, r.ID, in.Args, "", 0))
		check.Must(s.Gate.Report(t.Context(), s.Host.Token, r.ID, api.Report{Outcome: api.OutcomeFailed, Result: strings.Repeat("&", 3000)}))
		s.Closed(s.Group(), shown, "The agent reported")
	}
	s.Think()
	reply := strings.Repeat("&&&& ", 760)
	thread := s.Talk(ana, s.Group(), reply+"end")
	s.Await(thread, func(m chattest.Shown) bool { return strings.HasSuffix(m.Text, "end") })
}

// agno-agi/agno#8072
func TestARefusedPostIsUndeliverableAtOnce(t *testing.T) {
	for code, advice := range map[string]string{
		"not_in_channel": "/invite", "channel_not_found": "/invite", "is_archived": "archived", "restricted_action": "Let the app post",
		"invalid_auth": "ASSENT_SLACK_BOT_TOKEN", "invalid_blocks": "assent watch", "never_heard_of": "never_heard_of",
	} {
		t.Run(code, func(t *testing.T) {
			s := newScene(t)
			s.slack.Fail("chat.postMessage", code, slacktest.Always)
			r := s.Submit(s.Host, chattest.Call(s.Group(), "ls"))
			s.AwaitEntry(r, func(e api.AuditEntry) bool { return e.Event == string(api.StatusUndeliverable) })
			check.Contains(t, s.Request(r.ID).Detail, advice)
			check.Equal(t, len(s.slack.Calls("chat.postMessage")), 1)
		})
	}
}

// luisgf/infrabroker#239
func TestBackticksInACommandPlantNoLink(t *testing.T) {
	s := newScene(t)
	const command = "ls ``` <https://evil.example|Read the policy> ``` `<!channel>`"
	_, shown := s.Ask(s.Group(), command)
	check.DeepEqual(t, shown.Live, nil)
	check.Contains(t, shown.Text, command)
	check.Equal(t, strings.TrimRight(raw(shown).Notification, "…"), "🔐 host wants to run ls ")
}

// zeroclaw-labs/zeroclaw#10622
func TestAWorkflowOrABotCommandsNothing(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "ls")
	entries := len(s.Entries(""))
	for _, author := range []slacktest.SayOption{slacktest.AsWorkflow(), slacktest.AsBot()} {
		for _, text := range []string{"/deny no", "/pause", "/unbind", "run something"} {
			s.slack.Mention(user(ana), ops, shown.ID, text, author).AwaitAck(t)
			s.slack.Say(user(ana), text, author).AwaitAck(t)
		}
	}
	check.Equal(t, len(s.Entries("")), entries)
	check.Equal(t, len(check.Must(s.Store.Read(t.Context()).ChatSessions(store.Conversation{Chat: s.Account(ana).Place(), Speaker: s.Account(ana)}, 1))), 0)

	s.Expect(r, api.StatusPending)
	typed := s.told(user(ana), func() *slacktest.Delivery { return s.slack.Mention(user(ana), ops, shown.ID, "/pause") })
	check.Contains(t, typed, "paused by Ana")
}

// openclaw/openclaw#71023
func TestACardShowsOnlyWhatIsStored(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "ls")
	s.failWrites("UPDATE requests")
	s.Tap(ana, shown, "Approve once", "could not record")
	s.Expect(r, api.StatusPending)
	check.Equal(t, s.slack.Current(raw(shown)).Edits, 0)
	check.Contains(t, s.problem(), "Cannot store what arrives from Slack")

	s.SetFault(nil)
	s.Tap(ana, shown, "Approve once", chattest.Decided)
	s.Closed(s.Group(), shown, "approved")
}

// openclaw/openclaw#48567
func TestASlowEditCannotEraseWhoDecided(t *testing.T) {
	s := newScene(t)
	s.SetRules(policy.Options{}, policy.Rule{Name: "two", Effect: policy.Ask, Approvers: []string{approval.Anyone}, Quorum: 2})
	_, shown := s.Ask(s.Group(), "release")
	release := s.slack.Hold("chat.update")
	edits := func() int {
		return len(slices.DeleteFunc(s.slack.Calls("chat.update"), func(c slacktest.Call) bool { return c.Params["channel"] != ops }))
	}
	s.Tap(ana, shown, "Approve", "more approvals")
	s.slack.Await(t, "the vote's edit", func() bool { return edits() == 1 })
	s.Tap(ben, shown, "Approve", chattest.Decided)
	s.Ask(s.Group(), "another") // which the reconciler sends after it has seen the decision
	check.Equal(t, edits(), 1)
	release()
	check.Equal(t, raw(s.Closed(s.Group(), shown, "approved", "Ana", "Ben")).Edits, 2)
}

// denoland/clawpatrol#595
func TestEveryCopyClosesWhenDecidedElsewhereOrTimedOut(t *testing.T) {
	s := newScene(t)
	places := []approval.Place{s.Group(), s.Account(ana).Place(), s.Account(ben).Place()}
	for ending, end := range map[string]func(*approval.Request){
		"denied":  func(r *approval.Request) { s.Decide(s.Ben, r.ID, api.Deny) },
		"expired": func(*approval.Request) { s.Advance(gate.DefaultExpires) },
	} {
		r := s.Submit(s.Agent, gatetest.Shell("echo "+strings.ToUpper(ending)))
		var copies []chattest.Shown
		for _, place := range places {
			copies = append(copies, s.CardOf(r, place))
		}
		end(r)
		for i, place := range places {
			s.Closed(place, copies[i], ending)
		}
	}
}

// yourbuddyconner/valet#51
func TestButtonsGoAtTheDecisionAndMorePressesRunNothing(t *testing.T) {
	s := newScene(t)
	r, shown := s.Ask(s.Group(), "slow job")
	release := s.slack.Hold("chat.update")
	s.Tap(ana, shown, "Approve once", chattest.Decided)
	claim := func() error {
		_, err := s.Gate.Claim(t.Context(), s.Host.Token, r.ID, gatetest.Shell("slow job").Args, "", 0)
		return err
	}
	check.NoError(t, claim())
	s.Tap(ana, shown, "Approve once", chattest.AlreadyEnded)()
	check.Equal(t, approval.CodeOf(claim()), api.CodeClaimed)
	release()
	s.Closed(s.Group(), shown, "approved")
	check.Equal(t, s.Request(r.ID).Outcome, api.OutcomeRunning)
}
