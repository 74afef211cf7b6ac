package main

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// oldFormat is the last format that held chats and accounts as numbers.
const oldFormat = 9

// BenchmarkUpgrade times the first opening of a long history in oldFormat. Its floor is one plain
// copy of the requests table.
//
//	go test ./test/bench -run '^$' -bench Upgrade -benchtime 1x -timeout 1h
func BenchmarkUpgrade(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { timeUpgrade(b, storetest.SQLite(b)) })
	b.Run("postgres", func(b *testing.B) { timeUpgrade(b, storetest.Postgres(b)) })
}

func timeUpgrade(b *testing.B, location string) {
	seedOldFormat(b, location, *longHistory)
	diskBefore := diskUsed(b, location)
	debug.FreeOSMemory()
	check.NoError(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // forgets the peak so far

	start := time.Now()
	storetest.Open(b, location, store.Options{Existing: true}) // and stays open, so that SQLite's log is still there to measure
	upgrade := time.Since(start)
	b.ReportMetric(peakResidentMiB(b), "peak-MiB")
	b.ReportMetric(diskBefore/(1<<20), "disk-MiB-before")
	b.ReportMetric(diskUsed(b, location)/(1<<20), "disk-MiB-after")

	start = time.Now()
	storetest.Exec(b, location, `CREATE TABLE copied AS SELECT * FROM requests`)
	plainCopy := time.Since(start)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(upgrade.Seconds(), "s")
	b.ReportMetric(upgrade.Seconds()/plainCopy.Seconds(), "copies")
}

// seedOldFormat fills a new database with a history in oldFormat. Half of its requests came from a
// chat, and each of those has a card.
func seedOldFormat(tb testing.TB, location string, requests int) {
	tb.Helper()
	history, templates := newSeeded(requests), storetest.SQLite(tb)
	check.NoError(tb, storetest.Open(tb, templates, store.Options{}).Write(tb.Context(), history.writeTemplates))

	createOldTables(tb, location)
	db, err := openForSeeding(location)
	check.NoError(tb, err)
	defer func() { check.NoError(tb, db.Close()) }()
	copyRows(tb, storetest.Connect(tb, templates), db, "requests")
	copyRows(tb, storetest.Connect(tb, templates), db, "audit")
	storetest.Exec(tb, location, fmt.Sprintf(`UPDATE requests SET chat_id = -1001234567890, topic = 7 WHERE seq %% %d = 1`, 2*seedEntries))
	check.NoError(tb, history.copyTemplates(tb.Context(), db))
	_, err = db.ExecContext(tb.Context(), `INSERT INTO cards
		SELECT seq, id, chat_id, topic, false, seq, 0, false, 0, 1, 1, '', 0 FROM requests WHERE chat_id <> 0`)
	check.NoError(tb, err)
}

func createOldTables(tb testing.TB, location string) {
	tb.Helper()
	types := strings.NewReplacer("{{key}}", "INTEGER PRIMARY KEY", "{{bytes}}", "BLOB")
	if store.IsPostgres(location) {
		types = strings.NewReplacer("{{key}}", "BIGINT PRIMARY KEY", "{{bytes}}", "BYTEA")
	}
	for _, file := range check.Must(filepath.Glob("../../internal/store/migrations/*.sql"))[:oldFormat] {
		storetest.Exec(tb, location, types.Replace(string(check.Must(os.ReadFile(file)))))
	}
	storetest.Exec(tb, location, fmt.Sprintf(`CREATE TABLE assent_schema (version INTEGER NOT NULL);
		INSERT INTO assent_schema VALUES (%d)`, oldFormat))
}

// copyRows fills an old table from today's, with 0 in the columns that are gone.
func copyRows(tb testing.TB, from, to *sql.DB, table string) {
	tb.Helper()
	current, selected := check.Must(columnsOf(tb.Context(), from, table)), check.Must(columnsOf(tb.Context(), to, table))
	marks, cells := make([]string, len(selected)), make([]any, len(selected))
	for i, column := range selected {
		marks[i], cells[i] = fmt.Sprint("$", i+1), new(string) // both databases read any type from text
		if !slices.Contains(current, column) {
			selected[i] = "0"
		}
	}
	rows := check.Must(from.QueryContext(tb.Context(), "SELECT "+strings.Join(selected, ", ")+" FROM "+table))
	defer func() { check.NoError(tb, rows.Close()) }()
	tx := check.Must(to.BeginTx(tb.Context(), nil))
	for rows.Next() {
		check.NoError(tb, rows.Scan(cells...))
		_, err := tx.ExecContext(tb.Context(), "INSERT INTO "+table+" VALUES ("+strings.Join(marks, ", ")+")", cells...)
		check.NoError(tb, err)
	}
	check.NoError(tb, rows.Err())
	check.NoError(tb, tx.Commit())
}

// diskUsed is in bytes. It counts SQLite's log, and not PostgreSQL's, which max_wal_size governs.
func diskUsed(tb testing.TB, location string) (size float64) {
	tb.Helper()
	if store.IsPostgres(location) {
		row := storetest.Connect(tb, location).QueryRowContext(tb.Context(), `SELECT pg_database_size(current_database())`)
		check.NoError(tb, row.Scan(&size))
		return size
	}
	for _, file := range check.Must(filepath.Glob(location + "*")) {
		size += float64(check.Must(os.Stat(file)).Size())
	}
	return size
}

func peakResidentMiB(tb testing.TB) float64 {
	tb.Helper()
	_, peak, _ := strings.Cut(string(check.Must(os.ReadFile("/proc/self/status"))), "VmHWM:")
	var kiB float64
	_, err := fmt.Sscan(peak, &kiB)
	check.NoError(tb, err)
	return kiB / 1024
}

func TestASeededOldHistoryIsUpgradedWithItsChatsAndCards(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		seedOldFormat(t, location, 2000)
		storetest.Open(t, location, store.Options{Existing: true})
		var inChat int
		row := storetest.Connect(t, location).QueryRowContext(t.Context(), `SELECT count(*) FROM requests
			JOIN cards ON cards.request_id = requests.id AND cards.place = requests.place WHERE requests.place = 'telegram:-1001234567890:7'`)
		check.NoError(t, row.Scan(&inChat))
		check.Equal(t, inChat, 1000)
	})
}
