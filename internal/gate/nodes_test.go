package gate_test

import (
	"context"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/cluster"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func twoNodes(t *testing.T, config gate.Config) (a, b *world) {
	a = gatetest.New(t, storetest.Postgres(t), config)
	return a, a.AnotherNode()
}

// pass lets time go by for nodes that are alive: each renews its lease and sweeps.
func pass(d time.Duration, alive ...*world) {
	for ; d > 0; d -= cluster.RenewInterval {
		alive[0].Clock.Advance(min(d, cluster.RenewInterval))
		for _, w := range alive {
			w.Must(w.Node.Renew(w.TB.Context()))
			w.Advance(0)
		}
	}
}

func TestADecisionOnOneNodeWakesAWaiterOnAnother(t *testing.T) {
	a, b := twoNodes(t, gate.Config{})
	check.DeepEqual(t, code(b.Gate.Watch(t.Context(), b.Ana.Token)), "") // a surface for every node
	background(t, a.Run)
	r := a.Submit(a.Agent, shell("ls"))
	claimed := make(chan api.Code)
	go func() { claimed <- code(a.Gate.Claim(t.Context(), a.Agent.Token, r.ID, r.Args, "", time.Minute)) }()
	a.Must(a.Clock.AwaitTimer(t.Context(), a.Clock.Now().Add(time.Minute)))
	a.Must(a.Clock.AwaitTimers(t.Context(), a.Clock.Now().Add(time.Second), 2))
	b.Decide(b.Ana, r.ID, api.ApproveOnce)
	check.DeepEqual(t, <-claimed, "") // the clock stands still, so no sweep can have told it
}

func TestAnOpenWaitOnAnyNodeIsLife(t *testing.T) {
	a, b := twoNodes(t, queued)
	r := a.Submit(a.Agent, shell("ls"))
	release := b.Hold(b.Agent, r.ID)
	check.DeepEqual(t, code(a.Gate.Get(t.Context(), a.Agent.Token, r.ID, gate.Wait{})), "")
	pass(3*grace, a, b)
	release()
	pass(grace-time.Second, a, b)
	check.DeepEqual(t, state(a, r.ID), "pending")
	pass(time.Second, a, b)
	check.DeepEqual(t, state(a, r.ID), "expired caller_gone")
}

func TestACallerWhoseNodeDiesHasTheGraceToReachAnother(t *testing.T) {
	a, b := twoNodes(t, queued)
	moved, lost := a.Submit(a.Agent, shell("a")), a.Submit(a.Agent, shell("b"))
	a.Hold(a.Agent, moved.ID)
	a.Hold(a.Agent, lost.ID)
	pass(2*grace, a, b)
	const silence = 45 * time.Second // until a client gives up on a frozen node
	pass(cluster.LeaseLife+silence-time.Second, b)
	check.DeepEqual(t, decide(b, b.Ana.Who(), moved.ID, api.ApproveOnce), api.CodeCallerAway)
	b.Hold(b.Agent, moved.ID)
	pass(time.Second, b)
	check.DeepEqual(t, state(b, lost.ID), "expired caller_gone")
	b.Decide(b.Ana, moved.ID, api.ApproveOnce)
	check.DeepEqual(t, claim(b, b.Agent, moved, ""), "")
}

func TestAFrozenLeaderIsReplacedAndFenced(t *testing.T) {
	a, b := twoNodes(t, chatted)
	lead := func(w *world) (<-chan store.Guard, <-chan struct{}) {
		leading, over := make(chan store.Guard, 2), make(chan struct{}, 2)
		background(t, func(ctx context.Context) {
			w.Node.Lead(ctx, func(ctx context.Context, guard store.Guard) {
				leading <- guard
				<-ctx.Done()
				over <- struct{}{}
			})
		})
		return leading, over
	}
	aLeads, aStops := lead(a)
	old := <-aLeads
	bLeads, _ := lead(b)
	pass(time.Minute-time.Second, a, b)
	check.DeepEqual(t, len(bLeads), 0)

	r := a.Submit(a.Host, from("Ana", "", shell("ls")))
	sending := cardsOf(a, r.ID)[0]
	pass(cluster.LeaseLife, b)
	current := <-bLeads
	b.Must(b.Gate.CardShown(t.Context(), current, sending, "50"))
	check.DeepEqual(t, a.Gate.CardShown(t.Context(), old, sending, "51"), store.ErrNotLeader)
	check.DeepEqual(t, staleCount(b), 0)

	a.Must(a.Node.Renew(t.Context()))
	<-aStops

	b.Node.Leave(t.Context())
	a.Must(a.Node.Renew(t.Context()))
	<-aLeads
}

func TestDeadlinesGoByTheDatabasesClock(t *testing.T) {
	location := storetest.Postgres(t)
	// The schema's own function hides the server's, as if the server were a day ahead.
	storetest.Exec(t, location, `CREATE FUNCTION clock_timestamp() RETURNS timestamptz
		AS $$ SELECT pg_catalog.clock_timestamp() + interval '1 day' $$ LANGUAGE sql`)
	s := storetest.Open(t, location+",pg_catalog", store.Options{})
	var now time.Time
	if err := s.Write(t.Context(), func(tx *store.Tx) error { now = tx.Now; return nil }); err != nil {
		t.Fatal(err)
	}
	check.DeepEqual(t, []time.Duration{time.Until(now).Round(time.Hour), time.Until(s.Clock().Now()).Round(time.Hour)}, []time.Duration{24 * time.Hour, 24 * time.Hour})
}
