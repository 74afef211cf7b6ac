//go:build unix

package sdk_test

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

const session = "chat-7"

func (g *gate) orderOf(do string, amounts ...int) order {
	return order{Do: do, Session: session, Folder: g.runs, Amounts: amounts, Unchecked: do == "resume"}
}

// resumeFrom starts a new process of an app, as its web server would on a callback.
func (g *gate) resumeFrom(p program, message callback) result {
	g.t.Helper()
	p.input = check.Must(json.Marshal(message))
	return g.run(p, order{Do: "resume", Folder: g.runs})
}

// Each scenario has several parts, since a framework takes seconds to load.
var adapterScenarios = []scenario{
	{"waiting in place, through a restart", func(t *testing.T, g *gate, p program) {
		app := g.start(p, g.orderOf("wait", 40))
		id := g.asked(40)
		g.restartUnderAWait(syscall.SIGTERM)
		g.decide(id, api.Verdict{Decision: api.ApproveOnce, Comment: "Say sorry too"})
		app.finish().is(t, "finished", `{"amount":40}`).toldTheModel(t, "Refunded 40.", "Say sorry too")
		check.Equal(t, g.only(api.StatusApproved, api.OutcomeSucceeded).Detached, false)
	}},
	{"waiting in place, for a denial, an edit and two rules", func(t *testing.T, g *gate, p program) {
		app := g.start(p, g.orderOf("wait", 50, 900, 1, 1000000))
		g.deny(g.asked(50), "Offer a voucher")
		g.approveEdited(g.asked(900), `{"amount":90}`)
		app.finish().is(t, "finished", `{"amount":1}`, `{"amount":90}`).
			toldTheModel(t, "Denied by ana", "Offer a voucher", "Refunded 90.", "ana edited this call", "Refunded 1.", "rule huge")
	}},
	{"cancelling a wait", func(t *testing.T, g *gate, p program) {
		app := g.start(p, g.orderOf("wait", 40))
		g.asked(40)
		app.interrupt()
		app.finish().is(t, "cancelled")
		g.only(api.StatusCancelled, "")
	}},
	{"no gate", func(t *testing.T, g *gate, p program) {
		g.down(syscall.SIGKILL)
		if told := g.run(p, g.orderOf("wait", 1)).is(t, "finished").told; len(told) != 1 {
			t.Errorf("the model was told %q", told)
		}
	}},
	{"suspending, and resuming from the callback after a restart", func(t *testing.T, g *gate, p program) {
		g.run(p, g.orderOf("suspend", 40)).is(t, "suspended")
		r := g.only(api.StatusPending, "")
		check.Equal(t, r.Detached, true)
		check.Equal(t, r.Session, session)
		g.down(syscall.SIGKILL)
		g.up()
		g.approve(r.ID)
		message := g.calledBack("request.approved", r.ID)

		forged := callback{message.Headers, strings.Replace(message.Body, `"amount":40`, `"amount":41`, 1)}
		g.resumeFrom(p, forged).is(t, "bad_signature")
		g.resumeFrom(p, message).is(t, "finished", `{"amount":40}`).toldTheModel(t, "Refunded 40.")
		check.Equal(t, len(g.resumeFrom(p, message).ran), 0)
		g.only(api.StatusApproved, api.OutcomeSucceeded)
	}},
	{"resuming too early, and twice at once", func(t *testing.T, g *gate, p program) {
		g.run(p, g.orderOf("suspend", 40)).is(t, "suspended")
		g.run(p, g.orderOf("resume")).is(t, "suspended")
		g.approve(g.only(api.StatusPending, "").ID)
		check.Equal(t, g.runsAmong(2, p, g.orderOf("resume")), 1)
		g.only(api.StatusApproved, api.OutcomeSucceeded)
	}},
	{"suspending on two calls, for an edit and a denial", func(t *testing.T, g *gate, p program) {
		g.run(p, g.orderOf("suspend", 900, 50)).is(t, "suspended")
		first, second := g.asked(900), g.asked(50)
		g.approveEdited(first, `{"amount":90}`)
		half := g.resumeFrom(p, g.calledBack("request.approved", first))
		check.Equal(t, half.End, "suspended")
		g.deny(second, "Offer a voucher")
		whole := g.resumeFrom(p, g.calledBack("request.denied", second))
		whole.ran = append(whole.ran, half.ran...) // a framework may run the decided call at either time
		whole.is(t, "finished", `{"amount":90}`).toldTheModel(t, "Refunded 90.", "ana edited this call", "Denied by ana", "Offer a voucher")
		check.Equal(t, len(g.requests()), 2)
	}},
	{"no suspending for what the rules decide", func(t *testing.T, g *gate, p program) {
		g.run(p, g.orderOf("suspend", 1, 1000000)).is(t, "finished", `{"amount":1}`).toldTheModel(t, "Refunded 1.", "rule huge")
	}},
}
