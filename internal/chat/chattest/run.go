// Package chattest runs bots for tests, and holds the one suite that every chat service must pass.
package chattest

import (
	"context"
	"sync"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
)

// GateURL is the address in the links that /login makes. Nothing listens there.
const GateURL = "https://gate.example.com"

// NewBots gives a world's gate one bot. Agent may be nil.
func NewBots(w *gatetest.World, kind chat.Kind, settings chat.Settings, agent *turn.Agent) (*bot.Set, chat.Service) {
	w.TB.Helper()
	bots := bot.NewSet(w.Core, w.Store, agent, GateURL, w.Log)
	service, err := bots.Add(kind, settings, func(string, string) {})
	w.Must(err)
	return bots, service
}

// Run runs bots until stop is called, or the test ends.
func Run(w *gatetest.World, bots *bot.Set) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { bots.Run(ctx, store.Guard{}) })
	stop = func() {
		cancel()
		running.Wait()
	}
	w.TB.Cleanup(stop)
	return stop
}
