package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

const (
	overviewDays = 14
	sampleSize   = store.MaxPageSize
	topGroups    = 8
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
	// Frequent has the groups that asked most often, the most frequent first.
	Frequent []Group
}

// Day counts endings from the midnight at Start: Approved and Denied by people, Automatic, and Unanswered.
type Day struct{ store.Tally }

// Total is how many requests ended in the day.
func (d Day) Total() int { return d.Approved + d.Denied + d.Automatic + d.Unanswered }

// Group counts requests that asked for the same reason, and that one grant would cover if any could:
// for a shell, one command in one directory, and for many other tools, every call.
type Group struct {
	Count, Approved int
	Different       int // how many different calls it holds
	Latest          *approval.Request
}

// Overview counts days in the time zone of now.
func (v View) Overview(ctx context.Context, now time.Time) (o Overview, err error) {
	who, err := v.personViewer(ctx)
	if err != nil {
		return o, err
	}
	read := v.store.Read(ctx)
	o.Days, err = countDays(read, now, who.Projects)
	if err != nil {
		return o, err
	}
	sample, partial, err := read.Digests(store.RequestFilter{
		Asked: true, Projects: who.Projects, From: o.Days[0].Start, Page: store.Page{Limit: sampleSize},
	})
	if err != nil {
		return o, err
	}
	o.Sample, o.Partial, o.Since = len(sample), partial, o.Days[0].Start
	if partial {
		o.Since = sample[len(sample)-1].CreatedAt
	}
	var waits []time.Duration
	for _, d := range sample {
		if d.Answered() {
			waits = append(waits, max(d.DecidedAt.Sub(d.CreatedAt), 0))
		}
	}
	o.Answered = len(waits)
	if o.Answered > 0 {
		slices.Sort(waits)
		o.Median, o.P90 = waits[(o.Answered-1)/2], waits[(o.Answered*9-1)/10]
	}
	o.Frequent, err = frequentGroups(read, sample)
	return o, err
}

func countDays(read store.Reader, now time.Time, projects []string) ([]Day, error) {
	midnight := func(day int) time.Time {
		return time.Date(now.Year(), now.Month(), now.Day()+day+1-overviewDays, 0, 0, 0, 0, now.Location())
	}
	days := make([]Day, overviewDays)
	for i := range days {
		tally, err := read.Tally(midnight(i), midnight(i+1), projects...)
		if err != nil {
			return nil, fmt.Errorf("count a day's endings: %w", err)
		}
		days[i] = Day{tally}
	}
	return days, nil
}

// groupKey is what the requests of a Group share, so that advice on one holds for all.
type groupKey struct {
	kind                 api.Kind
	agent, tool, project string
	scope                approval.Scope
	requirements, notes  string
	atPrompt             bool
}

func groupKeyOf(d store.Digest) groupKey {
	return groupKey{d.Kind, d.Agent, d.Tool, d.Project, d.Scope, d.Requirements, d.Notes, d.HookStage == api.HookPrompt}
}

// frequentGroups takes a sample with the newest first.
func frequentGroups(read store.Reader, sample []store.Digest) ([]Group, error) {
	members := map[groupKey][]store.Digest{}
	var keys []groupKey
	for _, d := range sample {
		key := groupKeyOf(d)
		if members[key] == nil {
			keys = append(keys, key)
		}
		members[key] = append(members[key], d)
	}
	slices.SortStableFunc(keys, func(a, b groupKey) int { return cmp.Compare(len(members[b]), len(members[a])) })
	var groups []Group
	for _, key := range keys[:min(len(keys), topGroups)] {
		latest, err := read.RequestAt(members[key][0].Seq)
		if err != nil {
			return nil, err
		}
		groups = append(groups, groupOf(members[key], latest))
	}
	return groups, nil
}

func groupOf(members []store.Digest, latest *approval.Request) Group {
	group := Group{Count: len(members), Latest: latest}
	calls := map[string]bool{}
	for _, d := range members {
		calls[d.Fingerprint] = true
		if d.Status == api.StatusApproved {
			group.Approved++
		}
	}
	group.Different = len(calls)
	if latest.Scope.Kind == approval.ScopeCommand { // its calls differ only in what changes nothing
		group.Different = 1
	}
	return group
}
