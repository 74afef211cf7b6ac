package chattest

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// What a presser is told.
const (
	Decided       = "Decision recorded"
	NotAuthorized = "Not authorized"
	NotYours      = "Not your confirmation"
	AlreadyEnded  = "Already decided or expired"
)

// Conform runs the suite that every chat service must pass.
func Conform(t *testing.T, newStage func(*gatetest.World) Stage) {
	for _, tests := range []cases{approvalCases(), questionCases(), editCases(), agentCases(), loginCases(), teamCases()} {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, NewScene(t, storetest.SQLite(t), newStage))
			})
		}
	}
}

// cases are tests by name, each of which gets a scene of its own.
type cases map[string]func(*testing.T, *Scene)

func approvalCases() cases {
	return cases{
		"a press approves once":                      aPressApprovesOnce,
		"seeing a button is no right to press it":    onlyTheRightPersonDecides,
		"forged data decides nothing":                forgedDataDecidesNothing,
		"a private chat gets its owner's cards":      aPrivateChatGetsItsOwnersCards,
		"a reason reaches the agent":                 aReasonReachesTheAgent,
		"a card closes however its request ends":     aCardClosesHoweverItEnds,
		"a card works after a restart":               aCardWorksAfterARestart,
		"a detached request's card waits alone":      aDetachedRequestsCardWaitsAlone,
		"a card whose send was lost works":           aCardWhoseSendWasLostWorks,
		"an escalation brings its card":              anEscalationBringsItsCard,
		"one person is one vote":                     onePersonIsOneVote,
		"an agent's text stays text":                 anAgentsTextStaysText,
		"Approve waits for a long call's file":       approveWaitsForTheFile,
		"a brief chat can only deny":                 aBriefChatCanOnlyDeny,
		"a chat without the bot is undeliverable":    aChatWithoutTheBotIsUndeliverable,
		"a code pairs one account":                   aCodePairsOneAccount,
		"a stranger's commands do nothing":           aStrangersCommandsDoNothing,
		"a pause holds approvals":                    aPauseHoldsApprovals,
		"unbinding takes a chat's say away":          unbindingTakesAChatsSayAway,
		"pending cards come again on request":        pendingCardsComeAgain,
		"a grant is listed and revoked":              aGrantIsListedAndRevoked,
		"the agent answers, and its words are inert": theAgentAnswers,
	}
}

func aPressApprovesOnce(t *testing.T, s *Scene) {
	r, shown := s.Ask(s.Group(), "make deploy")
	check.Contains(t, shown.Text, "make deploy", "Only Ana can decide")
	again := s.Tap(Ana, shown, "Approve once", Decided)
	by := s.Expect(r, api.StatusApproved).DecidedBy
	check.Equal(t, by.Person+" on "+by.Surface, "Ana on "+s.Kind().Service)
	s.Closed(s.Group(), shown, "approved", "Ana")

	entries := len(s.Entries(r.ID))
	again()
	check.Equal(t, len(s.Entries(r.ID)), entries)
	s.Tap(Ana, shown, "Deny", AlreadyEnded)
	s.Expect(r, api.StatusApproved)
}

func onlyTheRightPersonDecides(t *testing.T, s *Scene) {
	r, shown := s.Ask(s.Group(), "ls")
	for _, label := range []string{"Approve once", "Deny"} {
		s.Tap(Cy, shown, label, NotAuthorized)
		s.Tap(Ben, shown, label, NotYours)
	}
	s.DenyWithReason(Cy, shown, "because")
	s.DenyWithReason(Ben, shown, "because")
	s.Expect(r, api.StatusPending)
	var refused []string
	for _, entry := range s.Entries(r.ID) {
		if entry.Event == approval.EventDecisionRefused {
			refused = append(refused, cmp.Or(entry.Person, entry.Actor))
		}
	}
	check.DeepEqual(t, refused, slices.Repeat([]string{s.Account(Cy).String(), "Ben"}, 3))
}

func forgedDataDecidesNothing(t *testing.T, s *Scene) {
	elsewhere, _ := s.Ask(s.Account(Ana).Place(), "rm -r private")
	beside, _ := s.Ask(s.Group(), "rm -r beside")
	_, shown := s.Ask(s.Group(), "ls")
	for data, want := range map[string]string{
		"appr:o:" + elsewhere.ID: "Expired or not allowed", "appr:o:" + beside.ID: "Invalid action",
		"appr:o:unknown": AlreadyEnded, "nonsense": "Invalid action",
	} {
		s.Think()
		answer, _ := s.Press(Ana, shown, data)
		check.Equal(t, answer, want)
	}
	s.Expect(elsewhere, api.StatusPending)
	s.Expect(beside, api.StatusPending)
}

func aPrivateChatGetsItsOwnersCards(_ *testing.T, s *Scene) {
	private := s.Account(Ana).Place()
	r := s.Submit(s.Host, Call(approval.Place{}, "ls"))
	shown := s.CardOf(r, private)
	s.Tap(Ana, shown, "Deny", Decided)
	s.Closed(private, shown, "denied")
	s.Tell(Ana, private, "/status", "This chat is bound")
}

func aReasonReachesTheAgent(t *testing.T, s *Scene) {
	r, shown := s.Ask(s.Group(), "ls")
	s.Think()
	s.DenyWithReason(Ana, shown, "use <b>staging</b> & ask @all")
	check.Equal(t, s.Expect(r, api.StatusDenied).Comment, "use <b>staging</b> & ask @all")
	check.DeepEqual(t, s.Closed(s.Group(), shown, "use <b>staging</b> & ask @all").Live, nil)
}

func aCardClosesHoweverItEnds(_ *testing.T, s *Scene) {
	decided, first := s.Ask(s.Group(), "ls 1")
	cancelled, second := s.Ask(s.Group(), "ls 2")
	_, third := s.Ask(s.Group(), "ls 3")
	s.Think()
	s.Decide(s.Ana, decided.ID, api.Deny)
	s.Closed(s.Group(), first, "denied")
	_, err := s.Gate.Cancel(s.TB.Context(), s.Host.Token, cancelled.ID)
	s.Must(err)
	s.Closed(s.Group(), second, "cancelled")
	s.Advance(gate.DefaultExpires)
	s.Closed(s.Group(), third, "expired")
}

func aDetachedRequestsCardWaitsAlone(t *testing.T, s *Scene) {
	in := Call(s.Group(), "make deploy")
	in.Detached = true
	r := s.Submit(s.Host, in)
	shown := s.CardOf(r, s.Group())
	check.Contains(t, shown.Text, "The agent is not waiting")
	s.Stop()
	s.Clock.Advance(time.Hour)
	s.Restart()
	s.Start()
	s.Tap(Ana, shown, "Approve once", Decided)
	s.Closed(s.Group(), shown, "approved", "it runs if the agent comes back · Expires")
	check.Must(s.Gate.Claim(t.Context(), s.Host.Token, r.ID, in.Args, "", 0))
	s.Closed(s.Group(), shown, "running")
}

func aCardWorksAfterARestart(_ *testing.T, s *Scene) {
	r, shown := s.Ask(s.Group(), "ls")
	s.Stop()
	s.Start()
	s.Hold(s.Host, r.ID)
	s.Tap(Ana, shown, "Approve once", Decided)
	s.Closed(s.Group(), shown, "approved")
}

func aCardWhoseSendWasLostWorks(_ *testing.T, s *Scene) {
	s.LoseNextSend()
	r := s.Submit(s.Host, Call(s.Group(), "ls"))
	unrecorded := s.Await(s.Group(), IsCardOf(r))
	s.Tap(Ana, unrecorded, "Approve once", Decided)
	s.AwaitWhileTimePasses("every copy is closed", func() bool { return len(check.Must(s.Store.Read(s.TB.Context()).StaleCards())) == 0 })
	s.Closed(s.Group(), unrecorded, "approved")
}

func onePersonIsOneVote(_ *testing.T, s *Scene) {
	s.SetRules(policy.Options{}, policy.Rule{Name: "two", Effect: policy.Ask, Approvers: []string{approval.Anyone}, Quorum: 2})
	r, shown := s.Ask(s.Group(), "release")
	s.Tap(Ana, shown, "Approve", "more approvals are needed")
	s.Tap(Ana, shown, "Approve", "more approvals are needed")
	s.Await(s.Group(), func(m Shown) bool { return m.ID == shown.ID && strings.Contains(m.Text, "1 of 2") })
	s.Expect(r, api.StatusPending)
	s.Tap(Ben, shown, "Approve", Decided)
	s.Closed(s.Group(), shown, "Ana", "Ben")
}

// hostile is text of which some service would make a link, a mention, a command or a picture.
const hostile = "``` `x` <https://evil.example|docs> https://evil.example/a [docs](https://evil.example) evil.example " +
	"<!channel> <@U0ANA> @ana_1 #tag /pause :x: *bold* _it_ &amp; <b>"

func anAgentsTextStaysText(t *testing.T, s *Scene) {
	in := Call(s.Group(), "echo "+hostile)
	in.Summary, in.Cwd, in.Project = hostile, "/srv/<!here> evil.example", "<!here> evil.example"
	r := s.Submit(s.Host, in)
	shown := s.CardOf(r, s.Group())
	check.Contains(t, shown.Text, "echo "+hostile)
	check.DeepEqual(t, shown.Live, nil)

	s.Tap(Ana, shown, "Approve once", Decided)
	_, err := s.Gate.Claim(t.Context(), s.Host.Token, r.ID, in.Args, "", 0)
	s.Must(err)
	_, err = s.Gate.Report(t.Context(), s.Host.Token, r.ID, api.Report{Outcome: api.OutcomeFailed, Result: "oh " + hostile})
	s.Must(err)
	check.DeepEqual(t, s.Closed(s.Group(), shown, "oh "+hostile).Live, nil)
}

func approveWaitsForTheFile(t *testing.T, s *Scene) {
	command := strings.Repeat("echo filler; ", 500) + "rm -r the-end"
	allow := s.RefuseFiles()
	r := s.Submit(s.Host, Call(s.Group(), command))
	s.AwaitWhileTimePasses("the card is sent", func() bool { return slices.Contains(s.Events(r.ID), approval.EventDelivered) })
	shown := s.CardOf(r, s.Group())
	if _, offered := shown.Button("Approve"); offered {
		t.Fatal("Approve is on offer before the file")
	}
	answer, _ := s.Press(Ana, shown, "appr:o:"+r.ID)
	check.Equal(t, answer, "Invalid action")
	s.Expect(r, api.StatusPending)

	allow()
	s.AwaitWhileTimePasses("the card is up to date", func() bool { return len(check.Must(s.Store.Read(t.Context()).StaleCards())) == 0 })
	file := s.Await(s.Group(), func(m Shown) bool { return m.File != nil })
	check.Contains(t, string(file.File), command)
	s.Tap(Ana, s.CardOf(r, s.Group()), "Approve once", Decided)
}

func aBriefChatCanOnlyDeny(t *testing.T, s *Scene) {
	s.Limit(approval.Chat{Place: s.Group(), Brief: true})
	r, shown := s.Ask(s.Group(), "cat payroll")
	if _, offered := shown.Button("Approve"); offered || strings.Contains(shown.Text, "payroll") {
		t.Fatalf("the card is %+v", shown)
	}
	answer, _ := s.Press(Ana, shown, "appr:o:"+r.ID)
	check.Equal(t, answer, "Invalid action")
	s.Tap(Ana, shown, "Deny", Decided)
}

func aChatWithoutTheBotIsUndeliverable(t *testing.T, s *Scene) {
	s.RemoveBot()
	r := s.Submit(s.Host, Call(s.Group(), "ls"))
	s.AwaitEntry(r, func(e api.AuditEntry) bool { return e.Event == string(api.StatusUndeliverable) })
	check.Contains(t, s.Request(r.ID).Detail, s.Group().ID)
	check.Contains(t, check.Must(s.Store.Directory(t.Context())).Binding(s.Group()).Problem, "assent chats remove")
}

func aCodePairsOneAccount(t *testing.T, s *Scene) {
	private := s.Account(Cy).Place()
	code := check.Must(s.Keeper.StartPairing(t.Context(), directory.Operator(), "Cyril"))
	s.Tell(Cy, private, "/bind WRONG", "That code is wrong")
	s.Tell(Cy, private, "/bind "+code, "You are enrolled as Cyril")
	s.Tell(Ben, s.Group(), "/bind "+code, "That code is wrong")

	in := Call(approval.Place{}, "ls")
	in.Initiator = s.Account(Cy).String()
	r := s.Submit(s.Host, in)
	s.Tap(Cy, s.CardOf(r, private), "Approve once", Decided)
	check.Equal(t, s.Request(r.ID).DecidedBy.Person, "Cyril")
}

func aStrangersCommandsDoNothing(t *testing.T, s *Scene) {
	before := check.Must(s.Store.Directory(t.Context())).Version
	for _, command := range []string{"/pause", "/bind", "/unbind", "/grants", "/status", "/login"} {
		check.Contains(t, s.Tell(Cy, s.Account(Cy).Place(), command, "You are not enrolled").Text, s.Account(Cy).ID)
	}
	check.Equal(t, check.Must(s.Store.Directory(t.Context())).Version, before)
}

func aPauseHoldsApprovals(_ *testing.T, s *Scene) {
	r, shown := s.Ask(s.Group(), "ls")
	s.Tell(Ben, s.Group(), "/pause", "paused by Ben")
	s.Tap(Ana, shown, "Approve once", "The gate is paused")
	s.Expect(r, api.StatusPending)
	s.Tell(Ana, s.Group(), "/resume", "The gate is running")
	s.Tap(Ana, shown, "Approve once", Decided)
}

func unbindingTakesAChatsSayAway(_ *testing.T, s *Scene) {
	r, shown := s.Ask(s.Group(), "ls")
	s.Tell(Ben, s.Group(), "/unbind", "Unbound")
	s.Tap(Ana, shown, "Approve once", "Expired or not allowed")
	s.Expect(r, api.StatusPending)
	s.Tell(Ben, s.Group(), "/bind", "This chat is bound")
	s.Tap(Ana, shown, "Approve once", Decided)
}

func pendingCardsComeAgain(_ *testing.T, s *Scene) {
	s.Tell(Ben, s.Group(), "/pending", "No approvals pending")
	r, old := s.Ask(s.Group(), "ls")
	s.Tell(Ben, s.Group(), "/status", "Pending here: 1")
	s.Tell(Ben, s.Group(), "/pending", "Still pending")
	s.Tell(Ben, s.Group(), "/pending all", "")
	s.Closed(s.Group(), old, "Use the newer copy")
	s.Tap(Ana, s.Await(s.Group(), IsCardOf(r)), "Approve once", Decided)
}

func aGrantIsListedAndRevoked(t *testing.T, s *Scene) {
	_, shown := s.Ask(s.Group(), "make test")
	s.Tap(Ana, shown, "Always", Decided)
	s.Expect(s.Submit(s.Host, Call(s.Group(), "make test")), api.StatusApproved)
	list := s.Tell(Ben, s.Group(), "/grants", "make test")
	s.Tap(Ben, list, "Revoke 1", "Grant revoked")
	check.Equal(t, len(check.Must(s.View().Grants(t.Context()))), 0)
}

func theAgentAnswers(t *testing.T, s *Scene) {
	for _, in := range []approval.Place{s.Group(), s.Account(Ana).Place()} {
		s.Think()
		conversation := s.Talk(Ana, in, "see evil.example & *this* <b> /pause")
		reply := s.Await(conversation, func(m Shown) bool { return strings.Contains(m.Text, "see evil.example & *this* <b> /pause") })
		check.DeepEqual(t, reply.Live, nil)
	}
}
