package chattest

import (
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

// In these cases Ben has the project shop, and must hear nothing of payroll.
const (
	shop    = "shop"
	payroll = "payroll"

	onlyReads = "an auditor only reads"
)

func teamCases() cases {
	return cases{
		"commands answer for a person's own projects":    commandsAnswerForOwnProjects,
		"another project's request does not exist":       anotherProjectsRequestDoesNotExist,
		"a chat with none of one's projects says so":     aChatWithNoneOfOnesProjectsSaysSo,
		"a press on a list keeps other people's rows":    aPressOnAListKeepsOthersRows,
		"pairing says when it bound nothing":             pairingSaysWhenItBoundNothing,
		"an auditor changes nothing":                     anAuditorChangesNothing,
		"a pause of some projects is named where it may": aPauseOfSomeProjectsIsNamed,
		"a session with two stops is one session":        aSessionWithTwoStopsIsOne,
		"a narrowed chat's card closes":                  aNarrowedChatsCardCloses,
		"the agent forgets a project that was lost":      theAgentForgetsALostProject,
	}
}

func (s *Scene) limitTo(who Who, projects ...string) {
	s.TB.Helper()
	s.Change(string(who), directory.PersonChange{Projects: projects})
}

// callIn is an editable call in a project, which anyone there may decide. Its command names the project.
func callIn(from approval.Place, project string) api.Submission {
	in := Call(from, "make "+project)
	in.Project, in.Initiator, in.Session, in.Editable = project, "", project+"-work", true
	return in
}

func (s *Scene) askIn(from approval.Place, project string) (*approval.Request, Shown) {
	s.TB.Helper()
	s.Think()
	r := s.Submit(s.Host, callIn(from, project))
	return r, s.CardOf(r, from)
}

// grantIn gives a standing approval in a project, away from the group.
func (s *Scene) grantIn(project string) {
	s.TB.Helper()
	in := Call(s.Account(Ana).Place(), "list "+project)
	in.Project = project
	s.Decide(s.Ana, s.Submit(s.Host, in).ID, api.ApproveAlways)
}

// stopIn has a person deny a call of a session, and stop that.
func (s *Scene) stopIn(project, session string, who directory.Caller) {
	s.TB.Helper()
	in := callIn(s.Account(Ana).Place(), project)
	in.Session, in.Args = session, gatetest.Shell("stop "+project).Args
	_, err := s.Gate.Decide(s.TB.Context(), gate.Ballot{RequestID: s.Submit(s.Host, in).ID, Decision: api.Deny, Stop: true, Who: who})
	s.Must(err)
}

func (s *Scene) expectWithout(shown Shown, part string) {
	s.TB.Helper()
	if strings.Contains(shown.Text, part) {
		s.TB.Errorf("%q is in %q", part, shown.Text)
	}
}

func (s *Scene) directory() *approval.Directory {
	return check.Must(s.Store.Directory(s.TB.Context()))
}

func commandsAnswerForOwnProjects(_ *testing.T, s *Scene) {
	s.Limit(approval.Chat{Place: s.Group(), Projects: []string{payroll, shop}})
	s.grantIn(payroll)
	s.startSession("payroll-live", payroll, "main")
	s.stopIn(payroll, "payroll-stopped", s.Ana.Who())
	s.askIn(s.Group(), payroll)
	check.Must(s.Keeper.SetPaused(s.TB.Context(), s.Ana.Who(), true, payroll))
	s.limitTo(Ben, shop)

	for command, want := range map[string]string{
		"/status": "for these of your projects: shop.\nPending here: 0", "/start": "your projects: shop.", "/bind": "your projects: shop.",
		"/pending": "No approvals pending", "/pending all": "No approvals pending", "/grants": "No standing approvals in your projects here",
		"/tasks": "No tasks", "/agents": "No coding agent", "/resume": "The gate is running.", "/unbind": "more than your projects",
		"/resume payroll-stopped": "No session of that name", "/sessions": "session",
	} {
		s.expectWithout(s.Tell(Ben, s.Group(), command, want), payroll)
	}
	status := s.Tell(Ana, s.Group(), "/status", "for payroll, shop.\nPending here: 1")
	check.Contains(s.TB, status.Text, "payroll was paused by Ana", "resume payroll-stopped")
}

func anotherProjectsRequestDoesNotExist(t *testing.T, s *Scene) {
	r, hidden := s.askIn(s.Group(), payroll)
	_, own := s.askIn(s.Group(), shop)
	s.limitTo(Ben, shop)
	forged := []string{"editing:" + r.ID + ":0"}
	for _, button := range hidden.Buttons {
		forged = append(forged, button.Data)
	}
	for _, data := range forged {
		for _, on := range []Shown{hidden, own} {
			s.Think()
			answer, _ := s.Press(Ben, on, data)
			unknown, _ := s.Press(Ben, own, strings.ReplaceAll(data, r.ID, "unknown"))
			check.Equal(t, answer, unknown)
			check.Equal(t, answer, AlreadyEnded)
		}
	}
	const closed = "That card has closed"
	for text, want := range map[string]string{"go on": closed, "/edit a=b": closed, "/deny no": AlreadyEnded, "/stop": AlreadyEnded} {
		s.ReplyTo(Ben, hidden, text, want)
	}
	s.Expect(r, api.StatusPending)
	s.Tap(Ana, s.CardOf(r, s.Group()), "Deny", Decided)
	s.ReplyTo(Ben, own, "/stop", "is denied in this project")
}

func aChatWithNoneOfOnesProjectsSaysSo(_ *testing.T, s *Scene) {
	private := s.Account(Ben).Place()
	s.limitTo(Ben, shop)
	for _, in := range []approval.Place{s.Group(), private} {
		s.Limit(approval.Chat{Place: in, Projects: []string{payroll}})
		for _, command := range []string{"/status", "/start", "/bind"} {
			s.expectWithout(s.Tell(Ben, in, command, "bound, but for none of your projects."), payroll)
		}
	}
	s.Tell(Ben, private, "/new", "covers none of your projects")
	s.Tell(Ben, private, "/away", "and you have none")
}

func aPressOnAListKeepsOthersRows(t *testing.T, s *Scene) {
	s.grantIn(payroll)
	s.Think()
	s.grantIn(shop)
	s.limitTo(Ben, shop)
	list := s.Tell(Ana, s.Group(), "/grants", "list payroll")
	s.Tap(Ben, list, "Revoke 2", "Already revoked or expired")
	s.Tap(Ben, list, "Revoke 1", "Grant revoked")
	s.expectWithout(s.Tell(Ana, s.Group(), "/grants", "list payroll"), "list shop")
	check.Equal(t, len(check.Must(s.View().Grants(t.Context()))), 1)

	// Where only its asker sees a list, nobody else can really press it.
	if _, answersInPrivate := s.Stage.(DialogStage); !answersInPrivate {
		kept := s.Await(s.Group(), func(m Shown) bool { return m.ID == list.ID })
		check.Equal(t, kept.Text, list.Text)
	}
}

func pairingSaysWhenItBoundNothing(t *testing.T, s *Scene) {
	s.Limit(approval.Chat{Place: s.Group(), Projects: []string{payroll}})
	s.Must(s.Keeper.RemoveChat(t.Context(), directory.Operator(), s.Group()))
	for role, want := range map[api.Role]string{api.RoleAuditor: "an auditor binds no group", api.RoleApprover: "leave out all of your projects"} {
		s.Change("Cyril", directory.PersonChange{Role: role, Projects: []string{shop}})
		code := check.Must(s.Keeper.StartPairing(t.Context(), directory.Operator(), "Cyril"))
		check.Contains(t, s.Tell(Cy, s.Group(), "/bind "+code, want).Text, "You are enrolled as Cyril. This chat is not bound")
	}
	check.Equal(t, s.directory().Binding(s.Group()).Bound, false)
}

func anAuditorChangesNothing(t *testing.T, s *Scene) {
	s.grantIn(shop)
	s.startSession("live", shop, "main")
	s.stopIn(shop, "stopped", s.Ana.Who())
	r, shown := s.askIn(s.Group(), shop)
	lists := []Shown{s.Tell(Ben, s.Group(), "/grants", "list shop"), s.Tell(Ben, s.Group(), "/agents", "session live")}
	s.Change(string(Ben), directory.PersonChange{Role: api.RoleAuditor})
	before := s.directory().Version

	for _, command := range []string{
		"/pause", "/resume", "/resume stopped", "/bind", "/unbind", "/away", "/here", "/stop", "/deny", "/edit", "/new", "/sessions", "/pending",
	} {
		s.Tell(Ben, s.Group(), command, onlyReads)
	}
	for _, on := range append(lists, shown) {
		for _, button := range on.Buttons {
			s.Tap(Ben, on, button.Label, onlyReads)
		}
	}
	for _, text := range []string{"go on", "/deny no", "/stop", "/edit make more"} {
		s.ReplyTo(Ben, shown, text, onlyReads)
	}
	check.Contains(t, s.Tell(Ben, s.Group(), "/status", "Pending here: 1").Text, "resume stopped")
	check.Equal(t, len(s.Tell(Ben, s.Group(), "/grants", "list shop").Buttons), 0)
	check.Equal(t, s.directory().Version, before)
	check.Equal(t, s.Expect(r, api.StatusPending).Edited(), false)
}

func aPauseOfSomeProjectsIsNamed(t *testing.T, s *Scene) {
	anasOwn := s.Account(Ana).Place()
	s.Limit(approval.Chat{Place: s.Group(), Projects: []string{shop}})
	_, shown := s.askIn(s.Group(), shop)
	s.limitTo(Ben, payroll, shop)
	paused := s.Tell(Ben, s.Group(), "/pause", "Your projects are paused")
	check.Contains(t, paused.Text, "shop was paused by Ben")
	s.expectWithout(paused, payroll)
	s.expectWithout(s.Tell(Ana, s.Group(), "/status", "shop was paused by Ben"), payroll)
	s.Tap(Ana, shown, "Approve once", "This project is paused")

	s.Tell(Ana, anasOwn, "/pause", "The gate was paused by Ana")
	s.Tell(Ben, s.Group(), "/resume", "Ask someone with no limit")
	check.Contains(t, s.Tell(Ana, anasOwn, "/resume", "Those stay paused").Text, "payroll was paused by Ben", "shop was paused by Ben")
	s.expectWithout(s.Tell(Ana, s.Group(), "/resume", "may still be paused"), payroll)
	check.Equal(t, s.directory().PauseOf(payroll).On(), true)
	s.Tap(Ana, shown, "Approve once", Decided)
}

func aSessionWithTwoStopsIsOne(t *testing.T, s *Scene) {
	s.limitTo(Ben, payroll, shop)
	s.stopIn(payroll, "both", s.Ben.Who())
	s.stopIn(shop, "both", s.Ben.Who())
	check.Equal(t, len(s.directory().Stops), 2)
	check.Equal(t, strings.Count(s.Tell(Ana, s.Group(), "/status", "resume both").Text, "resume both"), 1)
	s.Tell(Ana, s.Group(), "/resume both", "may ask again")
	check.Equal(t, len(s.directory().Stops), 0)
}

func aNarrowedChatsCardCloses(t *testing.T, s *Scene) {
	s.SetRules(policy.Options{}, policy.Rule{Name: "two", Effect: policy.Ask, Approvers: []string{approval.Anyone}, Quorum: 2})
	dee := s.Enrol("Dee", 0)
	s.Tell(Ben, s.Group(), "/unbind", "Unbound")
	s.Tell(Ben, s.Group(), "/bind", "is bound")
	r, inGroup := s.askIn(s.Group(), payroll)
	private := s.Account(Ben).Place()
	cards := map[approval.Place]Shown{s.Group(): inGroup, private: s.CardOf(r, private)}
	s.Advance(thinking)

	const closed = "🚫 This chat no longer covers this request's project, so this card is closed."
	s.limitTo(Ben, shop)
	s.Advance(thinking)
	for in, shown := range cards {
		check.Equal(t, s.Closed(in, shown).Text, closed)
	}
	s.Decide(s.Ana, r.ID, api.ApproveOnce)
	s.Decide(dee, r.ID, api.ApproveOnce)
	s.AwaitWhileTimePasses("every card is up to date", func() bool { return len(check.Must(s.Store.Read(t.Context()).StaleCards())) == 0 })
	for in, shown := range cards {
		check.Equal(t, s.Closed(in, shown).Text, closed)
	}
}

func theAgentForgetsALostProject(t *testing.T, s *Scene) {
	s.Stop()
	s.Turns = []string{"sh", "-c", `echo "$(cat) $ASSENT_SESSION_NEW"`}
	s.Start()
	private := s.Account(Ben).Place()
	talk := func(text, reply string) {
		s.Think()
		s.Await(s.Talk(Ben, private, text), Says(reply))
	}
	s.limitTo(Ben, shop)
	talk("about payroll", "about payroll 1")
	s.limitTo(Ben, payroll, shop)
	talk("wider", "wider 0")
	s.Tell(Ben, private, "/new", "New session")
	old := s.Tell(Ben, private, "/sessions", "about payroll")
	s.Tap(Ben, old, "Switch", "Session switched")

	s.limitTo(Ben, shop)
	s.expectWithout(s.Tell(Ben, private, "/sessions", "Your sessions"), payroll)
	s.expectWithout(s.Tell(Ben, private, "/status", "turn of yours"), payroll)
	s.Tap(Ben, old, "Switch", NotYours)
	talk("narrower", "narrower 1")
	talk("again", "again 0")
	check.Equal(t, slices.ContainsFunc(s.directory().Tokens, func(t approval.Token) bool { return t.IsTurn() && t.Covers(payroll) }), false)
}
