package gate_test

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/util/clock"
)

// joinedGate is a gate with a lease and nothing else, on a clock that the test moves.
func joinedGate(t *testing.T, location string, options store.Options) (*gate.Gate, *clock.Fake) {
	t.Helper()
	fake := clock.NewFake()
	options.Clock = fake
	s := storetest.Open(t, location, options)
	g, err := gate.New(t.Context(), s, gate.Config{}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	if err := g.Join(t.Context()); err != nil {
		t.Fatal(err)
	}
	return g, fake
}

func expectNoAnswer(t *testing.T, g *gate.Gate) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond) // sooner than its own limit
	defer cancel()
	if err := g.Ready(ctx); err == nil || !strings.Contains(err.Error(), "the database does not answer") {
		t.Fatalf("readiness gave %v", err)
	}
}

func TestANodeWhoseWriterIsStuckIsNotReadyThoughReadsWork(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		stuck, release := make(chan struct{}), make(chan struct{})
		var holding atomic.Bool
		g, fake := joinedGate(t, location, store.Options{Fault: func(statement string, _ bool) error {
			if strings.HasPrefix(statement, "BEGIN") && holding.Swap(false) {
				close(stuck)
				<-release
			}
			return nil
		}})
		holding.Store(true)
		renewed := make(chan error)
		go func() { renewed <- g.Renew(t.Context()) }()
		<-stuck
		fake.Advance(gate.RenewInterval)
		func() {
			defer close(release)
			expectNoAnswer(t, g)
		}()
		if err := <-renewed; err != nil {
			t.Fatal(err)
		}
		awaitReady(t, g)
	})
}

func TestANodeIsNotReadyWhileItsConnectionsAreSilentAndThenRenewsItsLease(t *testing.T) {
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	g, fake := joinedGate(t, proxy.URL()+"&connect_timeout=2", store.Options{SilenceLimit: 500 * time.Millisecond})
	proxy.Block()
	fake.Advance(gate.RenewInterval)
	expectNoAnswer(t, g)
	proxy.Unblock()
	if err := g.Renew(t.Context()); err != nil {
		t.Fatal(err)
	}
	awaitReady(t, g)
}

// awaitReady asks again after a refusal, which can be the end of a check that began during the outage.
func awaitReady(t *testing.T, g *gate.Gate) {
	t.Helper()
	var err error
	for range 10 {
		err = g.Ready(t.Context())
		if err == nil {
			return
		}
	}
	t.Fatalf("it stays unready: %v", err)
}
