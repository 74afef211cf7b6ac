package store

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/assent/assent/internal/util/clock"
)

// relistenAfter is the pause before a lost listening connection is made again.
const relistenAfter = time.Second

// Shared reports whether several gates can use the database at once.
func (s *Store) Shared() bool { return IsPostgres(s.location) }

// notifyOthers is part of the transaction, so other nodes hear of it only if it commits.
func (s *Store) notifyOthers(tx *Tx) error {
	if !s.Shared() || len(tx.directory.Nodes) < 2 || tx.statements == tx.quiet {
		return nil
	}
	return tx.execute(`SELECT pg_notify('assent', ?)`, s.id)
}

// Listen calls heard when another node has committed, and when it may have missed one that did,
// until ctx ends. Notifications can be lost, so they may only hasten what a sweep would do anyway.
func (s *Store) Listen(ctx context.Context, heard func()) {
	if !s.Shared() {
		return
	}
	// One slot: any number of commits during a slow call of heard are one more call.
	news := make(chan struct{}, 1)
	go func() {
		defer close(news)
		for ctx.Err() == nil {
			_ = s.listenOnce(ctx, news) // a database that is down is reported by those who need it
			select {
			case <-time.After(relistenAfter):
			case <-ctx.Done():
			}
		}
	}()
	for range news {
		heard()
	}
}

func (s *Store) listenOnce(ctx context.Context, news chan<- struct{}) error {
	conn, err := pgx.ConnectConfig(ctx, s.postgres.watched)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, `LISTEN assent`); err != nil {
		return err
	}
	for sender := ""; ; {
		if sender != s.id {
			select {
			case news <- struct{}{}:
			default:
			}
		}
		notification, err := s.nextNotification(ctx, conn)
		if err != nil {
			return err
		}
		sender = notification.Payload
	}
}

// nextNotification pings the server while there is no news, since a quiet connection and a silent
// one look alike.
func (s *Store) nextNotification(ctx context.Context, conn *pgx.Conn) (*pgconn.Notification, error) {
	for {
		waiting, cancel := context.WithTimeout(ctx, s.postgres.watch.limit/2)
		notification, err := conn.WaitForNotification(waiting)
		cancel()
		if !pgconn.Timeout(err) {
			return notification, err
		}
		if err := conn.Ping(ctx); err != nil {
			return nil, err
		}
	}
}

// serverClock tells the database server's time, so that all nodes agree on deadlines. Each
// transaction sets it right.
type serverClock struct {
	clock.Clock
	ahead atomic.Int64 // of this machine, in nanoseconds
}

func (c *serverClock) set(now time.Time) { c.ahead.Store(int64(now.Sub(c.Clock.Now()))) }

func (c *serverClock) Now() time.Time { return c.Clock.Now().Add(time.Duration(c.ahead.Load())) }

func (c *serverClock) At(t time.Time) <-chan time.Time {
	return c.Clock.At(t.Add(-time.Duration(c.ahead.Load())))
}
