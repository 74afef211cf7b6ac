package main

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/bench/load"
	"github.com/assent/assent/test/check"
)

var longAudit = flag.Int("entries", 1_000_000, "how many entries the longer audit of BenchmarkVerify holds")

// BenchmarkVerify compares the peak heap of verifying a long audit with that of a short one. The floor
// for its time is reading the same record without checking it.
//
//	go test ./test/bench -run '^$' -bench Verify -benchtime 1x -timeout 1h
func BenchmarkVerify(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { measureVerify(b, storetest.SQLite(b)) })
	b.Run("postgres", func(b *testing.B) { measureVerify(b, storetest.Postgres(b)) })
}

func measureVerify(b *testing.B, location string) {
	const short, perWrite = 10_000, 500
	s, history, written := storetest.Open(b, location, store.Options{}), newSeeded(*longAudit), 0
	record := s.AuditRecord(b.Context())
	growTo := func(entries int) {
		for ; written < entries; written += perWrite * seedEntries {
			check.NoError(b, s.Write(b.Context(), func(tx *store.Tx) error { return history.writeRequests(tx, perWrite) }))
		}
		if s.Shared() {
			storetest.Exec(b, location, `ANALYZE`) // as the server would have by now
		}
	}
	growTo(short)
	shortPeak, _ := verifyWatchingHeap(b, record, written)
	growTo(*longAudit)
	longPeak, took := verifyWatchingHeap(b, record, written)

	start := time.Now()
	check.NoError(b, record(func(audit.Line) error { return nil }))
	b.ReportMetric(took.Seconds()/time.Since(start).Seconds(), "reads")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took.Seconds(), "s")
	b.ReportMetric(shortPeak/(1<<20), "short-MiB")
	b.ReportMetric(longPeak/(1<<20), "long-MiB")
	b.ReportMetric(longPeak/shortPeak, "long/short")

	file := check.Must(os.Create(filepath.Join(b.TempDir(), "audit.jsonl")))
	defer func() { check.NoError(b, file.Close()) }()
	check.NoError(b, audit.Export(file, record))
	check.Must(file.Seek(0, 0))
	filePeak, fileTook := verifyWatchingHeap(b, audit.File(file), written)
	b.ReportMetric(filePeak/(1<<20), "file-MiB")
	b.ReportMetric(fileTook.Seconds(), "file-s")
}

// verifyWatchingHeap returns the most bytes that the heap held, garbage included.
func verifyWatchingHeap(b *testing.B, record audit.Source, entries int) (peak float64, took time.Duration) {
	runtime.GC()
	heap, lines := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, 0
	start := time.Now()
	report, err := audit.Verify(func(use func(audit.Line) error) error {
		return record(func(line audit.Line) error {
			lines++
			if lines%100 == 0 {
				metrics.Read(heap)
				peak = max(peak, float64(heap[0].Value.Uint64()))
			}
			return use(line)
		})
	}, audit.Expected{})
	check.NoError(b, err)
	check.Equal(b, report.Entries, int64(entries))
	return peak, time.Since(start)
}

// withoutChain takes the chain out of a copy of the source, by file and by the text that it replaces.
// Entries are then numbered from the highest id, and every digest is empty.
var withoutChain = map[string]map[string]string{
	"internal/store/chain.go": {
		"chain, err := audit.LoadChain(tx.end.stored)": "last, err := tx.LastEntryID(); chain := new(audit.Chain); chain.Add(audit.Span{Last: last})",
		"if tx.end.chain == nil {":                     "if true {",
		"chain.Add(l.Span())":                          "chain.Add(audit.Span{Last: l.ID})",
	},
	"internal/audit/tree.go": {
		"c.spans = push(c.spans, next)": "c.spans, c.heads = []Span{next}, []Digest{make(Digest, sha256.Size)}; if true { return nil }",
	},
	"internal/store/covered.go": {
		"func newCovered() *covered {": "func newCovered() *covered { if true { return new(covered) }",
		"for i, f := range fields {":   "for i, f := range fields[:0] {",
		"if !c.state.IsSet() {":        "if false {",
	},
	"internal/store/requests.go": {"return rows.Scan(row.targetsAmongAll()...)": "return nil"},
}

// overlayWithoutChain returns the edited copy of each file, by the original's path.
func overlayWithoutChain(tb testing.TB) map[string]string {
	dir, replaced := tb.TempDir(), map[string]string{}
	for name, edits := range withoutChain {
		original := check.Must(filepath.Abs(filepath.Join("../..", name)))
		text := string(check.Must(os.ReadFile(original)))
		for old, with := range edits {
			if strings.Count(text, old) != 1 {
				tb.Fatalf("%s does not have %q exactly once", name, old)
			}
			text = strings.Replace(text, old, with, 1)
		}
		replaced[original] = filepath.Join(dir, filepath.Base(name))
		check.NoError(tb, os.WriteFile(replaced[original], []byte(text), 0o600))
	}
	return replaced
}

func TestTheEditsThatTakeTheChainOutStillApply(t *testing.T) { overlayWithoutChain(t) }

// BenchmarkChain compares round trips through the gate with those through a build that has no chain.
// A second gate with the chain shows how much two equal ones differ. The three take turns.
//
//	go test ./test/bench -run '^$' -bench Chain -benchtime 3000x -timeout 1h
func BenchmarkChain(b *testing.B) {
	root := check.Must(sourceRoot(b.Context()))
	chained := check.Must(build(b.Context(), root, b.TempDir(), nil))
	unchained := check.Must(build(b.Context(), root, b.TempDir(), overlayWithoutChain(b)))
	b.Run("sqlite", func(b *testing.B) { compareTrips(b, layout{}, chained, unchained) })
	b.Run("postgres", func(b *testing.B) { compareTrips(b, layout{postgres: true}, chained, unchained) })
}

func compareTrips(b *testing.B, l layout, chained, unchained version) {
	var (
		sides   []*side
		runners []*load.Runner
	)
	for _, v := range []version{chained, unchained, chained} {
		gate := check.Must(startGate(b.Context(), v, l, b.TempDir()))
		defer func() { check.NoError(b, gate.stop()) }()
		sides = append(sides, gate)
		runners = append(runners, check.Must(load.NewRunner(gate.aim(load.Job{Work: load.Trip}))))
	}
	waits, round := make([][]float64, len(sides)), 0
	for b.Loop() {
		round++
		for turn := range sides {
			i := (round + turn) % len(sides)
			waits[i] = append(waits[i], milliseconds(check.Must(runners[i].Once(b.Context()))))
		}
	}
	with, without, withAgain := median(waits[0]), median(waits[1]), median(waits[2])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(without, "ms-without")
	b.ReportMetric((with+withAgain)/2/without, "with/without")
	b.ReportMetric(with/withAgain, "with/with")
	// The gates' own processor time, which a busy machine does not water down as it does the waits.
	busy := func(i int) float64 { return check.Must(busyTime(sides[i].nodes...)).Seconds() }
	b.ReportMetric((busy(0)+busy(2))/2/busy(1), "cpu-with/without")
}
