// Package bot turns presses and commands into calls on the gate, in the same way on every chat service.
//
// Authority goes by the account that a service reports, and is checked inside each transaction.
package bot

import (
	"context"
	"log/slog"
	"sync"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/store"
)

// Set is a gate's bots, one for each chat service. Each has its own queues, so that an outage of
// one service holds up no other.
type Set struct {
	core    *core.Core
	store   *store.Store
	agent   *turn.Agent
	gateURL string
	log     *slog.Logger
	bots    []*bot
}

// NewSet returns a set with no bots. Agent answers people's messages, unless it is nil.
// Links into the inbox start with gateURL.
func NewSet(parts *core.Core, s *store.Store, agent *turn.Agent, gateURL string, log *slog.Logger) *Set {
	return &Set{core: parts, store: s, agent: agent, gateURL: gateURL, log: log}
}

// Add opens a service, and gives it a bot. Failed counts its failed calls.
func (all *Set) Add(kind chat.Kind, settings chat.Settings, failed func(method, code string)) (chat.Service, error) {
	b := &bot{
		Core: all.core, naming: kind.Naming, store: all.store, agent: all.agent, gateURL: all.gateURL, log: all.log,
		answers: make(chan answer, maxAnswers),
	}
	b.monitor = chat.NewMonitor(kind.Naming, b, all.store.Health(), b.Clock, all.log)
	service, err := kind.Open(settings, chat.Env{Clock: b.Clock, Log: all.log, Monitor: b.monitor, Mailbox: b, Failed: failed})
	if err != nil {
		return nil, err
	}
	b.service = service
	b.delivery = delivery.New(all.core, all.store, kind.Naming, service, all.log)
	all.bots = append(all.bots, b)
	return service, nil
}

// Lead runs the bots whenever this node leads, until ctx ends.
func (all *Set) Lead(ctx context.Context) {
	if len(all.bots) == 0 {
		return
	}
	all.core.Node.Lead(ctx, func(leading context.Context, lead store.Guard) {
		all.Run(leading, lead)
		for _, b := range all.bots {
			b.delivery.HandOver(ctx)
		}
	})
}

// Run delivers cards, handles events and runs turns until ctx ends. It rides out every fault, and
// leaves the cause in the log and in each Status. Close the store only after it has returned.
func (all *Set) Run(ctx context.Context, lead store.Guard) {
	var running sync.WaitGroup
	voices := map[string]turn.Voice{}
	for _, b := range all.bots {
		b.lead = lead
		voices[b.naming.Service] = b
		running.Go(func() { b.run(ctx) })
	}
	if all.agent != nil {
		all.agent.Run(ctx, lead, voices)
	}
	running.Wait()
}
