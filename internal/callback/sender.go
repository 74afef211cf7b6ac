package callback

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/cluster"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

// lookInterval is how often a node looks for retries that have come due, and for what other processes have stored.
const lookInterval = time.Second

// Sender is one node's part in sending callbacks.
type Sender struct {
	store *store.Store
	node  *cluster.Node
	log   *slog.Logger
	lanes []*lane
}

// NewSender returns a sender that does nothing until Register and Run.
func NewSender(s *store.Store, node *cluster.Node, receivers []Receiver, log *slog.Logger) *Sender {
	sender := &Sender{store: s, node: node, log: log}
	for _, receiver := range receivers {
		sender.lanes = append(sender.lanes, newLane(s, node, receiver, log))
	}
	return sender
}

// Register tells every process on the database which callbacks to store from now on. Call it once the
// node has its lease, even if it has no receivers, so that those of an earlier start are forgotten.
func (s *Sender) Register(ctx context.Context) error {
	var own []approval.Receiver
	for _, l := range s.lanes {
		own = append(own, l.receiver.Receiver)
	}
	err := s.store.Write(ctx, func(tx *store.Tx) error { return tx.SetReceivers(s.node.ID(), own) })
	if err != nil {
		return fmt.Errorf("register the callbacks: %w", err)
	}
	return nil
}

// Run sends until ctx ends. It then drops the calls under way, which are made again once the node's lease has ended.
func (s *Sender) Run(ctx context.Context) {
	var work sync.WaitGroup
	for _, l := range s.lanes {
		work.Go(func() { l.run(ctx) })
	}
	if len(s.lanes) > 0 {
		work.Go(func() {
			clock.Repeat(ctx, s.store.Clock(), lookInterval, s.log, "cannot look after the callbacks", s.upkeep)
		})
	}
	s.keepGivingUp(ctx)
	work.Wait()
}

// upkeep registers again under a new lease, and brings the node's health up to date.
func (s *Sender) upkeep(ctx context.Context) error {
	isOwn := func(r approval.Receiver) bool { return r.Node == s.node.ID() }
	if !slices.ContainsFunc(s.store.LastDirectory().Receivers, isOwn) {
		if err := s.Register(ctx); err != nil {
			return err
		}
	}
	for _, l := range s.lanes {
		if err := s.updateHealth(ctx, l.receiver.Name); err != nil {
			return err
		}
	}
	return nil
}
