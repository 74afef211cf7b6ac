package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
)

const (
	maxBatch     = 256
	batchTimeout = 2 * lockTimeout
)

// ErrClosed is returned by a Write that comes after Close.
var ErrClosed = errors.New("the database is closed")

// Tx is one writer's turn. It is valid only inside the function given to Write.
type Tx struct {
	Reader
	// Now is the time of the whole transaction.
	Now time.Time

	directory        *approval.Directory
	directoryChanged bool
	end              chainEnd
	requests         map[string]*approval.Request // those read or written so far
	covered          map[string]*covered          // the same, as the chain covers their rows
	statements       int
	quiet            int // statements that no other node need hear of
	commit           Commit
}

func (tx *Tx) exec(query string, args ...any) error {
	tx.statements++
	return tx.execute(query, args...)
}

type write struct {
	ctx    context.Context
	change func(*Tx) error
	result error
	done   chan struct{}
}

// Write runs change in a transaction, and returns once that is on disk.
//
// If change returns an *approval.Refusal, what it wrote is kept, so that a refusal and its audit
// entry go together. Any other error discards its writes. Change can run more than once, when a
// write that shared its transaction fails, so it must start afresh each time.
//
// After an error from the commit itself, the change may or may not have taken effect.
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	w := &write{ctx: ctx, change: change, done: make(chan struct{})}
	select {
	case s.writes <- w:
		<-w.done
		return w.result
	case <-s.closing:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) writeLoop() {
	defer close(s.stopped)
	w := writer{store: s}
	defer w.disconnect()
	for {
		select {
		case first := <-s.writes:
			batch := s.gather(first)
			w.commitAll(slices.Clone(batch))
			for _, finished := range batch {
				close(finished.done)
			}
		case <-s.closing:
			return
		}
	}
}

// gather takes the writes that queued during the last commit, and those of callers that are ready
// to run. It waits for no others.
func (s *Store) gather(first *write) []*write {
	runtime.Gosched()
	batch := []*write{first}
	for len(batch) < maxBatch {
		select {
		case next := <-s.writes:
			batch = append(batch, next)
		default:
			return batch
		}
	}
	return batch
}

// writer owns the one connection on which this process writes.
type writer struct {
	store   *Store
	conn    *sql.Conn
	session *session
}

// commitAll gives every write its result. One that fails is left out, and the rest run again.
func (w *writer) commitAll(batch []*write) {
	for len(batch) > 0 {
		culprit, err := w.transact(batch)
		if err == nil {
			return
		}
		w.store.recordFailure(err)
		w.rollBack()
		if culprit < 0 {
			for _, lost := range batch {
				lost.result = err
			}
			return
		}
		batch[culprit].result = err
		batch = slices.Delete(batch, culprit, culprit+1)
	}
}

// transact returns the index of the write that failed, or -1 if the transaction itself did.
func (w *writer) transact(batch []*write) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
	defer cancel()
	tx, err := w.begin(ctx)
	if err != nil {
		// The connection may only have gone stale, and nothing has been done on it yet.
		w.disconnect()
		tx, err = w.begin(ctx)
	}
	if err != nil {
		return -1, fmt.Errorf("begin a transaction: %w", err)
	}
	for i, next := range batch {
		next.result = next.ctx.Err()
		if next.result != nil {
			continue
		}
		next.result = apply(next.change, tx)
		if next.result != nil && approval.CodeOf(next.result) == "" {
			return i, next.result
		}
	}
	if err := tx.saveChain(); err != nil {
		return -1, fmt.Errorf("commit: %w", err)
	}
	if err := w.store.notifyOthers(tx); err != nil {
		return -1, fmt.Errorf("commit: %w", err)
	}
	if err := tx.execute(`COMMIT`); err != nil {
		return -1, fmt.Errorf("commit: %w", err)
	}
	if tx.statements > 0 {
		w.store.recordCommit()
	}
	if tx.directoryChanged {
		w.store.directory.Store(tx.directory)
	}
	if listen := w.store.listener.Load(); listen != nil && tx.statements > 0 {
		(*listen)(tx.commit)
	}
	w.store.Announce(tx.commit)
	return -1, nil
}

// apply turns a panic into one failed write, since every caller shares this goroutine.
func apply(change func(*Tx) error, tx *Tx) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a transaction: %v\n%s", cause, debug.Stack())
		}
	}()
	return change(tx)
}

func (w *writer) begin(ctx context.Context) (*Tx, error) {
	s := w.store
	if w.conn == nil {
		conn, err := s.db.Conn(ctx)
		if err != nil {
			return nil, err
		}
		w.conn, w.session = conn, s.newSession(conn)
	}
	tx := &Tx{
		Reader:   Reader{ctx: s.dialect.statementContext(ctx), session: w.session},
		requests: map[string]*approval.Request{}, covered: map[string]*covered{},
	}
	if err := tx.execute(s.dialect.begin); err != nil {
		return nil, err
	}
	var version int64
	if err := tx.row(s.dialect.lockHead, nil, &version, &tx.end.stored, (*storedTime)(&tx.Now)); err != nil {
		return nil, err
	}
	if server, ok := s.clock.(*serverClock); ok {
		server.set(tx.Now)
	} else {
		tx.Now = s.now()
	}
	var err error
	tx.directory, err = s.directoryAt(tx.Reader, version)
	return tx, err
}

func (s *Store) now() time.Time { return s.clock.Now().UTC().Truncate(time.Microsecond) }

// rollBack discards the connection if it cannot be sure that the transaction is over.
func (w *writer) rollBack() {
	if w.conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if _, err := w.conn.ExecContext(ctx, `ROLLBACK`); err != nil {
		w.disconnect()
	}
}

func (w *writer) disconnect() {
	if w.conn == nil {
		return
	}
	w.session.closeStatements()
	_ = w.conn.Raw(func(any) error { return driver.ErrBadConn }) // closes it, and keeps it out of the pool
	w.conn, w.session = nil, nil
}
