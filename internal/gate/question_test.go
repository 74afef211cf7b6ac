package gate_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

var whichDatabase = api.Question{Question: "Which database?", Choices: []string{"SQLite", "PostgreSQL", "Both"}, Session: "main"}

func putQuestion(w *world, agent gatetest.Credential, q api.Question) *approval.Request {
	return check.Must(w.Gate.Ask(w.TB.Context(), agent.Token, q, ""))
}

func answerWith(w *world, person gatetest.Credential, id string, texts ...string) api.Code {
	return code(w.Gate.Answer(w.TB.Context(), gate.Attempt{RequestID: id, Who: person.Who()}, texts))
}

func TestAQuestionHasOneAnswerFromSomeoneWhoMayGiveIt(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		anas := w.Token(approval.Token{Agent: "mine", Owner: "Ana"})
		r := putQuestion(w, anas, whichDatabase)
		check.Equal(t, answerWith(w, w.Ben, r.ID, "Both"), api.CodeNotYours)
		check.Equal(t, answerWith(w, anas, r.ID, "Both"), api.CodeForbidden)

		var people sync.WaitGroup
		accepted := make(chan string, len(whichDatabase.Choices))
		for _, choice := range whichDatabase.Choices {
			people.Go(func() {
				if answerWith(w, w.Ana, r.ID, choice) == "" {
					accepted <- choice
				}
			})
		}
		people.Wait()
		check.Equal(t, len(accepted), 1)
		check.DeepEqual(t, w.Request(r.ID).Answer, []string{<-accepted})
		check.Equal(t, state(w, r.ID), "answered person")
		entry := w.Entries(r.ID)[3]
		check.DeepEqual(t, []string{entry.Event, entry.Person, entry.Detail}, []string{"answered", "Ana", w.Request(r.ID).Answer[0]})
	})
}

func TestNothingApprovesAQuestionAndNoAnswerApprovesACall(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		lookalike := api.Submission{Tool: approval.QuestionTool, Args: putQuestion(w, w.Agent, whichDatabase).Args, Session: "main"}
		call := w.Submit(w.Agent, lookalike)
		check.Equal(t, answerWith(w, w.Ana, call.ID, "Both"), api.CodeNotOffered)
		w.Decide(w.Ana, call.ID, api.ApproveAlways)

		for _, effect := range []policy.Effect{policy.Ask, policy.Allow, policy.Deny} {
			w.SetRules(policy.Options{Effect: effect}, policy.Rule{Name: "all", Tool: []string{"*"}, Effect: effect})
			r := putQuestion(w, w.Agent, whichDatabase)
			for _, decision := range []api.Decision{api.ApproveOnce, api.ApproveSession, api.ApproveAlways} {
				check.Equal(t, decide(w, w.Ana.Who(), r.ID, decision), api.CodeNotOffered)
			}
			check.Equal(t, claim(w, w.Agent, r, ""), api.CodeNotApproved)
			check.Equal(t, state(w, r.ID), "pending")
			check.Equal(t, answerWith(w, w.Ana, r.ID, "Both"), "")
			check.Equal(t, claim(w, w.Agent, r, ""), api.CodeNotApproved)
		}
	})
}

func TestAQuestionClosesAsAnApprovalDoes(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		skipped := putQuestion(w, w.Agent, whichDatabase)
		w.Decide(w.Ana, skipped.ID, api.Deny)
		silent, left := putQuestion(w, w.Agent, whichDatabase), putQuestion(w, w.Agent, whichDatabase)
		check.Equal(t, state(w, silent.ID), "pending") // a skip does not answer a repeat
		w.Hold(w.Agent, silent.ID)

		setPaused(w, w.Ana.Who(), true)
		check.Equal(t, answerWith(w, w.Ana, silent.ID, "Both"), api.CodePaused)
		paused := putQuestion(w, w.Agent, whichDatabase)
		setPaused(w, w.Ana.Who(), false)
		w.Advance(time.Minute)
		w.Advance(gate.DefaultExpires)

		for r, want := range map[*approval.Request]string{
			skipped: "denied person", silent: "expired timeout", left: "expired caller_gone", paused: "denied paused",
		} {
			check.Equal(t, state(w, r.ID), want)
			check.Equal(t, answerWith(w, w.Ana, r.ID, "Both"), api.CodeEnded)
			check.Contains(t, w.Wire(w.Request(r.ID)).Message, "No answer", "Do not assume one.")
		}
	})
}

func TestAnswersAreReadAsPeopleTypeThem(t *testing.T) {
	several, other, open := whichDatabase, whichDatabase, api.Question{Question: "What name?"}
	several.Multiple, other.Other = true, true
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		for _, c := range []struct {
			question    api.Question
			texts, want []string // no want is a refusal
		}{
			{whichDatabase, []string{" sqlite\r\n"}, []string{"SQLite"}},
			{whichDatabase, []string{"MySQL"}, nil},
			{whichDatabase, []string{"SQLite", "Both"}, nil},
			{whichDatabase, nil, nil},
			{several, []string{"Both", "SQLite", "both"}, []string{"SQLite", "Both"}},
			{other, []string{"MySQL"}, []string{"MySQL"}},
			{open, []string{"two\nlines\x00 "}, []string{"two\nlines\x00"}},
			{open, []string{"use password=right-horse-9"}, []string{"use password=[masked]"}},
			{open, []string{" "}, nil},
			{open, []string{"a", "b"}, nil},
			{open, []string{strings.Repeat("x", api.MaxAnswer+1)}, nil},
		} {
			r := putQuestion(w, w.Agent, c.question)
			got := answerWith(w, w.Ana, r.ID, c.texts...)
			check.DeepEqual(t, w.Request(r.ID).Answer, c.want)
			if c.want == nil {
				check.DeepEqual(t, []string{string(got), state(w, r.ID)}, []string{"invalid", "pending"})
			}
		}
	})
}

func TestTicksAreEachPersonsOwn(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		w.Bind(group)
		several := whichDatabase
		several.Multiple = true
		r := putQuestion(w, w.Agent, several)
		at := show(w, r.ID)
		by := func(id int64) gate.Attempt { return gate.Attempt{RequestID: r.ID, Who: account(id), Press: &at} }
		for _, choice := range []int{2, 1, 0, 1} {
			check.Must(w.Gate.Choose(t.Context(), by(gatetest.AnaID), choice))
		}
		check.Equal(t, code(w.Gate.Choose(t.Context(), by(gatetest.AnaID), 3)), api.CodeNotOffered)
		check.Equal(t, code(w.Gate.Choose(t.Context(), by(gatetest.StrangerID), 1)), approval.CodeNotEnrolled)
		check.Equal(t, code(w.Gate.Answer(t.Context(), by(gatetest.BenID), nil)), api.CodeInvalid)
		check.Must(w.Gate.Choose(t.Context(), by(gatetest.BenID), 1))
		check.DeepEqual(t, check.Must(w.Gate.Answer(t.Context(), by(gatetest.AnaID), nil)).Answer, []string{"SQLite", "Both"})
	})
}

func TestAQuestionPastItsLimitsIsRefusedAndItsSecretsAreMasked(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		for cause, q := range map[string]api.Question{
			"question is missing":  {Question: " \n"},
			"shorten it to 2000":   {Question: strings.Repeat("é", api.MaxQuestion+1)},
			"at most 10":           {Question: "?", Choices: slices.Repeat([]string{"a"}, api.MaxChoices+1)},
			"shorten it to 64":     {Question: "?", Choices: []string{strings.Repeat("é", api.MaxChoice+1)}},
			"choice 2 is empty":    {Question: "?", Choices: []string{"a", " "}},
			"a line break":         {Question: "?", Choices: []string{"a\nb"}},
			"choices 1 and 2":      {Question: "?", Choices: []string{"Yes", "yes "}},
			"multiple needs":       {Question: "?", Multiple: true},
			"only a host token ma": {Question: "?", Initiator: "Ana"},
		} {
			_, err := w.Gate.Ask(t.Context(), w.Agent.Token, q, "")
			check.Contains(t, err.Error(), cause)
		}
		r := putQuestion(w, w.Agent, api.Question{Question: "Is password=right-horse-9 right?", Choices: []string{"token=ghp_" + strings.Repeat("a1B2", 9)}})
		check.DeepEqual(t, w.Request(r.ID).Question, approval.Question{Text: "Is password=[masked] right?", Choices: []string{"token=[masked]"}})
		check.Equal(t, r.Masked, 2)
	})
}

func TestAHooksQuestionStaysAtTheKeyboardOfSomeoneWhoIsThere(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		anas := w.Token(approval.Token{Agent: "mine", Owner: "Ana"})
		event := api.HookEvent{Stage: api.HookQuestion, Question: &whichDatabase, Folder: "shop", Origin: api.Origin{Program: "claude"}}
		got, r := hook(w, anas, event)
		check.DeepEqual(t, []string{got, r.Project, r.Origin.Program}, []string{"pending", "shop", "claude"})
		w.Must(w.Keeper.SetHere(t.Context(), w.Ana.Who(), true))
		got, _ = hook(w, anas, event)
		check.Equal(t, got, "pass")
	})
}

func TestAChoiceThatHoldsAMaskCanBeNamed(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		choices := []string{"DB_PASSWORD=right-horse", "https://ana:battery-staple9@example.com", "Bearer right-horse-battery9-staple"}
		for i := range choices {
			r := check.Must(w.Gate.Ask(t.Context(), w.Agent.Token, api.Question{Question: "Which?", Choices: choices}, ""))
			shown := r.Question.Choices[i : i+1]
			answered := check.Must(w.Gate.Answer(t.Context(), gate.Attempt{RequestID: r.ID, Who: w.Ana.Who()}, shown))
			check.DeepEqual(t, answered.Answer, shown)
		}
	})
}
