package chattest

import (
	"cmp"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/test/check"
)

func agentCases() cases {
	return cases{
		"a finished agent gets its owner's reply":    aFinishedAgentGetsItsOwnersReply,
		"coming back lets a finished agent stop":     comingBackLetsAFinishedAgentStop,
		"a reply to news reaches no agent":           aReplyToNewsReachesNoAgent,
		"live sessions are listed, and one stopped":  liveSessionsAreListedAndStopped,
		"a chat has only the sessions of a project":  aChatHasOnlyItsProjectsSessions,
		"the longest list of sessions is still text": theLongestListOfSessionsIsText,
	}
}

// Hook sends an event of Claude Code's, with a token of Ana's. Its session is "work" unless it names one.
func (s *Scene) Hook(event api.HookEvent) *approval.Request {
	s.TB.Helper()
	if s.anasAgent.ID == "" {
		s.anasAgent = s.Token(approval.Token{Agent: "laptop", Owner: string(Ana)})
	}
	s.Think()
	event.Origin.Program, event.Call.Session = "claude", cmp.Or(event.Call.Session, "work")
	r, err := s.Gate.Hook(s.TB.Context(), s.anasAgent.Token, event, "")
	s.Must(err)
	return r
}

// finishTurn ends a turn that waits for Ana's reply, and waits for its card.
func (s *Scene) finishTurn(text string) (*approval.Request, Shown) {
	s.TB.Helper()
	r := s.Hook(api.HookEvent{Stage: api.HookTurnEnd, Text: text, Folder: "shop"})
	return r, s.CardOf(r, s.Account(Ana).Place())
}

func (s *Scene) startSession(session, project, branch string) {
	s.TB.Helper()
	s.Hook(api.HookEvent{Stage: api.HookTurnStart, Call: api.Submission{Session: session, Project: project}, Origin: api.Origin{Branch: branch}})
}

// states is the state of each live session, by its name.
func (s *Scene) states() map[string]api.AgentState {
	states := map[string]api.AgentState{}
	for _, session := range check.Must(s.View().Agents(s.TB.Context())) {
		states[session.Session] = session.State
	}
	return states
}

func aFinishedAgentGetsItsOwnersReply(t *testing.T, s *Scene) {
	s.Tell(Ana, s.Group(), "/away", "You are away")
	r, shown := s.finishTurn("The tests pass.")
	_, inGroup := s.Ask(s.Group(), "ls")
	reply, _ := shown.Button("Reply")
	// To anyone but its owner, such a request does not exist.
	for who, want := range map[Who]string{Ben: AlreadyEnded, Ana: "Expired or not allowed"} {
		answer, _ := s.Press(who, inGroup, reply.Data)
		check.Equal(t, answer, want)
	}
	s.Expect(r, api.StatusPending)

	_, again := s.ReplyTo(Ana, shown, "Now open a pull request", "Sent as its next instruction")
	s.expectAnswer(r, Ana, "Now open a pull request")

	next, shown := s.finishTurn("It is open.")
	again()
	s.Expect(next, api.StatusPending)
	s.Write(Ana, shown, "Reply", "Merge it", "Sent as its next instruction")
	s.expectAnswer(next, Ana, "Merge it")
}

func comingBackLetsAFinishedAgentStop(t *testing.T, s *Scene) {
	private := s.Account(Ana).Place()
	s.Tell(Ana, private, "/help", "away – ")
	s.Tell(Ana, private, "/away", "You are away")
	_, shown := s.finishTurn("One is done.")
	s.Tap(Ana, shown, "Let it stop", "It stops here")

	r, shown := s.finishTurn("Two is done.")
	s.Tell(Ben, s.Group(), "/here", "You are at the keyboard")
	s.Expect(r, api.StatusPending)
	s.Tell(Ana, private, "/here", "You are at the keyboard")
	check.Equal(t, s.Expect(r, api.StatusCancelled).Reason, api.ReasonOwnerHere)
	s.ReplyTo(Ana, s.Closed(private, shown), "do three", NotPassed)

	s.Limit(approval.Chat{Place: private, Brief: true})
	s.Tell(Ana, s.Group(), "/away", "goes only to a private chat")
}

func aReplyToNewsReachesNoAgent(t *testing.T, s *Scene) {
	private := s.Account(Ana).Place()
	check.Must(s.Gate.Notify(t.Context(), s.Host.Token, api.Notice{Text: "news of a build", Initiator: string(Ana)}, ""))
	s.ReplyTo(Ana, s.Await(private, Says("news of a build")), "go on", NotPassed)
	for _, stage := range []api.HookStage{api.HookTurnEnd, api.HookFailure, api.HookWaiting} {
		text := "news of " + string(stage)
		s.Hook(api.HookEvent{Stage: stage, Text: text, Headless: true, Call: api.Submission{Session: string(stage)}})
		s.ReplyTo(Ana, s.Await(private, Says(text)), "go on", NotPassed)
	}
}

func liveSessionsAreListedAndStopped(t *testing.T, s *Scene) {
	s.Tell(Ben, s.Group(), "/agents", "No coding agent has a live session")
	s.startSession("one", "blog", "main")
	s.startSession("two", "shop", "fix/cart")
	list := s.Tell(Ben, s.Group(), "/agents", "Live sessions")
	check.Contains(t, list.Text, "1. Claude Code in shop (fix/cart)\nworking · agent laptop · session two · owner Ana", "2. Claude Code in blog (main)")
	s.Tap(Cy, list, "Stop 1", NotAuthorized)
	check.Equal(t, s.states()["two"], api.AgentWorking)

	again := s.Tap(Ben, list, "Stop 1", "Session stopped")
	check.DeepEqual(t, s.states(), map[string]api.AgentState{"one": api.AgentWorking, "two": api.AgentStopped})
	s.Tell(Ben, s.Group(), "/agents", "stopped · agent laptop")
	s.Tell(Ben, s.Group(), "/resume two", "may ask again")
	again()
	check.Equal(t, s.states()["two"], api.AgentWorking)
}

func aChatHasOnlyItsProjectsSessions(t *testing.T, s *Scene) {
	s.startSession("one", "shop", "main")
	s.startSession("two", "payroll", "main")
	older := s.Tell(Ben, s.Group(), "/agents", "payroll")
	s.Limit(approval.Chat{Place: s.Group(), Projects: []string{"shop"}})
	if list := s.Tell(Ben, s.Group(), "/agents", "shop"); strings.Contains(list.Text, "payroll") {
		t.Errorf("the list is %q", list.Text)
	}
	s.Tap(Ben, older, "Stop 1", "is not shown here")
	check.Equal(t, s.states()["two"], api.AgentWorking)
	s.Limit(approval.Chat{Place: s.Group(), Brief: true})
	s.Tell(Ben, s.Group(), "/agents", "it is shown no sessions")
}

func theLongestListOfSessionsIsText(t *testing.T, s *Scene) {
	for _, name := range strings.Split("abcdefghi", "") {
		s.startSession("@all /x "+name, "<!here> evil.example "+strings.Repeat("&", 40), strings.Repeat("😀", 50))
	}
	check.DeepEqual(t, s.Tell(Ben, s.Group(), "/agents", "and 1 more").Live, nil)
}
