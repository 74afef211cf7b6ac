// Package store keeps the gate's state in SQLite or PostgreSQL.
//
// On both, writers take turns: each transaction first locks the one row of the gate table. So a
// check and the write that follows it cannot be separated by another writer, in this process or
// another, and audit ids rise in the order of commits. Concurrent writes share one synced commit.
package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/health"
	"github.com/assent/assent/internal/util/wake"
)

// ErrNotFound is returned by every look-up of one row that finds none.
var ErrNotFound = errors.New("not found")

// ErrMissing is returned by Open when Options.Existing is set and there is no database.
var ErrMissing = errors.New("there is no database there")

// Options are the optional parts of Open.
type Options struct {
	// Clock defaults to the machine's, or to the PostgreSQL server's.
	Clock clock.Clock
	// Existing makes Open fail with ErrMissing, where it would otherwise create a database.
	Existing bool
	// Fault, for tests, is asked before and after each statement. An error from it stands for a
	// failure of the database at that point.
	Fault func(statement string, done bool) error
	// SilenceLimit, for tests, replaces the 5 seconds for which a PostgreSQL connection may carry nothing.
	SilenceLimit time.Duration
}

// Commit is what one transaction changed. Listeners must not modify it.
type Commit struct {
	Entries   []api.AuditEntry
	Requests  []*approval.Request
	Steps     []Step
	Cards     bool // some card became out of date
	Outbox    bool // a message was added to it
	Callbacks bool // one was added
}

// Store is an open database. It is safe for concurrent use.
type Store struct {
	// Audited fires when the audit grows, as it does when someone loses access.
	Audited wake.Signal
	// ChatWork fires when a card becomes out of date, or something arrives for the chats' leader.
	ChatWork wake.Signal
	// OutboxWork fires when a message is added to the outbox.
	OutboxWork wake.Signal
	// CallbackWork fires when this process has stored a callback.
	CallbackWork wake.Signal

	db       *sql.DB
	dialect  dialect
	postgres *postgres // nil on SQLite
	location string
	id       string // tells this Store's notifications from others'
	clock    clock.Clock
	fault    func(statement string, done bool) error
	pool     *session
	key      []byte

	health *health.Account
	probes singleflight.Group

	directory atomic.Pointer[approval.Directory]
	listener  atomic.Pointer[func(Commit)]

	writes  chan *write
	closing chan struct{}
	stopped chan struct{}
	close   func() error
}

// Open opens the database at a postgres:// URL or a file's path, and creates or upgrades its
// tables. One from a newer version is refused, untouched.
func Open(ctx context.Context, location string, options Options) (*Store, error) {
	d := dialectOf(location)
	if options.Existing && !IsPostgres(location) {
		if _, err := os.Stat(location); errors.Is(err, fs.ErrNotExist) {
			return nil, ErrMissing
		}
	}
	s := &Store{
		dialect: d, location: location, id: rand.Text(), clock: options.Clock, fault: options.Fault,
		writes: make(chan *write), closing: make(chan struct{}), stopped: make(chan struct{}),
	}
	if err := s.connect(ctx, cmp.Or(options.SilenceLimit, defaultSilenceLimit)); err != nil {
		return nil, fmt.Errorf("open the database %s: %w", Describe(location), err)
	}
	if s.clock == nil {
		s.clock = clock.System()
		if s.Shared() {
			s.clock = &serverClock{Clock: s.clock}
		}
	}
	s.health = health.NewAccount(s.clock)
	s.pool = s.newSession(s.db)
	if err := s.prepare(ctx, options.Existing); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database %s: %w", Describe(location), err), s.closePool())
	}
	s.close = sync.OnceValue(func() error {
		close(s.closing)
		<-s.stopped
		return s.closePool()
	})
	go s.writeLoop()
	return s, nil
}

// connect makes the pool of connections.
func (s *Store) connect(ctx context.Context, silenceLimit time.Duration) (err error) {
	if !s.Shared() {
		s.db, err = openSQLite(s.location)
		return err
	}
	s.postgres, err = newPostgres(s.location, silenceLimit)
	if err != nil {
		return err
	}
	if err := s.postgres.checkPoolMode(ctx); err != nil {
		return err
	}
	s.db = s.postgres.pool()
	return nil
}

// closePool gives all of PostgreSQL's connections together one silence limit to end in good order.
func (s *Store) closePool() error {
	if !s.Shared() {
		return s.db.Close()
	}
	watch := s.postgres.watch
	defer watch.closeAll()
	overdue := time.AfterFunc(watch.limit, watch.closeAll)
	defer overdue.Stop()
	_ = s.db.Close() // a connection that cannot say goodbye loses nothing
	return nil
}

func (s *Store) prepare(ctx context.Context, existing bool) error {
	if err := s.migrate(ctx, existing); err != nil {
		return err
	}
	if err := s.Read(ctx).row(`SELECT fingerprint_key FROM gate`, nil, &s.key); err != nil {
		return err
	}
	if s.Shared() {
		if err := s.Read(ctx).row(`SELECT current_schema()`, nil, &s.postgres.schema); err != nil {
			return err
		}
	}
	_, err := s.Directory(ctx)
	return err
}

// Close waits for the transaction under way, and closes the database.
func (s *Store) Close() error { return s.close() }

// Clock is the clock that the store's transactions go by.
func (s *Store) Clock() clock.Clock { return s.clock }

// FingerprintKey is this database's key for fingerprints of arguments.
func (s *Store) FingerprintKey() []byte { return s.key }

// OnCommit sets the one function that is told of each commit through this Store: in order, once
// it is on disk, and before its writers return. It must not block or write.
func (s *Store) OnCommit(listen func(Commit)) { s.listener.Store(&listen) }

// Read returns a Reader of what has been committed.
func (s *Store) Read(ctx context.Context) Reader {
	return s.readerOn(ctx, s.pool)
}

// Announce fires the signals that a commit calls for. The store does that for its own commits.
func (s *Store) Announce(commit Commit) {
	if len(commit.Entries) > 0 {
		s.Audited.Fire()
	}
	if commit.Cards {
		s.ChatWork.Fire()
	}
	if commit.Outbox {
		s.OutboxWork.Fire()
	}
	if commit.Callbacks {
		s.CallbackWork.Fire()
	}
}
