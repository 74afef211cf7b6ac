package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// defaultConnectTimeout applies unless the URL has a connect_timeout.
const defaultConnectTimeout = 5 * time.Second

// safeguards are set on each connection: an acknowledged commit is on disk, and a frozen process
// does not keep the writers' lock. They are statements because a pooler refuses them at start-up.
const safeguards = `SET synchronous_commit = on; SET idle_in_transaction_session_timeout = 3000`

// planning is set on each connection too. A prepared statement keeps its plan, and while a table is small
// the cheapest plan is to read all of it. A backlog can grow long before PostgreSQL thinks again, so it is
// told to walk an index wherever one serves. It would then take any other plan to be worth compiling.
const planning = `SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off`

// ErrPoolMode is returned by Open for a pooler that shares server connections between clients.
// Through one, the safeguards, prepared statements and LISTEN would land on others' sessions.
var ErrPoolMode = errors.New("its connection pooler is in transaction or statement mode, and the gate needs session mode; " +
	"in PgBouncer set pool_mode = session for this database, or connect to PostgreSQL directly")

// postgres makes the connections to one PostgreSQL database.
type postgres struct {
	plain   *pgx.ConnConfig // as the URL has it, for brief questions under a context's deadline
	watched *pgx.ConnConfig // with the safeguards, and a watch for silence
	watch   *silenceWatch
	schema  string // of the gate's tables
}

// newPostgres does not use the network.
func newPostgres(location string, silenceLimit time.Duration) (*postgres, error) {
	config, err := pgx.ParseConfig(location)
	if err != nil {
		// The parser's own error can quote the URL, password and all.
		return nil, errors.New("the URL is not valid; write it as postgres://USER:PASSWORD@HOST:PORT/NAME")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = defaultConnectTimeout
	}
	p := &postgres{plain: config, watched: config.Copy()}
	p.watch = newSilenceWatch(silenceLimit, p.lookIntoSilence)
	p.watched.DialFunc = p.watch.dialWith(config.DialFunc)
	p.watched.AfterConnect = p.setUp
	return p, nil
}

// openPostgres returns a pool that belongs to no Store.
func openPostgres(location string) (*sql.DB, error) {
	p, err := newPostgres(location, defaultSilenceLimit)
	if err != nil {
		return nil, err
	}
	return p.pool(), nil
}

// pool returns a pool that drops its older connections once one has gone silent. Trying each of
// them would cost the limit again and again.
func (p *postgres) pool() *sql.DB {
	dropSuspect := func(_ context.Context, conn *pgx.Conn) error {
		socket := socketOf(conn.PgConn())
		if !socket.suspect() {
			return nil
		}
		_ = socket.Close() // or else the driver would wait on it to free its statements
		return driver.ErrBadConn
	}
	shouldPing := func(_ context.Context, idle stdlib.ShouldPingParams) bool {
		return idle.IdleDuration > time.Second && !socketOf(idle.Conn.PgConn()).suspect()
	}
	db := stdlib.OpenDB(*p.watched, stdlib.OptionResetSession(dropSuspect), stdlib.OptionShouldPing(shouldPing))
	db.SetMaxOpenConns(7) // the writer has one of its own
	db.SetMaxIdleConns(7)
	return db
}

// setUp prepares a new connection.
func (p *postgres) setUp(ctx context.Context, conn *pgconn.PgConn) error {
	ctx, cancel := context.WithTimeout(ctx, p.plain.ConnectTimeout)
	defer cancel()
	if err := conn.Exec(ctx, safeguards+"; "+planning).Close(); err != nil {
		return fmt.Errorf("set the connection's safeguards: %w", err)
	}
	process, err := serverProcess(ctx, conn)
	if err != nil {
		return err
	}
	socketOf(conn).process.Store(process)
	return nil
}

// serverProcess asks which of the server's processes answers on a connection. The id that a
// connection is given at its start does not tell, since a pooler makes that up.
func serverProcess(ctx context.Context, conn *pgconn.PgConn) (int64, error) {
	return queryNumber(ctx, conn, `SELECT pg_backend_pid()`)
}

// queryNumber runs a query that gives one number. It prepares nothing, so any pooler can pass it on.
func queryNumber(ctx context.Context, conn *pgconn.PgConn, query string) (int64, error) {
	results, err := conn.Exec(ctx, query).ReadAll()
	if err != nil {
		return 0, err
	}
	if len(results) != 1 || len(results[0].Rows) != 1 {
		return 0, fmt.Errorf("the server did not answer %q with one row", query)
	}
	return strconv.ParseInt(string(results[0].Rows[0][0]), 10, 64)
}

// endStalledWriter ends a transaction that holds the writers' lock, and has waited 3 seconds for its client
// in the middle of a flight. The server does not count that as idle, and would wait for good.
const endStalledWriter = `SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
	WHERE usename = current_user AND datname = current_database()
	AND state = 'active' AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '3 seconds'
	AND pid IN (SELECT pid FROM pg_locks WHERE relation = to_regclass('gate') AND mode = 'RowShareLock')`

// lookIntoSilence ends a stalled writer, which may be the cause, and reports whether a server process is busy with a
// statement. One that waits for its client is not. It uses a new connection, and reports false if the server cannot be asked.
func (p *postgres) lookIntoSilence(ctx context.Context, process int64) (working bool) {
	ctx, cancel := context.WithTimeout(ctx, p.plain.ConnectTimeout)
	defer cancel()
	conn, err := pgconn.ConnectConfig(ctx, &p.plain.Config)
	if err != nil {
		return false
	}
	defer func() { _ = conn.Close(ctx) }()
	busy, err := queryNumber(ctx, conn, fmt.Sprintf(`SELECT count(*) FROM pg_stat_activity
		WHERE pid = %d AND pid <> pg_backend_pid() AND wait_event_type IS DISTINCT FROM 'Client'`, process))
	// This comes second, or a process that it lets finish would look as if it had never been at work.
	_, _ = queryNumber(ctx, conn, endStalledWriter) // after a failure, the next silence tries again
	return err == nil && busy > 0
}

// checkPoolMode returns ErrPoolMode unless each connection has a server process to itself. It
// changes no setting, since that could reach another program's session.
func (p *postgres) checkPoolMode(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*p.plain.ConnectTimeout)
	defer cancel()
	first, err := pgconn.ConnectConfig(ctx, &p.plain.Config)
	if err != nil {
		return err
	}
	defer func() { _ = first.Close(ctx) }()
	process, err := serverProcess(ctx, first)
	if err != nil {
		return err
	}
	if process == int64(first.PID()) { // there is no pooler
		return nil
	}
	second, err := pgconn.ConnectConfig(ctx, &p.plain.Config)
	if err != nil {
		return err
	}
	defer func() { _ = second.Close(ctx) }()

	// A pooler that reuses its newest idle process gives both clients the same one. A pooler that
	// takes them in turn, or has other clients, gives one client several.
	clientOf := map[int64]*pgconn.PgConn{process: first}
	for _, conn := range []*pgconn.PgConn{first, second, second, first, second, first} {
		process, err := serverProcess(ctx, conn)
		if err != nil {
			return err
		}
		client, seen := clientOf[process]
		if seen && client != conn {
			return ErrPoolMode
		}
		clientOf[process] = conn
	}
	if len(clientOf) != 2 {
		return ErrPoolMode
	}
	return nil
}
