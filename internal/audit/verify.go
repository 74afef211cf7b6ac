package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
)

// Change is the error for a record that is not as the gate wrote it. It says where and how, and may
// quote the record, so it is not yet safe to print.
type Change struct{ how string }

func (c *Change) Error() string { return c.how }

// Changed returns a *Change.
func Changed(format string, args ...any) error { return &Change{fmt.Sprintf(format, args...)} }

// ErrHeadRemoved is returned by Verify when the newest head that it was given ends in the middle of what has been removed.
var ErrHeadRemoved = errors.New("that head cannot be checked")

// clockSlack allows for a verifier whose clock is behind the gate's.
const clockSlack = time.Hour

// Expected is what a verifier knows from outside the record.
type Expected struct {
	Heads []Head // that were kept elsewhere
	// Retention is the least age at which an entry may have been removed.
	Retention time.Duration
	Now       time.Time
}

// Report describes a record in which no change was found.
type Report struct {
	Head              Head
	Entries, Requests int64
	Private           int64 // the requests whose words are withheld

	Checked   []Head // the expected heads that it agrees with, oldest first
	Unchecked []Head // older ones than those, whose entries have been removed

	Removed       int64
	NewestRemoved time.Time // zero if all were gone before the chain began
	RemovedAt     time.Time // when the last removal was recorded

	SealedUpTo int64 // the last entry from before there was a chain, or 0
	SealedAt   time.Time
}

// Verify reads a record once, and returns a *Change for the first break in the chain, or else for the
// first request that was changed. Its memory grows only with the number of requests that were
// under way at one time.
func Verify(record Source, expected Expected) (Report, error) {
	v := verifier{expected: expected, open: map[int64]*openRequest{}}
	v.heads = slices.SortedFunc(slices.Values(expected.Heads), func(a, b Head) int { return cmp.Compare(a.ID, b.ID) })
	if err := v.compareHeads(); err != nil { // that of an empty audit
		return Report{}, err
	}
	if err := record(v.add); err != nil {
		return Report{}, err
	}
	if err := v.finish(); err != nil {
		return Report{}, err
	}
	return v.report, nil
}

type verifier struct {
	expected Expected
	heads    []Head // those still to come
	report   Report

	chain    Chain
	open     map[int64]*openRequest // by seq, from a request's line to its last entry
	afterGap bool                   // the chain's newest span is a removed one
	ended    bool

	// ofRequest is the first change to a request. It waits for the end, since a missing entry makes its
	// request look edited too, and is then the better thing to report.
	ofRequest error

	gaps        gaps
	unaccounted *Span // the newest gap, until an entry accounts for all of them
	lostIn      Span  // where the latest of the unchecked heads ends
}

type openRequest struct {
	id        Text
	lastEntry int64
	row       State // as it stands
	recorded  State // by its latest entry so far
}

func (v *verifier) add(line Line) error {
	switch {
	case v.ended:
		return Changed("there is more after the head in the last line")
	case line.Request != nil:
		if v.ofRequest == nil {
			v.ofRequest = v.addRequest(line.Request)
		}
		return nil
	case line.Entry != nil:
		return v.addEntry(line.Entry)
	case line.Removed != nil:
		return v.addRemoved(*line.Removed)
	case line.Head != nil:
		return v.addEnd(*line.Head)
	}
	return Changed("a second export begins after entry %d", v.chain.Head().ID)
}

func (v *verifier) addEntry(e *Entry) error {
	if err := v.checkPlace(e.ID); err != nil {
		return err
	}
	hash := v.chain.Add(e.Span())
	switch {
	case hash.Equal(e.Hash):
	case len(e.Hash) == 0:
		return Changed("%s has no hash: that was erased, or the gate did not write the entry", describe(e))
	case v.afterGap:
		return Changed("%s does not match its hash: it was edited, or so was the note of the entries removed before it", describe(e))
	default:
		return Changed("%s does not match its hash: it was edited, or put in another's place", describe(e))
	}
	v.afterGap = false
	v.report.Entries++
	if len(e.Gaps) > 0 && e.Gaps.Equal(v.gaps.digest()) {
		v.unaccounted, v.report.RemovedAt = nil, timeOf(e.At)
	}
	if e.Event == approval.EventSealed {
		v.report.SealedUpTo, v.report.SealedAt = e.ID-1, timeOf(e.At)
	}
	if err := v.compareHeads(); err != nil {
		return err
	}
	if v.ofRequest == nil {
		v.ofRequest = v.followRequest(e)
	}
	return nil
}

func (v *verifier) checkPlace(id int64) error {
	next := v.chain.NextID()
	switch {
	case id < next:
		return Changed("entry %d is repeated or out of order: entry %d should come there", id, next)
	case id > next:
		return Changed("%s missing or out of order: entry %d comes next, and retention left no note of a removal", entriesAre(next, id-1), id)
	}
	return nil
}

func (v *verifier) addRequest(r *Request) error {
	id := r.Shown.Get("id")
	if v.open[r.Seq] != nil {
		return Changed("request %s is there twice", id)
	}
	v.open[r.Seq] = &openRequest{id: id, lastEntry: r.LastEntry, row: r.State()}
	v.report.Requests++
	if r.Shown.Get(Withheld) != "" {
		v.report.Private++
	}
	return nil
}

// followRequest checks that an entry takes its request up where the last one left it, and that the
// row is as the last of them says.
func (v *verifier) followRequest(e *Entry) error {
	if !e.IsSet() { // it is about no request, or was sealed before its request's last entry
		return nil
	}
	r := v.open[e.RequestSeq]
	if r == nil {
		return Changed("request %s was deleted from the history, although %s records it", e.RequestID, describe(e))
	}
	if !e.Found.Equal(r.recorded.Sum()) {
		return Changed("request %s was edited behind the gate's back before %s, which found it changed", e.RequestID, describe(e))
	}
	// An entry that is forged after a head was taken must not be able to rewrite what that head covers.
	sameDecision := e.Settled && e.Shown.Equal(r.recorded.Shown) && e.Decided.Equal(r.recorded.Decided)
	if r.recorded.Settled && !sameDecision {
		return Changed("%s changes the call or the decision of request %s, which was settled already", describe(e), e.RequestID)
	}
	r.recorded = e.State
	if e.ID != r.lastEntry {
		return nil
	}
	delete(v.open, e.RequestSeq)
	switch {
	case !r.row.Shown.Equal(e.Shown):
		return Changed("request %s was edited: its call is not the one that %s records as shown", e.RequestID, describe(e))
	case !r.row.Decided.Equal(e.Decided):
		return Changed("request %s was edited: its decision is not the one that %s records", e.RequestID, describe(e))
	case !r.row.Ended.Equal(e.Ended):
		return Changed("request %s was edited: its outcome is not the one that %s records", e.RequestID, describe(e))
	}
	return nil
}

func (v *verifier) addRemoved(s Span) error {
	if err := v.checkPlace(s.First); err != nil {
		return err
	}
	if !s.isNode() {
		return Changed("the note that entries %d to %d were removed is not one that the gate can have written", s.First, s.Last)
	}
	for len(v.heads) > 0 && v.heads[0].ID < s.Last {
		v.report.Unchecked, v.heads, v.lostIn = append(v.report.Unchecked, v.heads[0]), v.heads[1:], s
	}
	v.chain.Add(s)
	v.gaps.add(s)
	v.afterGap, v.unaccounted = true, &s
	v.report.Removed += s.Size()
	if timeOf(s.Latest).After(v.report.NewestRemoved) {
		v.report.NewestRemoved = timeOf(s.Latest)
	}
	return v.compareHeads()
}

// compareHeads checks the expected heads that end where the chain now does.
func (v *verifier) compareHeads() error {
	reached := v.chain.Head()
	for len(v.heads) > 0 && v.heads[0].ID == reached.ID {
		if v.heads[0] != reached {
			return Changed("the audit up to entry %d is not the one that your head stands for: the chain was rewritten, "+
				"unless the head is mistyped, another gate's, or newer than a backup that was restored", reached.ID)
		}
		v.report.Checked, v.heads = append(v.report.Checked, reached), v.heads[1:]
	}
	return nil
}

func (v *verifier) addEnd(stated Head) error {
	reached := v.chain.Head()
	switch {
	case stated.ID > reached.ID:
		return Changed("%s missing: the tail was cut", entriesAre(reached.ID+1, stated.ID))
	case stated.ID < reached.ID:
		return Changed("%s beyond the end that the gate noted: the tail was added to, or that note was changed", entriesAre(stated.ID+1, reached.ID))
	case stated != reached:
		return Changed("the chain up to entry %d is not the one that the gate noted: one of them was rewritten", reached.ID)
	}
	v.ended, v.report.Head = true, reached
	return nil
}

func (v *verifier) finish() error {
	last := v.chain.Head().ID
	switch {
	case !v.ended:
		return Changed("the file ends after entry %d, without its last line: it was cut short, or its copy did not finish", last)
	case v.unaccounted != nil:
		return Changed("entries were removed as if by retention, but no `pruned` entry accounts for them all; the last gap ends at entry %d",
			v.unaccounted.Last)
	case len(v.heads) > 0:
		return Changed("your head is of entry %d, and the audit ends at entry %d: the tail was cut, "+
			"unless the head is newer than this export, or than a backup that was restored", v.heads[len(v.heads)-1].ID, last)
	case v.ofRequest != nil:
		return v.ofRequest
	case len(v.open) > 0:
		first := slices.Min(slices.Collect(maps.Keys(v.open)))
		return Changed("request %s is in the history, but no entry records it as it stands: it was invented", v.open[first].id)
	}
	if err := v.checkAgeOfRemoved(); err != nil {
		return err
	}
	return v.checkNewestHeadCounted()
}

// checkAgeOfRemoved goes by the verifier's clock too, since whoever forges a removal chooses its date.
func (v *verifier) checkAgeOfRemoved() error {
	newest := v.report.NewestRemoved
	if newest.IsZero() {
		return nil
	}
	const tooSoon = "an entry of %s was removed as if by retention, but sooner than the retention allows"
	switch {
	case v.report.RemovedAt.Sub(newest) < v.expected.Retention:
		return Changed(tooSoon, Stamp(newest))
	case v.expected.Now.Add(clockSlack).Sub(newest) < v.expected.Retention:
		return Changed(tooSoon+", unless this machine's clock is behind: it says %s", Stamp(newest), Stamp(v.expected.Now))
	}
	return nil
}

// checkNewestHeadCounted lets older heads go unchecked only where a newer one covers their entries too.
func (v *verifier) checkNewestHeadCounted() error {
	checked, unchecked := v.report.Checked, v.report.Unchecked
	if len(unchecked) == 0 {
		return nil
	}
	lost := unchecked[len(unchecked)-1]
	if len(checked) > 0 && checked[len(checked)-1].ID > lost.ID {
		return nil
	}
	return fmt.Errorf("%w: the audit says that retention has removed its entry, %d, with others up to %s. Use a newer head. "+
		"If this one is younger than your retention, the audit was changed", ErrHeadRemoved, lost.ID, Stamp(timeOf(v.lostIn.Latest)))
}

func describe(e *Entry) string {
	return fmt.Sprintf("entry %d (%s, %s)", e.ID, e.Event, Stamp(timeOf(e.At)))
}

func entriesAre(first, last int64) string {
	if first == last {
		return fmt.Sprintf("entry %d is", first)
	}
	return fmt.Sprintf("entries %d to %d are", first, last)
}

// timeOf reads a stored time, which is 0 for none.
func timeOf(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

// Stamp words a time the same wherever a record is verified.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }
