package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/assent/assent/internal/approval"
)

const (
	batchTimeout    = 2 * lockTimeout
	commitStatement = `COMMIT`
	// batchBytes ends a batch that has read this much of requests, since it holds them all until it commits.
	batchBytes = 16 << 20
)

// connection is the one on which a process writes.
type connection interface {
	carrier
	// readAhead has reads go out with the next one that is needed, if that saves time.
	readAhead(Ahead)
	// hasAnswers reports whether any of those still holds.
	hasAnswers() bool
	// check is called between writes. It fails if a statement that was queued has failed.
	check(context.Context) error
	commit(context.Context) error
	rollBack(context.Context) error
	close()
}

// writer commits batches of writes, one at a time.
type writer struct {
	store *Store
	conn  connection // nil until it is needed
}

// commitAll gives every write its result. One that fails is left out, and the rest run again.
func (w *writer) commitAll(batch []*write) {
	for len(batch) > 0 {
		reached, err := w.transact(batch)
		if err == nil {
			batch = batch[reached:]
			continue
		}
		w.store.recordFailure(err)
		w.rollBack()
		if reached >= 0 {
			batch[reached].result = err
			batch = slices.Delete(batch, reached, reached+1)
			continue
		}
		_, rejected := errors.AsType[rejection](err)
		if rejected && len(batch) > 1 { // halving finds the write whose statement it was
			half := len(batch) / 2
			w.commitAll(batch[:half])
			batch = batch[half:]
			continue
		}
		for _, lost := range batch {
			lost.result = err
		}
		return
	}
}

// transact commits the first of a batch, and returns how many. With an error it returns the index of
// the write that failed, or -1 if the transaction itself did.
func (w *writer) transact(batch []*write) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
	defer cancel()
	tx, err := w.begin(ctx, batch)
	if err != nil {
		// The connection may only have gone stale, and nothing has been done on it yet. Nothing is read
		// ahead this time, so that a read which fails is not taken for a failure to lock.
		w.disconnect()
		tx, err = w.begin(ctx, nil)
	}
	if err != nil {
		return -1, fmt.Errorf("begin a transaction: %w", withoutRejection(err))
	}
	for i, next := range batch {
		if tx.loadedBytes > batchBytes {
			batch = batch[:i]
			break
		}
		next.result = next.ctx.Err()
		if next.result != nil {
			continue
		}
		if len(next.ahead) > 0 && !w.conn.hasAnswers() { // an earlier write may have changed anything
			w.readAhead(batch[i:])
		}
		next.result = apply(next.change, tx)
		if err := w.conn.check(ctx); err != nil {
			return -1, err
		}
		if next.result != nil && approval.CodeOf(next.result) == "" {
			return i, next.result
		}
	}
	if err := w.commit(ctx, tx); err != nil {
		return -1, fmt.Errorf("commit: %w", err)
	}
	w.store.committed(tx)
	return len(batch), nil
}

// withoutRejection is for a failure that no write has caused, and that halving the batch would only repeat.
func withoutRejection(err error) error {
	if rejected, ok := errors.AsType[rejection](err); ok {
		return rejected.error
	}
	return err
}

// apply turns a panic into one failed write, since every caller shares this goroutine.
func apply(change func(*Tx) error, tx *Tx) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a transaction: %v\n%s", cause, debug.Stack())
		}
	}()
	result := change(tx)
	if result != nil && approval.CodeOf(result) == "" {
		return result
	}
	return cmp.Or(tx.merger.release(tx.ctx), result)
}

// begin takes the writers' lock. What the batch expects to read goes out behind the call for the lock,
// so the server reads it once it holds that.
func (w *writer) begin(ctx context.Context, batch []*write) (*Tx, error) {
	s := w.store
	if err := w.connect(ctx); err != nil {
		return nil, err
	}
	tx := newTx(s.readerOn(ctx, w.conn))
	if err := tx.execute(s.dialect.begin); err != nil {
		return nil, err
	}
	lock := lookup{about: subject{kind: ofOthers}, query: s.dialect.lockHead}
	w.conn.readAhead(Ahead{lock})
	w.readAhead(batch)
	var version int64
	if err := tx.lookUp(lock, &version, &tx.end.stored, (*storedTime)(&tx.Now)); err != nil {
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

func (w *writer) readAhead(writes []*write) {
	for _, next := range writes {
		w.conn.readAhead(next.ahead)
	}
}

func (w *writer) commit(ctx context.Context, tx *Tx) error {
	if err := tx.saveLoads(); err != nil {
		return err
	}
	if err := tx.saveChain(); err != nil {
		return err
	}
	if err := w.store.notifyOthers(tx); err != nil {
		return err
	}
	return w.conn.commit(w.store.dialect.statementContext(ctx))
}

// committed tells this process of a transaction that is on disk.
func (s *Store) committed(tx *Tx) {
	if tx.statements > 0 {
		s.recordCommit()
	}
	if tx.directoryChanged {
		s.directory.Store(tx.directory)
	}
	if listen := s.listener.Load(); listen != nil && tx.statements > 0 {
		(*listen)(tx.commit)
	}
	s.Announce(tx.commit)
}

func (w *writer) connect(ctx context.Context) error {
	if w.conn != nil {
		return nil
	}
	if w.store.Shared() {
		conn, err := w.store.openPipeline(ctx)
		if err != nil {
			return err
		}
		w.conn = conn
		return nil
	}
	conn, err := w.store.db.Conn(ctx)
	if err != nil {
		return err
	}
	w.conn = fileConnection{session: w.store.newSession(conn), conn: conn}
	return nil
}

// rollBack discards the connection if it cannot be sure that the transaction is over.
func (w *writer) rollBack() {
	if w.conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if err := w.conn.rollBack(ctx); err != nil {
		w.disconnect()
	}
}

func (w *writer) disconnect() {
	if w.conn != nil {
		w.conn.close()
		w.conn = nil
	}
}

// fileConnection is the writer's connection to SQLite. No network lies between, so it queues nothing.
type fileConnection struct {
	*session
	conn *sql.Conn
}

func (fileConnection) readAhead(Ahead)             {}
func (fileConnection) hasAnswers() bool            { return false }
func (fileConnection) check(context.Context) error { return nil }

func (f fileConnection) commit(ctx context.Context) error {
	return f.write(ctx, anything, commitStatement, nil)
}

func (f fileConnection) rollBack(ctx context.Context) error {
	_, err := f.conn.ExecContext(ctx, `ROLLBACK`)
	return err
}

func (f fileConnection) close() {
	f.closeStatements()
	_ = f.conn.Raw(func(any) error { return driver.ErrBadConn }) // closes it, and keeps it out of the pool
}
