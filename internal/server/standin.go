package server

import (
	"context"
	"log/slog"
	"math"
	"net"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/web/httpapi"
)

// StandIn serves the API on a free loopback port, for one command of a person's while the real gate
// is down. No caller can reach it, so it approves nothing, and takes no caller for gone.
func StandIn(ctx context.Context, c *config.Config, s *store.Store) (url string, stop func() error, err error) {
	log, settings := slog.New(slog.DiscardHandler), gateConfig(c)
	settings.CallerGrace = math.MaxInt64
	g, err := core.New(ctx, s, "", settings, log)
	if err != nil {
		return "", nil, err
	}
	if err := g.Gate.Sweep(ctx); err != nil {
		return "", nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- httpapi.Serve(ctx, listener, httpapi.New(g, "", log), log) }()
	return "http://" + listener.Addr().String(), func() error { cancel(); return <-served }, nil
}
