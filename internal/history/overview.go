package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

const (
	overviewDays = 14
	sampleSize   = store.MaxPageSize
	topCalls     = 8
)

// Overview sums up the last two weeks.
type Overview struct {
	// Days has every day, oldest first and today last, and counts every request that ended in it.
	Days []Day

	// The rest covers only the Sample newest requests of those days that asked a person and have
	// ended, which were made from Since on. Partial says that older ones were left out.
	Sample  int
	Since   time.Time
	Partial bool
	// Answered is how many of the sample a person decided. Half took no longer than Median, and
	// nine in ten no longer than P90.
	Answered    int
	Median, P90 time.Duration
	// Frequent has the calls that asked most often, the most frequent first.
	Frequent []Call
}

// Day counts endings from the midnight at Start: Approved and Denied by people, Automatic, and Unanswered.
type Day struct{ store.Tally }

// Total is how many requests ended in the day.
func (d Day) Total() int { return d.Approved + d.Denied + d.Automatic + d.Unanswered }

// Call counts the requests that one grant would cover: for a shell, one command in one directory.
type Call struct {
	Agent, Tool string
	Count       int
	Latest      *approval.Request
}

// Overview counts days in the time zone of now. Its work does not grow with the history.
func (h *History) Overview(ctx context.Context, now time.Time) (o Overview, err error) {
	read := h.store.Read(ctx)
	if o.Days, err = countDays(read, now); err != nil {
		return o, err
	}
	sample, partial, err := read.Digests(store.RequestFilter{Asked: true, From: o.Days[0].Start, Page: store.Page{Limit: sampleSize}})
	if err != nil {
		return o, err
	}
	if o.Sample, o.Partial, o.Since = len(sample), partial, o.Days[0].Start; partial {
		o.Since = sample[len(sample)-1].CreatedAt
	}
	var waits []time.Duration
	for _, d := range sample {
		if d.Answered() {
			waits = append(waits, max(d.DecidedAt.Sub(d.CreatedAt), 0))
		}
	}
	if o.Answered = len(waits); o.Answered > 0 {
		slices.Sort(waits)
		o.Median, o.P90 = waits[(o.Answered-1)/2], waits[(o.Answered*9-1)/10]
	}
	o.Frequent, err = frequentCalls(read, sample)
	return o, err
}

func countDays(read store.Reader, now time.Time) ([]Day, error) {
	days := make([]Day, overviewDays+1) // with tomorrow, which ends today
	for i := range days {
		days[i].Start = time.Date(now.Year(), now.Month(), now.Day()+i+1-overviewDays, 0, 0, 0, 0, now.Location())
	}
	tallies, err := read.Tallies(days[0].Start)
	for _, t := range tallies {
		if following := slices.IndexFunc(days, func(d Day) bool { return d.Start.After(t.Start) }); following > 0 {
			days[following-1].Add(t)
		}
	}
	return days[:overviewDays], err
}

func frequentCalls(read store.Reader, sample []store.Digest) ([]Call, error) {
	type kind struct{ agent, tool, scope string }
	kindOf := func(d store.Digest) kind { return kind{d.Agent, d.Tool, d.ScopeKey} }
	counts := map[kind]int{}
	var latest []store.Digest
	for _, d := range sample {
		if counts[kindOf(d)]++; counts[kindOf(d)] == 1 {
			latest = append(latest, d)
		}
	}
	slices.SortStableFunc(latest, func(a, b store.Digest) int { return cmp.Compare(counts[kindOf(b)], counts[kindOf(a)]) })
	var calls []Call
	for _, d := range latest[:min(len(latest), topCalls)] {
		r, err := read.RequestAt(d.Seq)
		if err != nil {
			return nil, err
		}
		calls = append(calls, Call{Agent: d.Agent, Tool: d.Tool, Count: counts[kindOf(d)], Latest: r})
	}
	return calls, nil
}
