package httpapi

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// Timeouts are Serve's. One that is zero never runs out in a test.
type Timeouts struct{ Header, Request, Write, Idle, Shutdown time.Duration }

func (t Timeouts) Serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	never := func(d time.Duration) time.Duration { return cmp.Or(d, time.Hour) }
	return timeouts{never(t.Header), never(t.Request), never(t.Write), never(t.Idle), never(t.Shutdown)}.serve(ctx, listener, handler, log)
}
