package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/query"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

var longHistory = flag.Int("long", 1_000_000, "how many requests the longer history of BenchmarkHistory holds")

// archive is a database with a seeded history.
type archive struct {
	seeded
	oldestID string
	visitor  *visitor
	store    *store.Store
	history  query.View
}

func newArchive(tb testing.TB, location string, requests int) *archive {
	tb.Helper()
	filled, err := seedHistory(tb.Context(), location, requests)
	check.NoError(tb, err)
	s := storetest.Open(tb, location, store.Options{})
	oldest, err := s.Read(tb.Context()).RequestAt(1)
	check.NoError(tb, err)
	a := &archive{seeded: filled, oldestID: oldest.ID, store: s, history: query.New(s, nil).For(gatetest.AnyPerson(tb, s))}
	a.visitor = newVisitor(tb, a)
	return a
}

// probe is something to time on both histories. Probes of one group share a row, which shows the slowest.
type probe struct {
	group, name string
	run         func(*archive) error
}

// BenchmarkHistory times every filter, with a common, a rare and an absent value, alone and in every
// combination, and the inbox's pages, on a short history and a long one.
// It also follows the heap through each export.
//
//	go test ./test/bench -run '^$' -bench History/sqlite -benchtime 1x -timeout 1h
func BenchmarkHistory(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { compareHistories(b, storetest.SQLite(b), storetest.SQLite(b)) })
	b.Run("postgres", func(b *testing.B) { compareHistories(b, storetest.Postgres(b), storetest.Postgres(b)) })
}

func compareHistories(b *testing.B, first, second string) {
	sizes := [2]*archive{newArchive(b, first, 10_000), newArchive(b, second, *longHistory)}
	type result struct {
		probe
		times [2]time.Duration
		ratio float64
	}
	var worst []result
	for _, p := range append(historyProbes(b.Context()), inboxProbes(b.Context())...) {
		var taken [2][]time.Duration
		for turn := range 2 * 3 {
			start := time.Now()
			if err := p.run(sizes[turn%2]); err != nil {
				b.Fatal(p.name, err)
			}
			taken[turn%2] = append(taken[turn%2], time.Since(start))
		}
		r := result{probe: p, times: [2]time.Duration{median(taken[0]), median(taken[1])}}
		r.ratio = float64(r.times[1]) / float64(r.times[0])
		if i := slices.IndexFunc(worst, func(other result) bool { return other.group == p.group }); i < 0 {
			worst = append(worst, r)
		} else if r.times[1] > worst[i].times[1] {
			worst[i] = r
		}
	}
	text := fmt.Sprintf("\n\t%d\t%d\tratio\tslowest case\n", sizes[0].requests, sizes[1].requests)
	for _, r := range worst {
		text += fmt.Sprintf("%s\t%.2f ms\t%.2f ms\t%.2f\t%s\n", r.group, r.times[0].Seconds()*1000, r.times[1].Seconds()*1000, r.ratio, r.name)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, _ = io.WriteString(table, text)
	check.NoError(b, table.Flush())
	for _, format := range []string{"JSON Lines", "CSV"} {
		small, large := exportHeap(b, sizes[0], format), exportHeap(b, sizes[1], format)
		fmt.Printf("Peak live heap of an export as %s: %.1f MB, and %.1f MB\n", format, small/1e6, large/1e6)
	}
	slowest := slices.MaxFunc(worst, func(x, y result) int { return cmp.Compare(x.times[1], y.times[1]) })
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slowest.times[1].Seconds()*1000, "slowest-ms")
}

// filterFields has each filter's common, rare and absent value.
func filterFields() [][3]string {
	return [][3]string{
		{"status=approved", "status=cancelled", "status=undeliverable"},
		{"agent=coder", "agent=rare-bot", "agent=nobody"},
		{"tool=Bash", "tool=rare_tool", "tool=nothing"},
		{"person=Ana", "person=Cy", "person=Nobody"},
		{"time=half", "time=moment", "time=never"},
	}
}

func (a *archive) filter(terms []string) store.RequestFilter {
	f := store.RequestFilter{Page: store.Page{Limit: 50}}
	fields := map[string]*string{"status": (*string)(&f.Status), "agent": &f.AgentName, "tool": &f.Tool, "person": &f.Decider}
	for _, term := range terms {
		switch name, value, _ := strings.Cut(term, "="); term {
		case "time=half":
			f.From, f.To = a.at(a.requests/4), a.at(a.requests*3/4)
		case "time=moment":
			f.From, f.To = a.at(a.requests/5-10), a.at(a.requests/5+10)
		case "time=never":
			f.To = a.at(0)
		default:
			*fields[name] = value
		}
	}
	return f
}

func historyProbes(ctx context.Context) (probes []probe) {
	add := func(group string, terms ...string) {
		probes = append(probes, probe{group, strings.Join(terms, " "), func(a *archive) error {
			_, _, err := a.history.Requests(ctx, a.filter(terms))
			return err
		}})
	}
	add("no filter")
	add("pending", "status=pending")
	add("common values that never meet", "agent=support", "tool=Bash")
	add("common values that never meet", "status=expired", "person=Ana")
	combinations := [][]string{nil}
	for _, values := range filterFields() {
		for _, earlier := range combinations {
			for _, term := range values {
				combinations = append(combinations, append(slices.Clone(earlier), term))
			}
		}
	}
	slices.SortStableFunc(combinations, func(x, y []string) int { return len(x) - len(y) })
	for _, terms := range combinations[1:] {
		group, _, _ := strings.Cut(terms[0], "=")
		if len(terms) > 1 {
			group = fmt.Sprint(len(terms), " filters")
		}
		add(group, terms...)
	}
	return append(probes, probe{group: "overview", run: func(a *archive) error {
		_, err := a.history.Overview(ctx, a.end)
		return err
	}})
}

// heapWatcher takes the live heap after each MB that is written to it.
type heapWatcher struct {
	written int
	peak    uint64
}

func (w *heapWatcher) Write(p []byte) (int, error) {
	if w.written == 0 || w.written/1e6 != (w.written+len(p))/1e6 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		w.peak = max(w.peak, memory.HeapAlloc)
	}
	w.written += len(p)
	return len(p), nil
}

func exportHeap(b *testing.B, a *archive, format string) float64 {
	export, watcher := a.history.ExportJSONL, &heapWatcher{}
	if format == "CSV" {
		export = a.history.ExportCSV
	}
	check.NoError(b, export(b.Context(), store.RequestFilter{}, watcher))
	return float64(watcher.peak)
}

func TestASeededHistoryHasCommonRareAndAbsentValues(t *testing.T) {
	a := newArchive(t, storetest.SQLite(t), 2000)
	for _, values := range filterFields() {
		var found [3]int
		for i, term := range values {
			page, _, err := a.history.Requests(t.Context(), a.filter([]string{term}))
			if found[i] = len(page); err != nil {
				t.Fatal(err)
			}
		}
		if found[0] != 50 || found[1] < 20 || found[1] > seedRare || found[2] != 0 {
			t.Errorf("%v find %v requests", values, found)
		}
	}
}
