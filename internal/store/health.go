package store

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/assent/assent/internal/util/health"
)

const (
	// writeTrusted is how long a commit counts as proof that the database can be written.
	writeTrusted = time.Second
	// roomNeeded is how many bytes a disk that was full must take before it counts as having room.
	roomNeeded = 256 << 10

	probeNote = "write_probe"
)

// The database's problems. They are shown without a token, so they name and quote nothing.
var (
	noAnswer = health.Problem{Cause: health.NoAnswer,
		Message: "the database does not answer; the gate keeps trying, and its log says why"}
	refused = health.Problem{Cause: health.Refused,
		Message: "the database answers with an error; the gate's log has it"}
	diskFull = health.Problem{Cause: health.DiskFull,
		Message: "the database's disk is full, so nothing can be asked or decided; make room on it"}
	diskError = health.Problem{Cause: health.DiskError,
		Message: "the database's files cannot be written or read; see whether its disk is full, over a limit or failing"}
	readOnly = health.Problem{Cause: health.ReadOnly,
		Message: "the database is read-only, so nothing can be asked or decided; make it writable, or use the primary server"}
)

// ProblemOf says what an error from a Store shows to be wrong with the database as a whole. It
// reports false for an error that may concern only one statement.
func ProblemOf(err error) (health.Problem, bool) {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return sqliteProblem(failure)
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return postgresProblem(failure)
	}
	if errors.Is(err, syscall.ENOSPC) {
		return diskFull, true
	}
	for _, lost := range []error{errSilent, context.DeadlineExceeded, driver.ErrBadConn, io.ErrUnexpectedEOF} {
		if errors.Is(err, lost) {
			return noAnswer, true
		}
	}
	_, onNetwork := errors.AsType[*net.OpError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	if onNetwork || connecting {
		return noAnswer, true
	}
	return health.Problem{}, false
}

func sqliteProblem(failure *sqlite.Error) (health.Problem, bool) {
	const primaryCode = 0xff
	switch failure.Code() & primaryCode {
	case sqlite3.SQLITE_FULL:
		return diskFull, true
	case sqlite3.SQLITE_IOERR:
		return diskError, true
	case sqlite3.SQLITE_READONLY:
		return readOnly, true
	case sqlite3.SQLITE_BUSY:
		return noAnswer, true
	}
	return health.Problem{}, false
}

func postgresProblem(failure *pgconn.PgError) (health.Problem, bool) {
	switch failure.Code {
	case "53100": // disk_full
		return diskFull, true
	case "58030": // io_error
		return diskError, true
	case "25006": // read_only_sql_transaction
		return readOnly, true
	}
	return health.Problem{}, false
}

// Health is this process's account of what works. The store keeps its Database part.
func (s *Store) Health() *health.Account { return s.health }

// recordFailure notes an error that shows something to be wrong with the whole database.
func (s *Store) recordFailure(err error) {
	if problem, ok := ProblemOf(err); ok {
		s.health.Failed(health.Database, problem)
	}
}

// recordCommit notes a commit that wrote something. On a full disk, small changes can go on fitting
// where the database has room already, so there only a probe shows that the trouble is over.
func (s *Store) recordCommit() {
	if !s.diskInDoubt() {
		s.health.Worked(health.Database)
	}
}

func (s *Store) diskInDoubt() bool {
	cause := s.health.State(health.Database).Cause
	return cause == health.DiskFull || cause == health.DiskError
}

// Check finds out whether the database can be read and written now, and records that in Health.
// Missing ctx's deadline is a failure too. Calls at the same time share one probe, and a working
// database is written for it once a second at most.
func (s *Store) Check(ctx context.Context) error {
	probed := s.probes.DoChan("", func() (any, error) { return nil, s.probe() })
	select {
	case result := <-probed:
		return result.Err
	case <-ctx.Done():
		s.recordFailure(ctx.Err())
		return ctx.Err()
	}
}

func (s *Store) probe() error {
	ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
	defer cancel()
	_, err := s.Directory(ctx)
	if err == nil {
		err = s.probeWriting(ctx)
	}
	if err == nil {
		return nil
	}
	problem, known := ProblemOf(err)
	if !known {
		problem = refused
	}
	s.health.Failed(health.Database, problem)
	return err
}

func (s *Store) probeWriting(ctx context.Context) error {
	state := s.health.State(health.Database)
	if !state.Failing() && s.clock.Now().Sub(state.WorkedAt).Abs() < writeTrusted {
		return nil
	}
	if s.diskInDoubt() {
		return s.CheckRoom(ctx)
	}
	// A new value each time, since SQLite does not write a row that is unchanged.
	return s.writeProbe(ctx, rand.Text())
}

// CheckRoom finds out whether the database takes a good amount of new data, and records that in
// Health. It leaves none of the data behind.
func (s *Store) CheckRoom(ctx context.Context) error {
	filler := make([]byte, roomNeeded)
	_, _ = rand.Read(filler) // it never fails; random bytes cannot be compressed
	if err := s.writeProbe(ctx, base64.StdEncoding.EncodeToString(filler)); err != nil {
		return err
	}
	if err := s.writeProbe(ctx, ""); err != nil {
		return err
	}
	s.health.Worked(health.Database)
	return nil
}

func (s *Store) writeProbe(ctx context.Context, value string) error {
	return s.Write(ctx, func(tx *Tx) error {
		return tx.SetNote(probeNote, value)
	})
}
