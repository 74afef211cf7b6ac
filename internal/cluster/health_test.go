package cluster_test

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/internal/cluster"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/util/clock"
)

// joinedGate is a gate with a lease and nothing else, on a clock that the test moves.
func joinedGate(t *testing.T, location string, options store.Options) (*cluster.Node, *clock.Fake) {
	t.Helper()
	fake := clock.NewFake()
	options.Clock = fake
	s := storetest.Open(t, location, options)
	node := cluster.NewNode(s, "", slog.New(slog.DiscardHandler))
	if err := node.Renew(t.Context()); err != nil {
		t.Fatal(err)
	}
	return node, fake
}

func expectNoAnswer(t *testing.T, node *cluster.Node) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond) // sooner than its own limit
	defer cancel()
	if err := node.Ready(ctx); err == nil || !strings.Contains(err.Error(), "the database does not answer") {
		t.Fatalf("readiness gave %v", err)
	}
}

func TestANodeWhoseWriterIsStuckIsNotReadyThoughReadsWork(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		stuck, release := make(chan struct{}), make(chan struct{})
		var holding atomic.Bool
		node, fake := joinedGate(t, location, store.Options{Fault: func(statement string, _ bool) error {
			if strings.HasPrefix(statement, "BEGIN") && holding.Swap(false) {
				close(stuck)
				<-release
			}
			return nil
		}})
		holding.Store(true)
		renewed := make(chan error)
		go func() { renewed <- node.Renew(t.Context()) }()
		<-stuck
		fake.Advance(cluster.RenewInterval)
		func() {
			defer close(release)
			expectNoAnswer(t, node)
		}()
		if err := <-renewed; err != nil {
			t.Fatal(err)
		}
		awaitReady(t, node)
	})
}

func TestANodeIsNotReadyWhileItsConnectionsAreSilentAndThenRenewsItsLease(t *testing.T) {
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	node, fake := joinedGate(t, proxy.URL()+"&connect_timeout=2", store.Options{SilenceLimit: 500 * time.Millisecond})
	proxy.Block()
	fake.Advance(cluster.RenewInterval)
	expectNoAnswer(t, node)
	proxy.Unblock()
	if err := node.Renew(t.Context()); err != nil {
		t.Fatal(err)
	}
	awaitReady(t, node)
}

// awaitReady asks again after a refusal, which can be the end of a check that began during the outage.
func awaitReady(t *testing.T, node *cluster.Node) {
	t.Helper()
	var err error
	for range 10 {
		err = node.Ready(t.Context())
		if err == nil {
			return
		}
	}
	t.Fatalf("it stays unready: %v", err)
}
