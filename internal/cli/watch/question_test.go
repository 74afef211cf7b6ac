package watch

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

// put sends the screen a request that waits for Ana, unless it names its own approvers.
func (t *terminal) put(r api.Request) {
	r.Status, r.ExpiresAt = api.StatusPending, t.now.Add(time.Hour)
	if r.Approvers == nil {
		r.Approvers = []string{"ana"}
	}
	t.apply(update{connected: true, request: &r})
	t.wait(0)
}

func showing(r api.Request) *terminal {
	term := newTerminal()
	term.put(r)
	term.wait(stillPeriod)
	return term
}

func whichDatabase() api.Request {
	return api.Request{ID: "one", Kind: api.KindQuestion, Question: "Which database?", Choices: []string{"SQLite", "PostgreSQL"}}
}

func TestKeysAnswerAQuestionAndNoneApprovesIt(t *testing.T) {
	for key, want := range map[string]string{
		"1": "one answer SQLite", "2": "one answer PostgreSQL", "n": "one deny",
		"3": "", "0": "", "12": "", "y": "", "a": "", "f": "", "\r": "",
	} {
		term := showing(whichDatabase())
		check.Contains(t, term.output, "1. SQLite", "2. PostgreSQL", "number answers · n skip · q quit")
		check.Equal(t, term.key(key), want)
	}
	term := newTerminal()
	term.put(whichDatabase())
	check.Equal(t, term.key("1"), "") // typed ahead
}

func TestTickingAndTyping(t *testing.T) {
	question := whichDatabase()
	question.Multiple, question.Other, question.Session = true, true, "s1"
	term := showing(question)
	term.put(api.Request{ID: "two"})
	check.Equal(t, term.key("1")+term.key("2")+term.key("1"), "")
	check.Contains(t, term.output, "1. [ ] SQLite", "2. [x] PostgreSQL", "Enter sends", "t type", "q quit")
	check.Equal(t, term.key("\r"), "one answer PostgreSQL")
	check.Equal(t, term.key("t")+term.key("q")+term.key("1 more"), "")
	check.Equal(t, term.key("\r"), "one answer PostgreSQL|q1 more")

	term = showing(api.Request{ID: "one", Kind: api.KindQuestion, Question: "Name?\x1b[2J\ny approve"})
	check.Contains(t, term.output, "Name?⟨U+001B⟩[2J", "│ y approve")
	check.Equal(t, term.key("t")+term.key(" \r"), "") // an empty answer is none
}

func TestAnsweringNeedsEveryLineToHaveBeenShown(t *testing.T) {
	question := whichDatabase()
	question.Question = strings.Repeat("Well.\n", 20)
	term := showing(question)
	check.Equal(t, term.key("1"), "")
	term.key(" ")
	term.wait(stillPeriod)
	check.Equal(t, term.key("1"), "one answer SQLite")
}

func TestAPlanIsSentBackWithAComment(t *testing.T) {
	term := showing(api.Request{
		ID: "one", Kind: api.KindParked, Tool: api.PlanTool, Origin: api.Origin{Program: "claude"}, Args: []byte(`{"plan": "# Move\n1. Copy"}`),
	})
	check.Contains(t, term.output, "│ 1. Copy", "y approve", "c change it")
	term.key("c")
	check.Equal(t, term.key("Test first\r"), "one deny Test first")
}

func refundAt(revision int) api.Request {
	r := api.Request{ID: "one", Kind: api.KindParked, Tool: "refund", Args: []byte(`{"amount":900}`), Editable: true, Revision: revision}
	if revision > 0 {
		r.OriginalArgs, r.EditedBy = r.Args, "ben"
		r.Args = fmt.Appendf(nil, `{"amount":%d}`, 90*revision)
		r.Edit = r.Args
	}
	return r
}

func TestAnEditCannotSwapTheCallUnderAKey(t *testing.T) {
	term := newTerminal()
	term.put(api.Request{ID: "older"})
	term.put(refundAt(0))
	term.key("\t")
	term.wait(stillPeriod)
	term.put(refundAt(1))
	term.wait(time.Minute)
	check.Equal(t, term.key("y"), "")
	check.Contains(t, term.output, "This call has been edited")
	term.key("\r")
	check.Contains(t, term.output, "ben edited amount", "-amount: 900", "+amount: 90")
	check.Equal(t, term.key("y"), "")
	term.wait(stillPeriod)
	check.Equal(t, term.key("y"), "one approve_once at 1")
}

func TestAnEditThatIsOthersToDecideIsReadAnewIfItComesBack(t *testing.T) {
	term := showing(refundAt(0))
	theirs := refundAt(1)
	theirs.Approvers = []string{"cara"}
	term.put(theirs)
	check.Contains(t, term.output, "no longer waits for you")
	term.put(refundAt(1))
	check.Equal(t, term.key("y"), "")
	term.wait(stillPeriod)
	check.Equal(t, term.key("y"), "one approve_once at 1")
}

func TestALineNamesItsOwnRevision(t *testing.T) {
	for line, want := range map[string]int{"approve": 0, "approve 1": 1, "confirm 2": 2} {
		words := strings.Fields(line)
		meant, err := readLine(refundAt(2), words[0], words[1:])
		check.NoError(t, err)
		check.Equal(t, meant.Verdict, api.Verdict{Decision: api.ApproveOnce, Revision: want})
	}
	for _, line := range []string{"approve it", "approve 1 2", "choose", "choose 3", "choose SQLite", "yes"} {
		words := strings.Fields(line)
		if meant, err := readLine(whichDatabase(), words[0], words[1:]); err == nil {
			t.Errorf("%q was read as %+v", line, meant)
		}
	}
}
