//go:build unix

package sdk_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

// The password is masked in all that the gate sends, so a client that ran a reply's arguments would show.
const (
	asked  = `{"amount":40,"order":"A1 ü 😀","password":"right-horse-9"}`
	edited = `{"amount":4,"order":"A1 ü 😀","password":"right-horse-9"}`
)

var (
	guardRefund  = order{Do: "guard", Tool: "refund", Args: []byte(asked)}
	detachRefund = order{Do: "detach", Tool: "refund", Args: []byte(asked), Key: "session-1:call-1"}
	askDatabase  = order{Do: "ask", Question: "Which database?", Choices: []string{"SQLite", "PostgreSQL"}}
)

func resumeRefund(id string) order { return order{Do: "resume", ID: id, Args: []byte(asked)} }

var clientScenarios = []scenario{
	{"approval", func(t *testing.T, g *gate, p program) {
		caller := g.start(p, guardRefund)
		g.approve(caller.pending())
		caller.finish().is(t, "ok", asked)
		g.only(api.StatusApproved, api.OutcomeSucceeded)
	}},
	{"denial", func(t *testing.T, g *gate, p program) {
		caller := g.start(p, guardRefund)
		g.deny(caller.pending(), "Offer a voucher")
		check.Contains(t, caller.finish().is(t, "not_approved").Message, "Denied by ana", "Offer a voucher")
	}},
	{"expiry", func(t *testing.T, g *gate, p program) {
		brief := guardRefund
		brief.ExpiresIn = 1
		check.Contains(t, g.run(p, brief).is(t, "not_approved").Message, "nobody answered in time")
		g.only(api.StatusExpired, "")
	}},
	{"rules", func(t *testing.T, g *gate, p program) {
		g.run(p, order{Do: "guard", Tool: "refund", Args: []byte(`{"amount":1}`)}).is(t, "ok", `{"amount":1}`)
		denied := g.run(p, order{Do: "guard", Tool: "refund", Args: []byte(`{"amount":1000000}`)}).is(t, "not_approved")
		check.Contains(t, denied.Message, "rule huge")
	}},
	{"an edit", func(t *testing.T, g *gate, p program) {
		caller := g.start(p, guardRefund)
		g.approveEdited(caller.pending(), `{"amount":4}`)
		caller.finish().is(t, "ok", edited)
		g.only(api.StatusApproved, api.OutcomeSucceeded)
	}},
	{"a function that fails", func(t *testing.T, g *gate, p program) {
		failing := guardRefund
		failing.Fail = true
		caller := g.start(p, failing)
		g.approve(caller.pending())
		caller.finish().is(t, "failed", asked)
		check.Contains(t, g.only(api.StatusApproved, api.OutcomeFailed).Result, "it broke")
	}},
	{"a restart and a crash in the middle of a wait", func(t *testing.T, g *gate, p program) {
		caller := g.start(p, guardRefund)
		id := caller.pending()
		g.restartUnderAWait(syscall.SIGTERM)
		g.restartUnderAWait(syscall.SIGKILL)
		g.approve(id)
		caller.finish().is(t, "ok", asked)
		g.only(api.StatusApproved, api.OutcomeSucceeded)
	}},
	{"a list of nodes", func(t *testing.T, g *gate, p program) {
		dead, dying := "http://"+check.Must(testenv.FreeAddress()), g.proxy(nil)
		caller := g.start(p.at(dead, dying.URL, g.url), guardRefund)
		id := caller.pending()
		hangUp(dying)
		g.approve(id)
		caller.finish().is(t, "ok", asked)
		g.only(api.StatusApproved, api.OutcomeSucceeded)
	}},
	{"a hold", approvalInAHold},
	{"a restart and a cancellation in a hold", restartAndCancellationInAHold},
	{"heartbeats, and a node that gives up", heartbeatsAreEchoed},
	{"a proxy that carries no hold", pollsWhereThereIsNoHold},
	{"a busy gate", busyGateIsWaitedFor},
	{"a gate that stays busy", givingUpOnABusyGate},
	{"a lost reply to the request", losingAReply("/v1/requests", http.StatusCreated)},
	{"a lost reply to the claim", losingAReply("/claim", http.StatusOK)},
	{"a lost reply to the report", losingAReply("/outcome", http.StatusOK)},
	{"a pause after a lost reply to the claim", func(t *testing.T, g *gate, p program) {
		address, _ := g.losing("/claim", http.StatusOK, func(*http.Response) {
			if _, err := g.ana.Pause(g.ctx); err != nil {
				t.Error(err)
			}
		})
		caller := g.start(p.at(address), guardRefund)
		g.approve(caller.pending())
		caller.finish().is(t, "not_approved")
		g.only(api.StatusApproved, api.OutcomeNotRun)
	}},
	{"cancellation", func(t *testing.T, g *gate, p program) {
		caller := g.start(p, guardRefund)
		caller.pending()
		caller.interrupt()
		caller.finish().is(t, "cancelled")
		check.Equal(t, g.only(api.StatusCancelled, "").Reason, api.ReasonCallerCancelled)
	}},
	{"cancellation while the claim's reply is on its way", func(t *testing.T, g *gate, p program) {
		held := make(chan struct{})
		address, _ := g.losing("/claim", http.StatusOK, func(reply *http.Response) {
			close(held)
			<-reply.Request.Context().Done()
		})
		caller := g.start(p.at(address), guardRefund)
		g.approve(caller.pending())
		<-held
		caller.interrupt()
		caller.finish().is(t, "cancelled")
		g.only(api.StatusApproved, api.OutcomeFailed)
	}},
	{"no gate", func(t *testing.T, g *gate, p program) {
		g.down(syscall.SIGKILL)
		g.run(p, guardRefund).is(t, "unreachable")
	}},
	{"a server that says yes to everything", func(t *testing.T, g *gate, p program) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"ok": true}`)
		}))
		defer server.Close()
		g.run(p.at(server.URL), guardRefund).is(t, "unreachable")
		g.run(p.at(server.URL), resumeRefund("any")).is(t, "unreachable")
	}},
	{"a wrong token", func(t *testing.T, g *gate, p program) {
		g.agentToken = "wrong"
		g.run(p, guardRefund).is(t, "refused")
	}},
	{"a detached request", func(t *testing.T, g *gate, p program) {
		id := g.run(p, detachRefund).is(t, "ok").ID
		check.Equal(t, g.run(p, detachRefund).is(t, "ok").ID, id)
		g.run(p, resumeRefund(id)).is(t, "not_yet")
		g.down(syscall.SIGKILL)
		g.up()
		g.approveEdited(id, `{"amount":4}`)
		g.run(p, order{Do: "resume", ID: id, Args: []byte(`{"amount":400}`)}).is(t, "refused")
		check.Must(g.ana.Pause(g.ctx))
		g.run(p, resumeRefund(id)).is(t, "not_yet")
		check.Must(g.ana.Resume(g.ctx))
		address, lost := g.losing("/claim", http.StatusOK, nil)
		g.run(p.at(address), resumeRefund(id)).is(t, "ok", edited)
		check.Equal(t, lost.Load(), true)
		g.run(p, resumeRefund(id)).is(t, "refused")
		g.only(api.StatusApproved, api.OutcomeSucceeded)
	}},
	{"a detached request that is denied", func(t *testing.T, g *gate, p program) {
		id := g.run(p, detachRefund).is(t, "ok").ID
		g.deny(id, "Offer a voucher")
		check.Contains(t, g.run(p, resumeRefund(id)).is(t, "not_approved").Message, "Offer a voucher")
	}},
	{"several resumes at once", func(t *testing.T, g *gate, p program) {
		id := g.run(p, detachRefund).is(t, "ok").ID
		g.approve(id)
		check.Equal(t, g.runsAmong(4, p, resumeRefund(id)), 1)
	}},
	{"questions", func(t *testing.T, g *gate, p program) {
		caller := g.start(p, askDatabase)
		check.Must(g.ana.Answer(g.ctx, caller.pending(), "sqlite"))
		check.DeepEqual(t, caller.finish().is(t, "ok").Answer, []string{"SQLite"})

		caller = g.start(p, askDatabase)
		g.deny(caller.pending(), "")
		caller.finish().is(t, "no_answer")

		caller = g.start(p, askDatabase)
		id := caller.pending()
		caller.interrupt()
		caller.finish().is(t, "cancelled")
		check.Equal(t, check.Must(g.ana.Get(g.ctx, id)).Status, api.StatusCancelled)
	}},
	{"a detached question", func(t *testing.T, g *gate, p program) {
		id := g.run(p, order{Do: "ask_detached", Question: "Which name?"}).is(t, "ok").ID
		g.down(syscall.SIGTERM)
		g.up()
		check.Must(g.ana.Answer(g.ctx, id, "Juniper"))
		check.Contains(t, g.calledBack("request.answered", id).Body, `"answer":["Juniper"]`)
	}},
	{"a proposal and a notice", func(t *testing.T, g *gate, p program) {
		id := g.run(p, order{Do: "propose", Tool: "create_task", Args: []byte(`{"title":"Count the stock"}`)}).is(t, "ok").ID
		g.approve(id)
		g.calledBack("request.succeeded", id)
		g.run(p, order{Do: "notify", Text: "The stock is counted."}).is(t, "ok")
		check.Contains(t, g.cli("audit", "--as", "ana"), "notice")
	}},
}

func losingAReply(pathEnd string, status int) func(*testing.T, *gate, program) {
	return func(t *testing.T, g *gate, p program) {
		address, lost := g.losing(pathEnd, status, nil)
		caller := g.start(p.at(address), guardRefund)
		g.approve(caller.pending())
		caller.finish().is(t, "ok", asked)
		check.Equal(t, lost.Load(), true)
		g.only(api.StatusApproved, api.OutcomeSucceeded)
	}
}

// runsAmong gives one order to several processes at once, and counts the runs that they make.
func (g *gate) runsAmong(processes int, p program, o order) (runs int) {
	g.t.Helper()
	var started []*process
	for range processes {
		started = append(started, g.start(p, o))
	}
	for _, one := range started {
		runs += len(one.finish().ran)
	}
	return runs
}

// testNumbers has each SDK claim what the other asked about. The gate compares every digit.
func testNumbers(t *testing.T, assent string, typeScript, python program) {
	numbers := []byte(`{"whole":5.0,"zero":-0.0,"small":1e-07,"less small":0.00001,"large":1e16,"larger":1.5e21,` +
		`"sum":0.30000000000000004,"least":5e-324,"safe":9007199254740991,"nested":[{"price":2.50}]}`)
	g := serve(t, assent)
	for _, pair := range [][2]program{{typeScript, python}, {python, typeScript}} {
		id := g.run(pair[0], order{Do: "detach", Tool: "measure", Args: numbers}).is(t, "ok").ID
		g.approve(id)
		resumed := g.run(pair[1], order{Do: "resume", ID: id, Args: numbers})
		if resumed.End != "ok" || len(resumed.ran) != 1 {
			t.Errorf("%v could not claim what %v asked about: %+v", pair[1].argv, pair[0].argv, resumed)
		}
	}
	for _, p := range []program{typeScript, python} {
		caller := g.start(p, order{Do: "guard", Tool: "pay", Args: []byte(`{"account":1}`)})
		g.approveEdited(caller.pending(), `{"account":9007199254740993}`)
		caller.finish().is(t, "ok", `{"account":9007199254740993}`)
	}
}
