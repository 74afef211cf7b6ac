package store

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// RequestFilter selects a page of requests. Empty fields select everything.
type RequestFilter struct {
	Status   api.Status
	Agent    string    // exactly, since it limits what a token sees
	From, To time.Time // of creation; To is excluded
	// Answered selects what a person decided, and Asked the calls among those, or that expired or were cancelled.
	Answered, Asked bool

	// These match a whole name, in any letter case.
	AgentName, Tool, Project string
	Decider                  string // who decided, or one of a quorum that approved; for Requests only

	// Reader is the person who asks. It leaves out what is private to another, so that not even the
	// length of a page tells of it.
	Reader    string
	IDPrefix  string
	Initiator string
	Projects  []string
	Chat      approval.Place
	// Words must each occur, in any letter case, in the tool's name, the masked arguments, the
	// directory or the summary. White space separates them, and no other character is special.
	// It is for Requests only.
	Words string
	// MakeRoom, if set, is told how large the page is about to grow, in bytes. If it refuses, the page
	// ends early, or fails if it would be empty. It is for Requests only.
	MakeRoom func(size int) error
	Page
}

// otherVotersTerm selects the requests with a vote that may not be their decider's.
const otherVotersTerm = `votes <> '[]' AND (votes LIKE '%},{%' OR votes NOT LIKE '%"' || decided_by || '"%')`

// conditionsOf turns a filter into SQL. It leaves out the page, and what only a sieve can tell.
func (r Reader) conditionsOf(f RequestFilter) (conditions, error) {
	where := f.exactConditions()
	if f.Status != api.StatusPending { // an agent's pending requests have an index of their own
		f.AgentName = cmp.Or(f.AgentName, f.Agent)
	}
	for _, name := range []struct{ column, wanted, alternative string }{
		{"agent", f.AgentName, ""},
		{"tool", f.Tool, ""},
		{"project", f.Project, ""},
		{"decided_by", f.Decider, " OR " + otherVotersTerm},
	} {
		if name.wanted == "" {
			continue
		}
		spellings, err := r.spellings(name.column, name.wanted)
		if err != nil {
			return where, fmt.Errorf("list the spellings of %s: %w", name.column, err)
		}
		term := "1 = 0"
		if len(spellings) > 0 {
			term = "lower(" + name.column + ") IN (" + marks(len(spellings)) + ")"
		}
		where.add("("+term+name.alternative+")", spellings...)
	}
	return where, nil
}

// spellings lists the values in a column's index that are the same name as the wanted one. The
// databases disagree on letter case beyond ASCII, so the comparison is made here. The query takes
// one step through the index for each different value.
func (r Reader) spellings(name, wanted string) (same []any, err error) {
	stored, err := column[string](r, fmt.Sprintf(`WITH RECURSIVE names (name) AS (
		SELECT CAST('' AS TEXT) UNION ALL
		SELECT (SELECT lower(%[1]s) FROM requests WHERE lower(%[1]s) > name ORDER BY lower(%[1]s) LIMIT 1) FROM names WHERE name IS NOT NULL
		) SELECT name FROM names WHERE name <> ''`, name))
	for _, spelling := range stored {
		if fold(spelling) == fold(wanted) {
			same = append(same, spelling)
		}
	}
	return same, err
}

func (f RequestFilter) exactConditions() (where conditions) {
	switch {
	case f.Status != api.StatusPending:
		where.equal("status", string(f.Status))
	case f.Agent != "":
		where.add(isPendingOfAgent)
		where.order = queueOrder
	default:
		where.add(isQueued)
		where.order = queueOrder
	}
	where.equal("agent", f.Agent)
	where.equal("initiator", f.Initiator)
	where.oneOf("project", f.Projects)
	if f.IDPrefix != "" {
		where.add("substr(id, 1, ?) = ?", len(f.IDPrefix), f.IDPrefix)
	}
	if f.Reader != "" {
		where.add("private_to IN ('', ?)", f.Reader)
	}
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
		where.add(`(` + answeredTerm + ` OR status IN ('expired', 'cancelled')) AND kind <> 'question'`)
	}
	return where
}

// PageBytes ends a page early, so that a list of very large requests stays within memory.
const PageBytes = 8 << 20

// Requests returns one page, newest first, and the Before of the next page, or 0. A search for
// words stops once it has passed over sieveBytes, so its page may be short, or even empty,
// although older requests match. Only a next of 0 says that there are no more.
func (r Reader) Requests(filter RequestFilter) (page []*approval.Request, next int64, err error) {
	where, err := r.conditionsOf(filter)
	if err != nil {
		return nil, 0, err
	}
	size, full := 0, false
	keep := func(found *request) error {
		full = len(page) == filter.size() || size > PageBytes
		if full {
			return errEnough
		}
		size += found.Size()
		if filter.MakeRoom != nil {
			err := filter.MakeRoom(size)
			full = err != nil && len(page) > 0
			if full {
				return errEnough
			}
			if err != nil {
				return err
			}
		}
		page = append(page, found)
		return nil
	}
	if sieve := sieveOf(filter); sieve.passesAll() {
		err = walk(r, requests, where, Page{Before: filter.Before, Limit: min(filter.size(), wholeRequestsBatch)}, keep)
	} else {
		next, err = r.sift(where, filter.Page, sieve, keep)
	}
	if full {
		next = page[len(page)-1].Seq
	}
	return page, next, err
}

// wholeRequestsBatch is about how many whole requests one statement reads. PostgreSQL sends them all,
// even to a reader that has had enough.
const wholeRequestsBatch = 64

// walk passes on the requests that meet some conditions, newest first, until use returns errEnough.
// It reads them in batches, of which the first is given.
func walk[T any](r Reader, t table[T], where conditions, batch Page, use func(*T) error) error {
	seqOf := t.fields[0].value // every table of requests starts with seq
	for {
		read, enough := 0, false
		clauses, args := where.page("seq", batch)
		err := t.each(r, clauses, args, func(item *T) error {
			read++
			batch.Before = seqOf(item).(int64)
			err := use(item)
			enough = errors.Is(err, errEnough)
			return err
		})
		if err != nil {
			return err
		}
		if enough || read <= batch.size() {
			return nil
		}
	}
}

// RequestAt finds a request by its seq.
func (r Reader) RequestAt(seq int64) (*approval.Request, error) {
	found, err := requests.one(r, `WHERE seq = ?`, seq)
	return &found, err
}
