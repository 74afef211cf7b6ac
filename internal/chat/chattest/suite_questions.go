package chattest

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/test/check"
)

// What someone who answers is told.
const (
	AnswerSent = "Answer sent"
	NotPassed  = "the agent did not get"
)

func questionCases() cases {
	return cases{
		"a choice answers a question once":        aChoiceAnswersOnce,
		"each person ticks their own choices":     eachPersonTicksTheirOwn,
		"a typed answer arrives as it was typed":  aTypedAnswerArrives,
		"a reply answers its own card":            aReplyAnswersItsOwnCard,
		"only the right person answers":           onlyTheRightPersonAnswers,
		"of two answers at once, one stands":      oneOfTwoAnswersStands,
		"a skipped question takes no answer":      aSkippedQuestionTakesNoAnswer,
		"a pause or a brief chat holds an answer": aPauseOrABriefChatHoldsAnAnswer,
		"a reply decides no call":                 aReplyDecidesNoCall,
		"a plan goes back with a comment":         aPlanGoesBackWithAComment,
	}
}

func whichDatabase() api.Question {
	return api.Question{Question: "Which database?", Choices: []string{"SQLite", "PostgreSQL", "MySQL"}}
}

func (s *Scene) expectAnswer(r *approval.Request, by Who, answer ...string) {
	s.TB.Helper()
	answered := s.Expect(r, api.StatusAnswered)
	check.DeepEqual(s.TB, answered.Answer, answer)
	check.Equal(s.TB, answered.DecidedBy.Person, string(by))
}

// expectNoEffect checks that a redelivery adds nothing to a request's audit.
func (s *Scene) expectNoEffect(r *approval.Request, again func()) {
	s.TB.Helper()
	before := s.Events(r.ID)
	again()
	check.DeepEqual(s.TB, s.Events(r.ID), before)
}

func aChoiceAnswersOnce(_ *testing.T, s *Scene) {
	r, shown := s.PutQuestion(whichDatabase())
	s.ReplyTo(Ana, shown, "Oracle", "takes no typed answer")
	again := s.Tap(Ana, shown, "PostgreSQL", AnswerSent)
	s.Closed(s.Group(), shown, "PostgreSQL", "Ana")
	s.expectNoEffect(r, again)
	s.Tap(Ben, shown, "SQLite", AlreadyEnded)
	s.expectAnswer(r, Ana, "PostgreSQL")
}

func eachPersonTicksTheirOwn(_ *testing.T, s *Scene) {
	q := whichDatabase()
	q.Multiple = true
	r, shown := s.PutQuestion(q)
	again := s.Tap(Ana, shown, "MySQL", "Ticked")
	again() // which would take the tick away, if it counted
	s.Tap(Ben, shown, "Done", "Tick at least one")
	s.Tap(Ben, shown, "PostgreSQL", "Ticked")
	s.Tap(Ana, shown, "PostgreSQL", "Ticked")
	s.Tap(Ana, shown, "PostgreSQL", "Tick removed")
	s.Tap(Ana, shown, "SQLite", "Ticked")
	s.Await(s.Group(), Says("Ana has ticked 2 choices"))
	s.Tap(Ana, shown, "Done", AnswerSent)
	s.expectAnswer(r, Ana, "SQLite", "MySQL")
}

func aTypedAnswerArrives(t *testing.T, s *Scene) {
	const answer = "it’s <b>orders</b> & @all\nsee evil.example"
	r, shown := s.PutQuestion(api.Question{Question: "What name? " + hostile, Choices: []string{"<!here> evil.example"}, Other: true})
	check.DeepEqual(t, shown.Live, nil)
	s.Write(Ana, shown, "Type an answer", answer, AnswerSent)
	s.expectAnswer(r, Ana, answer)
	check.DeepEqual(t, s.Closed(s.Group(), shown, "<b>orders</b>").Live, nil)
}

func aReplyAnswersItsOwnCard(_ *testing.T, s *Scene) {
	first, firstCard := s.PutQuestion(api.Question{Question: "Which folder?"})
	second, secondCard := s.PutQuestion(api.Question{Question: "Which branch?"})
	conversation := s.Talk(Ana, s.Group(), "hello there")
	s.Await(conversation, Says("hello there"))

	_, again := s.ReplyTo(Ana, firstCard, "/srv", AnswerSent)
	s.Closed(s.Group(), firstCard, "/srv")
	s.expectNoEffect(first, again)
	s.ReplyTo(Ana, firstCard, "no, /tmp", NotPassed)
	s.expectAnswer(first, Ana, "/srv")
	s.Expect(second, api.StatusPending)

	s.ReplyTo(Ben, secondCard, "main", AnswerSent)
	s.expectAnswer(second, Ben, "main")
}

func onlyTheRightPersonAnswers(t *testing.T, s *Scene) {
	q := whichDatabase()
	q.Initiator, q.Multiple, q.Other = string(Ana), true, true
	r, shown := s.PutQuestion(q)
	for who, want := range map[Who]string{Cy: NotAuthorized, Ben: "Not your question"} {
		for _, label := range []string{"SQLite", "Done", "Type an answer", "Skip"} {
			s.Tap(who, shown, label, want)
		}
		s.ReplyTo(who, shown, "Oracle", want+". Your reply changed nothing.")
	}
	check.Equal(t, len(s.Expect(r, api.StatusPending).Ticks), 0)
	refusals := slices.DeleteFunc(s.Events(r.ID), func(event string) bool { return event != approval.EventDecisionRefused })
	check.Equal(t, len(refusals), 10)
}

func oneOfTwoAnswersStands(t *testing.T, s *Scene) {
	r, shown := s.PutQuestion(whichDatabase())
	var toldAna, toldBen string
	var people sync.WaitGroup
	people.Go(func() { toldAna, _ = s.Press(Ana, shown, shown.Buttons[0].Data) })
	people.Go(func() { toldBen, _ = s.Press(Ben, shown, shown.Buttons[1].Data) })
	people.Wait()
	if toldAna == AnswerSent {
		s.expectAnswer(r, Ana, "SQLite")
		check.Equal(t, toldBen, AlreadyEnded)
		return
	}
	s.expectAnswer(r, Ben, "PostgreSQL")
	check.DeepEqual(t, []string{toldAna, toldBen}, []string{AlreadyEnded, AnswerSent})
}

func aSkippedQuestionTakesNoAnswer(t *testing.T, s *Scene) {
	r, shown := s.PutQuestion(api.Question{Question: "May I deploy?"})
	for _, button := range shown.Buttons {
		if strings.Contains(button.Label, "Deny") {
			t.Errorf("a question has the button %q", button.Label)
		}
	}
	answer, _ := s.Press(Ana, shown, "appr:o:"+r.ID)
	check.Equal(t, answer, "Invalid action")
	s.Tap(Ana, shown, "Skip", "Question skipped")
	s.ReplyTo(Ana, s.Closed(s.Group(), shown), "yes", NotPassed)
	check.DeepEqual(t, s.Expect(r, api.StatusDenied).Answer, nil)
}

func aPauseOrABriefChatHoldsAnAnswer(t *testing.T, s *Scene) {
	r, shown := s.PutQuestion(api.Question{Question: "Which payroll?"})
	s.Tell(Ben, s.Group(), "/pause", "paused by Ben")
	s.Tap(Ana, shown, "Type an answer", "The gate is paused")
	s.ReplyTo(Ana, shown, "March", NotPassed)
	s.Tell(Ben, s.Group(), "/resume", "running")
	s.Limit(approval.Chat{Place: s.Group(), Brief: true})
	s.ReplyTo(Ana, shown, "March", "has not been shown the whole request")
	check.DeepEqual(t, s.Expect(r, api.StatusPending).Answer, nil)
}

func aReplyDecidesNoCall(_ *testing.T, s *Scene) {
	r, shown := s.Ask(s.Group(), "make deploy")
	s.ReplyTo(Ana, shown, "yes", "A reply decides nothing")
	s.ReplyTo(Ana, shown, "/approve", "no such command")
	s.Expect(r, api.StatusPending)
}

// AskAboutPlan has a coding agent of Ana's present a plan, and waits for its card in her private chat.
func (s *Scene) AskAboutPlan(plan string) (*approval.Request, Shown) {
	s.TB.Helper()
	call := api.Submission{Tool: api.PlanTool, Args: mustJSON(map[string]string{"plan": plan})}
	r := s.Hook(api.HookEvent{Stage: api.HookPrompt, Call: call, Folder: "shop"})
	s.AwaitWhileTimePasses("the card is sent", func() bool { return slices.Contains(s.Events(r.ID), approval.EventDelivered) })
	return r, s.CardOf(r, s.Account(Ana).Place())
}

func aPlanGoesBackWithAComment(t *testing.T, s *Scene) {
	r, shown := s.AskAboutPlan("# Move the orders\n\n1. Copy them.\n2. Drop the old table.")
	s.Write(Ana, shown, "Change it", "Keep the old table & <its> index", "the plan is not approved")
	check.Equal(t, s.Expect(r, api.StatusDenied).Comment, "Keep the old table & <its> index")
	s.ReplyTo(Ana, s.Closed(s.Account(Ana).Place(), shown), "and add a test", NotPassed)

	r, shown = s.AskAboutPlan("# Move the orders\n\n1. Copy them.")
	s.Tap(Ana, shown, "Approve", Decided)
	s.Expect(r, api.StatusApproved)
}
