package httpapi

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/assent/assent/internal/gate"
)

// timeouts bound what a client can make the server wait for. None runs while the server itself
// is waiting, so none cuts a long wait or a quiet stream.
type timeouts struct {
	header   time.Duration
	request  time.Duration // headers and body together
	write    time.Duration // each write: a reply, or one event
	idle     time.Duration
	shutdown time.Duration
}

const maxHeaderBytes = 64 << 10

// Serve answers on the listener until ctx ends. It then ends open waits and streams at once, so
// that their clients reconnect, lets other calls finish for a few seconds, and returns nil.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	return timeouts{
		header: 10 * time.Second, request: time.Minute, write: time.Minute, idle: 2 * time.Minute, shutdown: 5 * time.Second,
	}.serve(ctx, listener, handler, log)
}

func (t timeouts) serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var unused unusedConns
	strangers := newStrangers(maxStrangers)
	srv := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: t.header, ReadTimeout: t.request, IdleTimeout: t.idle, ConnContext: strangers.accept,
		ConnState: func(conn net.Conn, state http.ConnState) {
			unused.track(conn, state)
			strangers.track(conn, state)
		},
		BaseContext: func(net.Listener) context.Context {
			return context.WithValue(context.WithoutCancel(ctx), shutdownKey{}, ctx)
		},
	}
	stopped := make(chan struct{})
	context.AfterFunc(ctx, func() {
		defer close(stopped)
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), t.shutdown)
		defer cancel()
		if srv.Shutdown(grace) != nil {
			_ = srv.Close() // those that remain have stalled
		}
	})
	err := srv.Serve(t.layered(listener))
	stop()
	unused.close()
	<-stopped
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// shutdownKey finds, in a request's context, the context that Serve was given.
type shutdownKey struct{}

// UntilShutdown is the context for a wait or a stream under Serve: it also ends when the server starts to stop,
// and then its cause is gate.ErrStopping.
func UntilShutdown(request context.Context) (context.Context, context.CancelFunc) {
	ctx, cancelWith := context.WithCancelCause(request)
	cancel := func() { cancelWith(nil) }
	serving, ok := request.Value(shutdownKey{}).(context.Context)
	if !ok {
		return ctx, cancel
	}
	forget := context.AfterFunc(serving, func() { cancelWith(gate.ErrStopping) })
	return ctx, func() {
		forget()
		cancel()
	}
}

// unusedConns are those that have sent no request yet. Clients open them ahead of need, and
// Shutdown would wait for each.
type unusedConns struct{ conns sync.Map }

func (u *unusedConns) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		u.conns.Store(conn, conn)
	} else {
		u.conns.Delete(conn)
	}
}

func (u *unusedConns) close() {
	for conn := range u.conns.Range {
		_ = conn.(net.Conn).Close()
	}
}

// boundedListener gives each write its own deadline. The server's WriteTimeout would instead run
// from the start of the request.
type boundedListener struct {
	net.Listener
	write time.Duration
}

func (l boundedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &boundedConn{conn, l.write}, nil
}

type boundedConn struct {
	net.Conn
	write time.Duration
}

func (c *boundedConn) Write(data []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.write)); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *boundedConn) CloseWrite() error {
	if conn, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return nil
}
