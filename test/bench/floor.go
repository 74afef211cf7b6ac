package main

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"time"

	_ "modernc.org/sqlite" // the gate's own driver

	"github.com/assent/assent/test/bench/load"
)

// The floor is the least that a durable approval can cost: one call stores the request, another
// stores the decision, and each is answered once it is on disk. It has no tokens, parsing, masking,
// audit, index, log or claim.

// floorHold is how long the floor holds a wait, as the released gate does.
const floorHold = 30 * time.Second

// startFloor starts the floor, to be called by a version's caller.
func startFloor(ctx context.Context, v version, dir string) (*side, error) {
	s, err := newSide(v, dir)
	if err != nil {
		return nil, err
	}
	s.database = filepath.Join(s.dir, "floor.db")
	server, address, err := startRole(ctx, s.dir, floorRole, s.database)
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	s.nodes, s.job = []*process{server}, load.Job{Floor: true, URLs: []string{"http://" + address}}
	return s, nil
}

// floorWrite is one statement that must change one row.
type floorWrite struct {
	statement *sql.Stmt
	value     string
	row       int64
	done      chan error
}

func serveFloor(listener net.Listener, database string, ready func()) error {
	db, err := sql.Open("sqlite", database)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	db.SetMaxOpenConns(1) // so the pragmas, BEGIN and COMMIT all meet the same connection
	_, err = db.Exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
		CREATE TABLE requests (id INTEGER PRIMARY KEY, args TEXT, status TEXT)`)
	prepare := func(query string) *sql.Stmt {
		statement, failure := db.Prepare(query)
		err = errors.Join(err, failure)
		return statement
	}
	writes, mux := make(chan *floorWrite, load.Crowd), http.NewServeMux()
	mux.Handle("POST /ask", floorHandler(writes, prepare(`INSERT INTO requests (args, status) VALUES (?, 'pending')`)))
	mux.Handle("POST /decide", floorHandler(writes, prepare(`UPDATE requests SET status = 'approved' WHERE id = ? AND status = 'pending'`)))
	mux.HandleFunc("POST /wait", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(floorHold):
		case <-r.Context().Done():
		}
	})
	begin, commit := prepare(`BEGIN IMMEDIATE`), prepare(`COMMIT`)
	if err != nil {
		return err
	}
	go commitGroups(writes, begin, commit)
	ready()
	return http.Serve(listener, mux)
}

func floorHandler(writes chan<- *floorWrite, statement *sql.Stmt) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		write := &floorWrite{statement: statement, value: string(body), done: make(chan error, 1)}
		if err == nil {
			writes <- write
			err = <-write.done
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = io.WriteString(w, strconv.FormatInt(write.row, 10))
	}
}

// commitGroups gives one commit to all the writes that queued during the last. Any error ends the
// benchmark, so nothing is rolled back.
func commitGroups(writes <-chan *floorWrite, begin, commit *sql.Stmt) {
	for first := range writes {
		group := []*floorWrite{first}
		for len(writes) > 0 {
			group = append(group, <-writes)
		}
		_, err := begin.Exec()
		for _, write := range group {
			err = errors.Join(err, write.apply())
		}
		if err == nil {
			_, err = commit.Exec()
		}
		for _, write := range group {
			write.done <- err
		}
	}
}

func (w *floorWrite) apply() error {
	result, err := w.statement.Exec(w.value)
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); err != nil || changed != 1 {
		return errors.Join(err, errors.New("a write changed no row"))
	}
	w.row, err = result.LastInsertId()
	return err
}
