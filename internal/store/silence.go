package store

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// defaultSilenceLimit lets a node replace its connection before its lease runs out.
const defaultSilenceLimit = 5 * time.Second

// errSilent is the error of a call on a connection that was given up.
var errSilent = errors.New("the connection to PostgreSQL went silent")

// silenceWatch gives every wait on a PostgreSQL connection a deadline, whatever the statement.
//
// After a failover or a dropped route, a connection can stay open and carry nothing. A long
// migration looks the same from here. So once nothing has moved for the limit, the watch asks the
// server whether it is working on the statement, and closes the connection if it is not.
type silenceWatch struct {
	limit     time.Duration
	isWorking func(ctx context.Context, process int64) bool
	silences  atomic.Int64 // how many connections were given up

	open     context.Context // ends with closeAll
	closeAll context.CancelFunc
}

func newSilenceWatch(limit time.Duration, isWorking func(context.Context, int64) bool) *silenceWatch {
	open, closeAll := context.WithCancel(context.Background())
	return &silenceWatch{limit: limit, isWorking: isWorking, open: open, closeAll: closeAll}
}

// dialWith wraps a dialer, so that it makes sockets.
func (w *silenceWatch) dialWith(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		release := context.AfterFunc(w.open, func() { _ = conn.Close() })
		return &socket{Conn: conn, watch: w, silencesBefore: w.silences.Load(), release: release}, nil
	}
}

// socket is a watched connection.
type socket struct {
	net.Conn
	watch          *silenceWatch
	silencesBefore int64       // the watch's count when this was dialled
	release        func() bool // takes it out of the reach of closeAll

	// process is the server's, and 0 while connecting, which has a deadline of its own.
	process atomic.Int64
	moves   atomic.Int64 // reads and writes that have ended
	silent  atomic.Bool
}

// socketOf finds the socket under a connection that was dialled through a silenceWatch.
func socketOf(conn *pgconn.PgConn) *socket {
	if secured, ok := conn.Conn().(*tls.Conn); ok {
		return secured.NetConn().(*socket)
	}
	return conn.Conn().(*socket)
}

// suspect reports whether some connection has gone silent since this one was made.
func (s *socket) suspect() bool { return s.watch.silences.Load() != s.silencesBefore }

func (s *socket) Read(buffer []byte) (int, error) { return s.move(s.Conn.Read, buffer) }

// Write sends in pieces, so that a large argument on a slow link shows progress.
func (s *socket) Write(data []byte) (int, error) {
	const piece = 64 << 10
	sent := 0
	for sent < len(data) {
		n, err := s.move(s.Conn.Write, data[sent:min(sent+piece, len(data))])
		sent += n
		if err != nil {
			return sent, err
		}
	}
	return sent, nil
}

func (s *socket) Close() error {
	s.release()
	return s.Conn.Close()
}

// move does one read or write under the watch.
func (s *socket) move(transfer func([]byte) (int, error), buffer []byte) (int, error) {
	if s.process.Load() == 0 {
		return transfer(buffer)
	}
	ended := make(chan struct{})
	alarm := time.AfterFunc(s.watch.limit, func() { s.closeIfSilent(ended) })
	n, err := transfer(buffer)
	s.moves.Add(1)
	alarm.Stop()
	close(ended)
	if err != nil && s.silent.Load() {
		return n, errSilent
	}
	return n, err
}

// closeIfSilent stays with an overdue read or write until that has ended, or must be given up.
func (s *socket) closeIfSilent(ended <-chan struct{}) {
	for {
		moves := s.moves.Load()
		working := s.watch.isWorking(s.watch.open, s.process.Load())
		select {
		case <-ended:
			return
		default:
		}
		if !working && s.moves.Load() == moves {
			s.silent.Store(true)
			s.watch.silences.Add(1)
			_ = s.Close()
			return
		}
		select {
		case <-ended:
			return
		case <-time.After(s.watch.limit):
		}
	}
}
