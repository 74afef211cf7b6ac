package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the gate's own driver
)

// The floor is the least that a durable approval can cost: one call stores the request, another
// stores the decision, and each is answered once it is on disk. It has no tokens, parsing, masking,
// audit, index, log or claim.

func startFloor(_ context.Context, s settings) (*side, error) {
	p, err := startProcess(floorRole, s)
	if err != nil {
		return nil, err
	}
	caller := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: crowd}}
	url := p.url
	wait := func(ctx context.Context, waiting func()) error {
		_, err := post(ctx, caller, url+"/ask", sampleArgs)
		for waiting(); err == nil; {
			_, err = post(ctx, caller, url+"/wait", "")
		}
		return err
	}
	return &side{stop: p.stop, pids: []int{p.pid}, wait: wait, trip: func(ctx context.Context) (time.Duration, error) {
		start := time.Now()
		id, err := post(ctx, caller, url+"/ask", sampleArgs)
		if err == nil {
			_, err = post(ctx, caller, url+"/decide", id)
		}
		return time.Since(start), err
	}}, nil
}

func post(ctx context.Context, caller *http.Client, url, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := caller.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the floor failed: %s", reply)
	}
	return string(reply), err
}

// floorWrite is one statement that must change one row.
type floorWrite struct {
	statement *sql.Stmt
	value     string
	row       int64
	done      chan error
}

func serveFloor(ctx context.Context, s settings, ready func(url string)) error {
	db, err := sql.Open("sqlite", filepath.Join(s.dir, "floor.db"))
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
	writes, mux := make(chan *floorWrite, crowd), http.NewServeMux()
	mux.Handle("POST /ask", floorHandler(writes, prepare(`INSERT INTO requests (args, status) VALUES (?, 'pending')`)))
	mux.Handle("POST /decide", floorHandler(writes, prepare(`UPDATE requests SET status = 'approved' WHERE id = ? AND status = 'pending'`)))
	mux.HandleFunc("POST /wait", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(pollPeriod):
		case <-r.Context().Done():
		}
	})
	begin, commit := prepare(`BEGIN IMMEDIATE`), prepare(`COMMIT`)
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(err, listenErr); err != nil {
		return err
	}
	go commitGroups(writes, begin, commit)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	ready("http://" + listener.Addr().String())
	if err := http.Serve(listener, mux); ctx.Err() == nil {
		return err
	}
	return nil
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
