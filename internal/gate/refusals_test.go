package gate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

// detailsOf lists the details of the audit's entries of one event, oldest first.
func detailsOf(w *gatetest.World, event string) (details []string) {
	for _, entry := range w.Entries("") {
		if entry.Event == event {
			details = append(details, entry.Detail)
		}
	}
	return details
}

func TestAPausedAgentsCallsAreCountedOnceEnoughAreStored(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true}, func(t *testing.T, w *gatetest.World) {
		check.Must(w.Keeper.SetPaused(t.Context(), w.Ana.Who(), true))
		for range gate.StoredRefusals + 15 {
			r := w.Submit(w.Agent, gatetest.Shell("ls"))
			check.Equal(t, r.Status, api.StatusDenied)
			check.Equal(t, r.Reason, api.ReasonPaused)
		}
		check.Equal(t, len(detailsOf(w, approval.EventRequested)), gate.StoredRefusals)
		check.Equal(t, w.Gate.Remembered(), 0)

		w.Restart()
		w.Clock.Advance(gate.CountInterval)
		check.Equal(t, strings.Contains(w.Wire(w.Submit(w.Agent, gatetest.Shell("ls"))).Message, "counted, and not stored"), true)
		var counts []string
		for _, detail := range detailsOf(w, approval.EventKeptAsking) {
			counts = append(counts, strings.Fields(detail)[0])
		}
		check.DeepEqual(t, counts, []string{"101", "110", "116"})

		w.Request(w.Submit(w.Host, gatetest.Shell("ls")).ID) // another agent's is stored
		check.Must(w.Keeper.SetPaused(t.Context(), w.Ana.Who(), false))
		check.Must(w.Keeper.SetPaused(t.Context(), w.Ana.Who(), true))
		w.Request(w.Submit(w.Agent, gatetest.Shell("ls")).ID) // and so is one in the next pause
	})
}

func TestAStoppedSessionStoresFewLargeCommands(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true}, func(t *testing.T, w *gatetest.World) {
		in := gatetest.Shell("echo " + strings.Repeat("x", 600<<10))
		in.Session = "s"
		first := w.Submit(w.Agent, in)
		check.Must(w.Gate.Decide(t.Context(), gate.Ballot{RequestID: first.ID, Decision: api.Deny, Stop: true, Who: w.Ana.Who()}))
		for range 4 {
			check.Equal(t, w.Submit(w.Agent, in).Reason, api.ReasonSessionStopped)
		}
		check.Equal(t, len(detailsOf(w, approval.EventRequested)), 1+2)
		check.Equal(t, len(detailsOf(w, approval.EventKeptAsking)), 1)
	})
}

func TestAnAgentsRefusedClaimsAndDecisionsAreCountedOnceEnoughAreStored(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true}, func(t *testing.T, w *gatetest.World) {
		in := gatetest.Shell("ls")
		in.Detached = true
		id := w.Submit(w.Agent, in).ID
		try := func() {
			_, err := w.Gate.Claim(t.Context(), w.Agent.Token, id, []byte("{}"), "", 0)
			check.Equal(t, approval.CodeOf(err), api.CodeArgsMismatch)
			_, err = w.Gate.Decide(t.Context(), gate.Ballot{RequestID: id, Decision: api.ApproveOnce, Who: w.Agent.Who()})
			check.Equal(t, approval.CodeOf(err), api.CodeForbidden)
		}
		for range gate.StoredRefusals + 3 {
			try()
		}
		check.Equal(t, len(detailsOf(w, approval.EventKeptAsking)), 2)
		w.Clock.Advance(time.Hour)
		try()
		check.Equal(t, len(detailsOf(w, approval.EventClaimRefused)), gate.StoredRefusals+1)
		check.Equal(t, len(detailsOf(w, approval.EventDecisionRefused)), gate.StoredRefusals+1)
	})
}
