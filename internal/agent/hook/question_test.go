package hook_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/test/check"
)

const twoQuestions = "claude-PreToolUse-question"

// endingQuestions is a gate at which the questions end in these ways, in the order in which they come.
func endingQuestions(endings ...api.Request) *fakeGate {
	gate := &fakeGate{}
	gate.hook = func(api.HookEvent) (api.HookReply, error) {
		return api.HookReply{Request: &api.Request{ID: strconv.Itoa(len(gate.events) - 1), Status: api.StatusPending}}, nil
	}
	gate.wait = func(id string) (api.Request, error) {
		at := check.Must(strconv.Atoi(id))
		ending := endings[at]
		ending.Choices = gate.events[at].Question.Choices
		return ending, nil
	}
	return gate
}

// questionOutcome is what Claude is told to do with its questions.
type questionOutcome struct {
	Permission string `json:"permissionDecision"`
	Reason     string `json:"permissionDecisionReason"`
	Note       string `json:"additionalContext"`
	Input      struct {
		Questions   []json.RawMessage
		Answers     map[string]string
		Annotations json.RawMessage
	} `json:"updatedInput"`
}

func askClaudesQuestions(t *testing.T, gate *fakeGate, attended string, oldNew ...string) questionOutcome {
	t.Helper()
	h := hookOf("claude", gate)
	h.Getenv = func(string) string { return attended }
	var read struct{ HookSpecificOutput questionOutcome }
	if output := h.Answer(t.Context(), strings.NewReader(recorded(t, twoQuestions, oldNew...))); output != "" {
		check.NoError(t, json.Unmarshal([]byte(output), &read))
	}
	return read.HookSpecificOutput
}

func TestClaudeGetsItsPersonsAnswersAndNoneOfItsOwn(t *testing.T) {
	gate := endingQuestions(answered("DuckDB"), answered("Lint", "Race", "and a smoke test"))
	got := askClaudesQuestions(t, gate, "1", `"questions"`, `"answers": 7, "annotations": {"Which database?": {"notes": "Drop it."}}, "questions"`)
	answers := map[string]string{"Which database?": "DuckDB", "Which checks?": "Lint, Race, and a smoke test"}
	if got.Permission != "allow" || !reflect.DeepEqual(got.Input.Answers, answers) || len(got.Input.Questions) != 2 || got.Input.Annotations != nil {
		t.Errorf("got %+v", got)
	}
	for i, want := range []api.Question{
		{Question: "(1 of 2) Storage: Which database?\n\nSQLite: One file\n\nPostgreSQL: A server", Choices: []string{"SQLite", "PostgreSQL"}, Other: true},
		{Question: "(2 of 2) CI: Which checks?", Choices: []string{"Lint", "Fuzz", "Race"}, Multiple: true, Other: true},
	} {
		if e := gate.events[i]; e.Stage != api.HookQuestion || !reflect.DeepEqual(*e.Question, want) {
			t.Errorf("at stage %s the gate was sent %+v, want %+v", e.Stage, *e.Question, want)
		}
	}
}

func TestSilenceIsNoAnswer(t *testing.T) {
	const why = "No answer. Do not assume one."
	for status, atKeyboard := range map[api.Status]string{
		api.StatusExpired: "deny", api.StatusDenied: "deny", api.StatusUndeliverable: "", api.StatusCancelled: "", api.StatusApproved: "",
	} {
		none := api.Request{Status: status, Message: why, Answer: []string{"SQLite"}}
		for attended, want := range map[string]string{"1": atKeyboard, "0": "deny"} {
			got := askClaudesQuestions(t, endingQuestions(none, none), attended)
			if got.Permission != want || got.Input.Answers != nil || want == "deny" && !strings.Contains(got.Reason, why) {
				t.Errorf("%s, attended %s: got %+v", status, attended, got)
			}
		}
		got := askClaudesQuestions(t, endingQuestions(none, answered("Lint")), "1")
		if !reflect.DeepEqual(got.Input.Answers, map[string]string{"Which checks?": "Lint"}) || got.Note != "Assent: Question 1: "+why {
			t.Errorf("%s, beside an answer: got %+v", status, got)
		}
	}
}

func TestQuestionsThatCannotBeSentStayAtTheKeyboardOrAreRefused(t *testing.T) {
	secondRefused := endingQuestions()
	accept := secondRefused.hook
	secondRefused.hook = func(e api.HookEvent) (api.HookReply, error) {
		if e.Question.Multiple {
			return api.HookReply{}, &api.Problem{Code: api.CodeInvalid, Detail: "give at most 10"}
		}
		return accept(e)
	}
	for _, c := range []struct {
		gate   *fakeGate
		oldNew []string
		words  string
	}{
		{&fakeGate{err: client.ErrUnreachable}, nil, "cannot reach"},
		{secondRefused, nil, "give at most 10"},
		{endingQuestions(), []string{`"questions"`, `"other"`}, "1 to 4 questions"},
		{endingQuestions(), []string{`"questions": [`, `"questions": [{}, {}, {},`}, "1 to 4 questions"},
		{endingQuestions(), []string{`"multiSelect": true`, `"multiSelect": "yes"`}, "in the form that the tool describes"},
	} {
		if got := askClaudesQuestions(t, c.gate, "1", c.oldNew...); got.Permission != "" {
			t.Errorf("%s, with a keyboard: got %+v", c.words, got)
		}
		got := askClaudesQuestions(t, c.gate, "0", c.oldNew...)
		if got.Permission != "deny" || !strings.Contains(got.Reason, c.words) || !strings.Contains(got.Reason, "Do not assume one") {
			t.Errorf("%s, with none: got %+v", c.words, got)
		}
	}
	if fmt.Sprint(secondRefused.after) != "[cancel cancel]" {
		t.Errorf("each first question was to be withdrawn, and the gate was told %q", secondRefused.after)
	}
	if got := askClaudesQuestions(t, passing(), "1"); got.Permission != "" {
		t.Errorf("with its person here, got %+v", got)
	}
}

func TestAnyQuestionIsMadeToFitAndIsAnsweredInClaudesOwnWords(t *testing.T) {
	long := strings.Repeat("très long ", 400)
	for name, labels := range map[string][2]string{
		"long":          {long + "one", long + "two"},
		"alike":         {"sqlite", "SQLite "},
		"empty":         {"", "\n"},
		"several lines": {"one\nfile", "a\tserver"},
		"secrets":       {"ghp_" + strings.Repeat("a1B2", 9), "ghp_" + strings.Repeat("c3D4", 9)},
	} {
		gate := endingQuestions()
		gate.wait = func(id string) (api.Request, error) {
			choices := gate.events[check.Must(strconv.Atoi(id))].Question.Choices
			r := answered(choices[1])
			r.Choices = choices
			return r, nil
		}
		got := askClaudesQuestions(t, gate, "0", `"SQLite"`, strconv.Quote(labels[0]), `"PostgreSQL"`, strconv.Quote(labels[1]), "One file", long)
		q := gate.events[0].Question
		stored := approval.Question{Text: q.Question, Choices: q.Choices}
		for _, err := range []error{stored.Check(), stored.CheckDistinct()} {
			if err != nil {
				t.Errorf("%s: the gate would say %v", name, err)
			}
		}
		leaks := slices.ContainsFunc(q.Choices, func(choice string) bool { return strings.Contains(choice, "a1B2a1B2") })
		if got.Input.Answers["Which database?"] != labels[1] || !strings.Contains(q.Question, "Which database?") || leaks {
			t.Errorf("%s: asked %.200q with %q, and answered %.100q", name, q.Question, q.Choices, got.Input.Answers["Which database?"])
		}
	}
}
