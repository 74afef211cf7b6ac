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
	Agent    string    // exactly, since it limits what a token sees
	From, To time.Time // of creation; To is excluded
	// Answered selects what a person decided, and Asked also what expired or was cancelled.
	Answered, Asked bool

	// These match a whole name, in any letter case. They and Words are for Requests only.
	AgentName, Tool, Project string
	Decider                  string // who decided, or one of a quorum that approved

	// These have no lists of their own: they only narrow what the others find.
	Initiator string
	Projects  []string
	Chat      approval.Place
	// Words must each occur, in any letter case, in the tool's name, the masked arguments, the
	// directory or the summary. White space separates them, and no other character is special.
	Words string
	Page
}

func (f RequestFilter) facet() int64 {
	switch {
	case f.Answered:
		return answeredFacet
	case f.Asked:
		return askedFacet
	}
	return facet(string(f.Status), fold(cmp.Or(f.Agent, f.AgentName)), fold(f.Tool), fold(f.Project), fold(f.Decider))
}

// conditions leaves out the page, and what a sieve checks.
func (f RequestFilter) conditions() (where conditions) {
	where.equal("status", string(f.Status))
	where.equal("agent", f.Agent)
	where.equal("initiator", f.Initiator)
	where.oneOf("project", f.Projects)
	if !f.Chat.IsZero() {
		where.add("place = ?", f.Chat.String())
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

// Requests returns one page, newest first, and the Before of the next page, or 0. A search for
// names or words stops once it has passed over sieveBytes, so its page may be short, or even empty,
// although older requests match. Only a next of 0 says that there are no more.
func (r Reader) Requests(filter RequestFilter) (page []*approval.Request, next int64, err error) {
	size, full := 0, false
	keep := func(found *request) error {
		full = len(page) == filter.size() || size > pageBytes
		if full {
			return errEnough
		}
		page = append(page, found)
		size += len(found.Args)
		return nil
	}
	if sieve := sieveOf(filter); sieve.passesAll() {
		err = search(r, requests, filter, keep)
	} else {
		next, err = r.sift(filter, sieve, keep)
	}
	if full {
		next = page[len(page)-1].Seq
	}
	return page, next, err
}

// Digests is Requests for those who only count. It also says whether more would follow.
func (r Reader) Digests(filter RequestFilter) (page []Digest, more bool, err error) {
	err = search(r, digests, filter, func(found *Digest) error {
		more = len(page) == filter.size()
		if more {
			return errEnough
		}
		page = append(page, *found)
		return nil
	})
	return page, more, err
}

// batchReader reads the few requests that a term of SQL selects. It returns errEnough to be given no more.
type batchReader func(term string, args ...any) error

// readBatch returns a batchReader that passes on what meets the filter's conditions, newest first.
func readBatch[T any](r Reader, t table[T], f RequestFilter, use func(*T) error) batchReader {
	return func(term string, args ...any) error {
		var lastAnswer error // each keeps errEnough to itself
		clauses, args := f.among(term, args...)
		err := t.each(r, clauses, args, func(item *T) error {
			lastAnswer = use(item)
			return lastAnswer
		})
		return cmp.Or(err, lastAnswer)
	}
}

// search passes on what meets the filter's conditions, newest first, until use returns errEnough.
func search[T any](r Reader, t table[T], f RequestFilter, use func(*T) error) error {
	err := r.eachBatch(f, readBatch(r, t, f, use))
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// eachBatch goes through the requests that the filter may select, newest first. No statement
// covers more than a block, or the pending requests.
func (r Reader) eachBatch(f RequestFilter, read batchReader) error {
	before := cmp.Or(max(f.Before, 0), math.MaxInt64)
	if f.Status == api.StatusPending {
		return read(`seq IN (SELECT seq FROM requests WHERE status = 'pending') AND seq < ?`, before)
	}
	unfiled, err := r.unfiledFrom()
	if err != nil {
		return err
	}
	if err := r.eachBlock(unfiled, before, read); err != nil {
		return err
	}
	filed, err := r.openList(f, min(before, unfiled))
	if err != nil {
		return err
	}
	for {
		seqs, err := filed.take()
		if err != nil {
			return err
		}
		if len(seqs) == 0 {
			return nil
		}
		if err := readSeqs(seqs, read); err != nil {
			return err
		}
	}
}

// eachBlock goes down through the requests from one seq up to another, without the index.
func (r Reader) eachBlock(from, before int64, read batchReader) error {
	for before > from {
		var newest int64
		if err := r.row(`SELECT coalesce(max(seq), 0) FROM requests WHERE seq < ?`, []any{before}, &newest); err != nil {
			return err
		}
		if newest == 0 || newest < from {
			return nil
		}
		before = max(newest+1-blockSeqs, from)
		if err := read(`seq >= ? AND seq <= ?`, before, newest); err != nil {
			return err
		}
	}
	return nil
}

// batchSeqs is how many seqs a statement names.
const batchSeqs = 64

// readSeqs reads up to batchSeqs requests. It pads the list, so that one statement serves.
func readSeqs(seqs []int64, read batchReader) error {
	padded := slices.Repeat([]any{int64(-1)}, batchSeqs)
	for i, seq := range seqs {
		padded[i] = seq
	}
	return read("seq IN ("+marks(batchSeqs)+")", padded...)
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

// take returns the next batch of seqs; none at the end.
func (l *seqList) take() ([]int64, error) {
	for len(l.seqs) < batchSeqs && (l.lowest <= l.highest || len(l.stragglers) > 0) {
		if err := l.readBlocks(); err != nil {
			return nil, err
		}
	}
	rest := max(len(l.seqs)-batchSeqs, 0)
	taken := l.seqs[rest:]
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
