package watch

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/test/check"

	"github.com/assent/assent/api"
)

// terminal drives a screen as watchByKeys does, on a clock of its own.
type terminal struct {
	screen
	now           time.Time
	columns, rows int
	output        string
}

func newTerminal() *terminal {
	return &terminal{screen: screen{person: "ana", ended: ownEndings{}}, now: time.Unix(1e9, 0), columns: 80, rows: 24}
}

func (t *terminal) wait(d time.Duration) {
	t.now = t.now.Add(d)
	t.output = strings.Join(t.frame(t.columns, t.rows, t.now), "\n")
	t.drawn(t.now)
}

func (t *terminal) receive(id string, status api.Status, command string) {
	args, _ := json.Marshal(map[string]string{"command": command})
	t.apply(update{connected: true, request: &api.Request{
		ID: id, Status: status, Args: args, Approvers: []string{"ana"}, Always: "this command", ExpiresAt: t.now.Add(time.Hour),
	}})
	t.wait(0)
}

// key returns what a key decided, as "ID decision comment", "ID decision at REVISION", "ID answer A|B", or "".
func (t *terminal) key(keys string) string {
	defer t.wait(0)
	answer, _ := t.press(press{keys, t.now})
	switch {
	case !answer.given():
		return ""
	case answer.answer != nil:
		return t.shown.ID + " answer " + strings.Join(answer.answer, "|")
	case answer.Revision > 0:
		return fmt.Sprint(t.shown.ID, " ", answer.Decision, " at ", answer.Revision)
	}
	return strings.TrimSpace(fmt.Sprint(t.shown.ID, " ", answer.Decision, " ", answer.Comment))
}

func TestKeysDecideTheShownRequest(t *testing.T) {
	for key, want := range map[string]string{
		"y": "one approve_once", "a": "one approve_always", "n": "one deny",
		"\r": "", "yy": "", "say yes": "", "\x1b[A": "", "\x1by": "",
	} {
		term := newTerminal()
		term.receive("one", api.StatusPending, "ls")
		term.receive("two", api.StatusPending, "rm -rf data")
		term.wait(stillPeriod)
		check.Equal(t, term.key(key), want)
	}
}

func TestTypingAheadAndAHeldKeyDecideNothing(t *testing.T) {
	term := newTerminal()
	check.Equal(t, term.key("y"), "")
	early := press{"y", term.now}
	term.receive("one", api.StatusPending, "ls")
	for range 100 {
		term.wait(stillPeriod / 2)
		check.Equal(t, term.key("y"), "")
	}
	term.wait(stillPeriod)
	if answer, _ := term.press(early); answer.Decision != "" {
		t.Fatal("a key that was pressed before the request came, and read late, decided it")
	}
	check.Equal(t, term.key("y"), "one approve_once")
}

func TestADoublePressDoesNotReachTheNextRequest(t *testing.T) {
	term := newTerminal()
	term.receive("one", api.StatusPending, "ls")
	term.receive("two", api.StatusPending, "rm -rf data")
	term.wait(stillPeriod)
	check.Equal(t, term.key("y"), "one approve_once")
	term.decided(api.Request{ID: "one", Status: api.StatusApproved}, nil)
	term.wait(time.Minute) // the time before it is drawn does not count
	check.Equal(t, term.key("y"), "")
	term.wait(stillPeriod)
	check.Equal(t, term.key("n"), "two deny")
}

func TestALateEventDoesNotBringADecidedRequestBack(t *testing.T) {
	term := newTerminal()
	term.receive("one", api.StatusPending, "ls")
	term.decided(api.Request{ID: "one", Status: api.StatusApproved}, nil)
	term.receive("one", api.StatusPending, "ls")
	check.Contains(t, term.output, "Nothing is waiting")
	term.receive("one", api.StatusApproved, "ls")
	check.Equal(t, len(term.ended), 0)
}

func TestAnAgentCannotSwapTheRequestUnderAKey(t *testing.T) {
	term := newTerminal()
	term.receive("one", api.StatusPending, "ls")
	term.wait(stillPeriod)
	term.receive("one", api.StatusCancelled, "ls")
	term.receive("two", api.StatusPending, "rm -rf data")
	term.wait(time.Minute)
	check.Equal(t, term.key("y"), "")
	if strings.Contains(term.output, "rm -rf") || !strings.Contains(term.output, "1 waiting") {
		t.Fatalf("the screen is:\n%s", term.output)
	}
	term.key("\r")
	check.Equal(t, term.key("y"), "")
	term.wait(stillPeriod)
	check.Equal(t, term.key("y"), "two approve_once")
}

func TestApprovingNeedsEveryLineToHaveBeenShown(t *testing.T) {
	term := newTerminal()
	term.receive("one", api.StatusPending, strings.Repeat("harmless ", 500)+"\nrm -rf data")
	for range 10 { // with no frame between them
		term.press(press{" ", term.now})
	}
	pages := 0
	for term.wait(stillPeriod); !term.whollyRead(); term.wait(stillPeriod) {
		check.Equal(t, term.key("y")+term.key("a"), "")
		term.wait(stillPeriod)
		check.Equal(t, term.key("n"), "one deny")
		if lines := strings.Count(term.output, "\n") + 1; lines > term.rows {
			t.Fatalf("drew %d lines", lines)
		}
		term.key(" ")
		pages++
	}
	if pages < 2 || !strings.Contains(term.output, "rm -rf data") {
		t.Fatalf("after %d pages the screen is:\n%s", pages, term.output)
	}
	check.Equal(t, term.key("y"), "one approve_once")

	term.columns = 60 // the lines fold anew
	term.wait(stillPeriod)
	check.Equal(t, term.key("y"), "")
}

func TestAWindowTooSmallToShowARequestDecidesNothing(t *testing.T) {
	term := newTerminal()
	term.rows = 3
	term.receive("one", api.StatusPending, "ls")
	term.wait(stillPeriod)
	check.Equal(t, term.key("y")+term.key("n"), "")
}

func TestComments(t *testing.T) {
	term := newTerminal()
	term.receive("one", api.StatusPending, "ls")
	term.receive("two", api.StatusPending, "ls")
	term.wait(stillPeriod)
	for _, key := range []string{"c", "drop", "\x1b"} {
		check.Equal(t, term.key(key), "")
	}
	term.wait(stillPeriod)
	for _, key := range []string{"c", "q", "y", "é", "\x7f", "\x1b[D", strings.Repeat("x", 100)} {
		check.Equal(t, term.key(key), "")
	}
	check.Equal(t, term.key("\r"), "one deny qy"+strings.Repeat("x", 100))

	term.decided(api.Request{}, errors.New("refused\x1b[2J"))
	term.wait(0)
	if !strings.Contains(term.output, "refused⟨U+001B⟩") {
		t.Fatalf("the screen is:\n%s", term.output)
	}
	term.wait(stillPeriod)
	term.key("c")
	term.receive("one", api.StatusExpired, "ls")
	term.wait(stillPeriod)
	check.Equal(t, term.key("y")+term.key("\r"), "")
}

func TestOnlyAPersonsOwnRequestsQueue(t *testing.T) {
	var q queue
	q.put(api.Request{ID: "bens", Status: api.StatusPending, Approvers: []string{"ben"}}, "ana")
	q.put(api.Request{ID: "voted", Status: api.StatusPending, Approvers: []string{"ana"}, Votes: []api.Vote{{Person: "ana"}}}, "ana")
	if len(q) > 0 {
		t.Fatalf("queued %v", q)
	}
}

func TestOnlyARequestWithASessionCanBeStopped(t *testing.T) {
	for session, stops := range map[string]bool{"": false, "s1": true} {
		term := newTerminal()
		term.receive("one", api.StatusPending, "ls")
		term.shown.Session, term.shown.Kind = session, api.KindStaged
		term.wait(stillPeriod)
		answer, _ := term.press(press{"s", term.now})
		if answer.Stop != stops || (answer.Decision == api.Deny) != stops || strings.Contains(term.output, "s stop session") != stops ||
			!strings.Contains(term.output, "y confirm") {
			t.Errorf("with the session %q, s gives %+v on:\n%s", session, answer, term.output)
		}
	}
}

func TestForThisSessionIsAKeyOnlyWhereItIsOnOffer(t *testing.T) {
	for offer, want := range map[string]string{"": "", "go test, with any arguments": "one approve_session"} {
		term := newTerminal()
		term.receive("one", api.StatusPending, "go test")
		term.receive("two", api.StatusPending, "ls")
		term.shown.Session, term.shown.ForSession = "s1", offer
		term.wait(2 * stillPeriod)
		if strings.Contains(term.output, "f session") != (offer != "") || !strings.Contains(term.output, offer) || !strings.Contains(term.output, "q quit") {
			t.Errorf("with the offer %q, the screen is:\n%s", offer, term.output)
		}
		check.Equal(t, term.key("f"), want)
	}
}
