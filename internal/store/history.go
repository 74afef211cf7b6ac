package store

import (
	"cmp"
	"database/sql"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// RequestFilter selects a page of requests. Empty fields select everything.
type RequestFilter struct {
	Status   api.Status
	Agent    string
	Tool     string
	Decider  string
	From, To time.Time // of creation; To is excluded
	// Answered selects what a person decided, and Asked also what expired or was cancelled.
	Answered, Asked bool

	// These have no lists of their own: they only narrow what the others find.
	Initiator string
	Projects  []string
	Chat      approval.ChatRef
	Page
}

func (f RequestFilter) facet() int64 {
	switch {
	case f.Answered:
		return answeredFacet
	case f.Asked:
		return askedFacet
	}
	return facet(string(f.Status), f.Agent, f.Tool, f.Decider)
}

// conditions leaves out the page.
func (f RequestFilter) conditions() (where conditions) {
	where.equal("status", string(f.Status))
	where.equal("agent", f.Agent)
	where.equal("tool", f.Tool)
	where.equal("decided_by", f.Decider)
	where.equal("initiator", f.Initiator)
	where.oneOf("project", f.Projects)
	if f.Chat.ID != 0 {
		where.add("chat_id = ? AND topic = ?", f.Chat.ID, f.Chat.Topic)
	}
	if !f.From.IsZero() {
		where.add("created_at >= ?", micros(f.From))
	}
	if !f.To.IsZero() {
		where.add("created_at < ?", micros(f.To))
	}
	if f.Answered {
		where.add(answeredTerm)
	} else if f.Asked {
		where.add(`(` + answeredTerm + ` OR status IN ('expired', 'cancelled'))`)
	}
	return where
}

// among is the clauses that select from a few seqs, newest first.
func (f RequestFilter) among(term string, args ...any) (string, []any) {
	where := f.conditions()
	where.add(term, args...)
	return "WHERE " + strings.Join(where.terms, " AND ") + " ORDER BY seq DESC", where.args
}

// pageBytes ends a page early, so that a list of very large requests stays within memory.
const pageBytes = 8 << 20

// Requests returns one page, newest first, and the Before of the next page, or 0.
func (r Reader) Requests(filter RequestFilter) (page []*approval.Request, next int64, err error) {
	size := 0
	err = search(r, requests, filter, func(found *request) error {
		if len(page) == filter.size() || size > pageBytes {
			next = page[len(page)-1].Seq
			return errEnough
		}
		page, size = append(page, found), size+len(found.Args)
		return nil
	})
	return page, next, err
}

// Digests is Requests for those who only count. It also says whether more would follow.
func (r Reader) Digests(filter RequestFilter) (page []Digest, more bool, err error) {
	err = search(r, digests, filter, func(found *Digest) error {
		if more = len(page) == filter.size(); more {
			return errEnough
		}
		page = append(page, *found)
		return nil
	})
	return page, more, err
}

// search passes on what the filter selects, newest first, until use returns errEnough.
func search[T any](r Reader, t table[T], f RequestFilter, use func(*T) error) error {
	enough := false
	read := func(term string, args ...any) error {
		clauses, args := f.among(term, args...)
		return t.each(r, clauses, args, func(item *T) error {
			err := use(item)
			enough = errors.Is(err, errEnough)
			return err
		})
	}
	before := cmp.Or(max(f.Before, 0), math.MaxInt64)
	if f.Status == api.StatusPending {
		return read(`seq IN (SELECT seq FROM requests WHERE status = 'pending') AND seq < ?`, before)
	}
	unfiled, err := r.unfiledFrom()
	if err == nil && before > unfiled {
		err = read(`seq >= ? AND seq < ?`, unfiled, before)
	}
	if err != nil || enough {
		return err
	}
	filed, err := r.openList(f, min(before, unfiled))
	for err == nil && !enough {
		var seqs []any
		if seqs, err = filed.take(); len(seqs) == 0 {
			break
		}
		err = read("seq IN ("+marks(len(seqs))+")", seqs...)
	}
	return err
}

// seqList walks down the seqs of the filed blocks that a filter may select.
type seqList struct {
	Reader
	facet, before    int64
	lowest, highest  int64   // the blocks still to be read
	stragglers, seqs []int64 // rising
}

// openList reads the stragglers before any list, so one that is filed meanwhile is met twice, and never missed.
func (r Reader) openList(f RequestFilter, before int64) (l *seqList, err error) {
	l = &seqList{Reader: r, facet: f.facet(), before: before, highest: (before - 1) / blockSeqs}
	if !f.From.IsZero() {
		err = r.row(`SELECT block FROM history_blocks WHERE latest_until >= ? ORDER BY latest_until, block LIMIT 1`,
			[]any{micros(f.From)}, &l.lowest)
	}
	if err == nil && !f.To.IsZero() {
		var last int64
		err = r.row(`SELECT block FROM history_blocks WHERE earliest_on < ? ORDER BY earliest_on DESC, block DESC LIMIT 1`,
			[]any{micros(f.To)}, &last)
		l.highest = min(l.highest, last)
	}
	if errors.Is(err, ErrNotFound) {
		return &seqList{highest: -1}, nil
	} else if err != nil {
		return nil, err
	}
	l.stragglers, err = column[int64](r, `SELECT seq FROM history_stragglers WHERE seq < ? ORDER BY seq`, before)
	return l, err
}

// take returns the next seqs, padded to one length so that one statement serves; none at the end.
func (l *seqList) take() ([]any, error) {
	const length = 64
	for len(l.seqs) < length && (l.lowest <= l.highest || len(l.stragglers) > 0) {
		if err := l.readBlocks(); err != nil {
			return nil, err
		}
	}
	if len(l.seqs) == 0 {
		return nil, nil
	}
	rest := max(len(l.seqs)-length, 0)
	taken := slices.Repeat([]any{int64(-1)}, length)
	for i, seq := range l.seqs[rest:] {
		taken[i] = seq
	}
	l.seqs = l.seqs[:rest]
	return taken, nil
}

func (l *seqList) readBlocks() error {
	const most, wanted = 64, 128 // blocks, and seqs
	var older []int64
	blocks, floor := 0, int64(0) // every seq from floor up has been read
	err := l.rows(`SELECT block, offsets FROM history_lists WHERE facet = ? AND block >= ? AND block <= ? ORDER BY block DESC LIMIT 64`,
		[]any{l.facet, l.lowest, l.highest}, func(rows *sql.Rows) error {
			var block int64
			var offsets string
			if err := rows.Scan(&block, &offsets); err != nil {
				return err
			}
			for field := range strings.FieldsSeq(offsets) {
				offset, err := strconv.ParseInt(field, 10, 64)
				if err != nil {
					return err
				}
				if seq := block*blockSeqs + offset; seq < l.before {
					older = append(older, seq)
				}
			}
			if blocks++; blocks == most || len(older) >= wanted {
				floor = block * blockSeqs
				return errEnough
			}
			return nil
		})
	passed, _ := slices.BinarySearch(l.stragglers, floor)
	older = append(older, l.stragglers[passed:]...)
	slices.Sort(older)
	l.seqs, l.stragglers, l.highest = append(slices.Compact(older), l.seqs...), l.stragglers[:passed], floor/blockSeqs-1
	return err
}

// RequestAt finds a request by its seq.
func (r Reader) RequestAt(seq int64) (*approval.Request, error) {
	found, err := requests.one(r, `WHERE seq = ?`, seq)
	return &found, err
}

// Tallies counts how requests ended from a time on. Several tallies may share a Start.
func (r Reader) Tallies(from time.Time) ([]Tally, error) {
	for {
		before, err := r.filingMark()
		if err != nil {
			return nil, err
		}
		tallies, err := r.readTallies(from, before.unfiled)
		if err != nil {
			return nil, err
		}
		// What was filed between the reads would be counted twice.
		if after, err := r.filingMark(); err != nil || after == before {
			return tallies, err
		}
	}
}

type filingMark struct{ unfiled, stragglers int64 }

func (r Reader) filingMark() (mark filingMark, err error) {
	if mark.unfiled, err = r.unfiledFrom(); err != nil {
		return mark, err
	}
	err = r.row(`SELECT count(*) FROM history_stragglers`, nil, &mark.stragglers)
	return mark, err
}

func (r Reader) readTallies(from time.Time, unfiled int64) (tallies []Tally, err error) {
	count := func(d *Digest) error {
		if d.Status != api.StatusPending && !d.DecidedAt.Before(from) {
			if one, last := d.tally(), len(tallies)-1; last >= 0 && tallies[last].Start.Equal(one.Start) {
				tallies[last].Add(one)
			} else {
				tallies = append(tallies, one)
			}
		}
		return nil
	}
	if err := errors.Join(digests.each(r, `WHERE seq >= ?`, []any{unfiled}, count), digests.each(r, `WHERE `+straggling, nil, count)); err != nil {
		return nil, err
	}
	err = r.rows(`SELECT quarter, approved, denied, automatic, unanswered FROM history_tallies WHERE quarter >= ?`,
		[]any{micros(from)}, func(rows *sql.Rows) error {
			var t Tally
			err := rows.Scan((*storedTime)(&t.Start), &t.Approved, &t.Denied, &t.Automatic, &t.Unanswered)
			tallies = append(tallies, t)
			return err
		})
	return tallies, err
}
