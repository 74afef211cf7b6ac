package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// An index on requests would be paid for by every call, and one for each column would still be slow
// for two common values that never meet. So ended requests are filed afterwards, a block at a time,
// under every combination of their facets. A search then reads one list, and what is not yet filed.

// blockSeqs is the span of seqs in a block. A request takes about four.
const blockSeqs = 512

// TallySpan is the time that one Tally covers.
const TallySpan = 15 * time.Minute

// Digest is the little of a request that the history's index needs.
type Digest struct {
	Seq                  int64
	CreatedAt, DecidedAt time.Time
	Status               api.Status
	Reason               api.Reason
	Agent, Tool, Project string
	Person, GrantID      string
	Votes                []api.Vote

	// These say which requests asked for the same kind of thing, and why.
	Kind                api.Kind
	Scope               approval.Scope
	Fingerprint         string
	HookStage           api.HookStage
	Requirements, Notes string // as stored, to be compared only
}

var digests = newTable("requests",
	number("seq", func(d *Digest) *int64 { return &d.Seq }),
	moment("created_at", func(d *Digest) *time.Time { return &d.CreatedAt }),
	moment("decided_at", func(d *Digest) *time.Time { return &d.DecidedAt }),
	text("status", func(d *Digest) *api.Status { return &d.Status }),
	text("reason", func(d *Digest) *api.Reason { return &d.Reason }),
	text("agent", func(d *Digest) *string { return &d.Agent }),
	text("tool", func(d *Digest) *string { return &d.Tool }),
	text("decided_by", func(d *Digest) *string { return &d.Person }),
	text("scope_kind", func(d *Digest) *approval.ScopeKind { return &d.Scope.Kind }),
	text("scope_key", func(d *Digest) *string { return &d.Scope.Key }),
	text("grant_id", func(d *Digest) *string { return &d.GrantID }),
	text("project", func(d *Digest) *string { return &d.Project }),
	list("votes", func(d *Digest) *[]api.Vote { return &d.Votes }),
	text("kind", func(d *Digest) *api.Kind { return &d.Kind }),
	text("fingerprint", func(d *Digest) *string { return &d.Fingerprint }),
	text("hook_stage", func(d *Digest) *api.HookStage { return &d.HookStage }),
	text("requirements", func(d *Digest) *string { return &d.Requirements }),
	text("notes", func(d *Digest) *string { return &d.Notes }),
)

// deciders names, folded, whoever decided the request, with the rest of a quorum that approved it.
func (d Digest) deciders() []string {
	names := []string{fold(d.Person)}
	if d.Status == api.StatusApproved && d.GrantID == "" {
		for _, vote := range d.Votes {
			names = append(names, fold(vote.Person))
		}
	}
	return names
}

// Answered reports whether a person decided this very request. An approval's reason can change later.
func (d Digest) Answered() bool {
	return d.Status == api.StatusDenied && d.Reason == api.ReasonPerson ||
		d.Status == api.StatusApproved && d.Person != "" && d.GrantID == ""
}

// answeredTerm is Answered in SQL.
const answeredTerm = `(status = 'denied' AND reason = 'person' OR status = 'approved' AND decided_by <> '' AND grant_id = '')`

// Tally counts the requests that ended in the TallySpan from Start.
type Tally struct {
	Start            time.Time
	Approved, Denied int // by a person
	Automatic        int // by a rule, a grant, a default or the pause switch
	Unanswered       int // expired, cancelled or undeliverable
}

func (d Digest) tally() Tally {
	t := Tally{Start: d.DecidedAt.Truncate(TallySpan)}
	switch {
	case d.Answered() && d.Status == api.StatusApproved:
		t.Approved = 1
	case d.Answered():
		t.Denied = 1
	case d.Status == api.StatusApproved || d.Status == api.StatusDenied:
		t.Automatic = 1
	default:
		t.Unanswered = 1
	}
	return t
}

// Add adds the counts of another tally.
func (t *Tally) Add(other Tally) {
	t.Approved += other.Approved
	t.Denied += other.Denied
	t.Automatic += other.Automatic
	t.Unanswered += other.Unanswered
}

// facet names a list. Whoever reads one checks each request, so two that collide only cost time.
// It takes folded names.
func facet(status, agent, tool, project, person string) int64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(status + "\n" + agent + "\n" + tool + "\n" + project + "\n" + person)) // never fails
	return int64(binary.BigEndian.Uint64(hash.Sum(nil)))
}

// The lists that are no combination of filters.
const (
	askedFacet    = 1 // answered, expired or cancelled
	answeredFacet = 2
)

func (d Digest) facets() []int64 {
	var all []int64
	agents, tools, projects := []string{"", fold(d.Agent)}, []string{"", fold(d.Tool)}, []string{"", fold(d.Project)}
	people := append(d.deciders(), "")
	for _, status := range []string{"", string(d.Status)} {
		for _, agent := range agents {
			for _, tool := range tools {
				for _, project := range projects {
					for _, person := range people {
						all = append(all, facet(status, agent, tool, project, person))
					}
				}
			}
		}
	}
	if d.Answered() {
		all = append(all, askedFacet, answeredFacet)
	} else if d.Status == api.StatusExpired || d.Status == api.StatusCancelled {
		all = append(all, askedFacet)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// unfiledFrom is the first seq of the blocks that are not filed.
func (r Reader) unfiledFrom() (seq int64, err error) {
	err = r.row(`SELECT coalesce(max(block), -1) + 1 FROM history_blocks`, nil, &seq)
	return seq * blockSeqs, err
}

// FileHistory brings the history's index up to date, in short transactions. Searches are right
// without it, and slower the further it lags. Several nodes may call it at once.
func (s *Store) FileHistory(ctx context.Context) error {
	for _, step := range []func(context.Context) (bool, error){s.fileBlock, s.fileStragglers} {
		for more := true; more; {
			var err error
			if more, err = step(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// fileBlock files the next block, if it is complete. Seqs rise in the order of commits, so that is
// known from any later seq. What is filed of a request never changes, so it is read ahead of the lock.
func (s *Store) fileBlock(ctx context.Context) (filed bool, err error) {
	read := s.Read(ctx)
	from, err := read.unfiledFrom()
	if err != nil {
		return false, err
	}
	var first, last int64
	err = read.row(`SELECT coalesce((SELECT min(seq) FROM requests WHERE seq >= ?), 0), coalesce((SELECT max(seq) FROM requests), 0)`,
		[]any{from}, &first, &last)
	block := first / blockSeqs
	if err != nil || first == 0 || block == last/blockSeqs {
		return false, err
	}
	members, err := digests.all(read, `WHERE seq >= ? AND seq < ?`, first, (block+1)*blockSeqs)
	if err != nil {
		return false, err
	}
	earliest, latest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, d := range members {
		earliest, latest = min(earliest, micros(d.CreatedAt)), max(latest, micros(d.CreatedAt))
	}
	rows := filingOf(members)
	return true, s.Write(ctx, func(tx *Tx) error {
		if now, err := tx.unfiledFrom(); err != nil || now != from {
			return err // another node was first
		}
		var before int64
		if err := tx.row(`SELECT coalesce(max(latest_until), 0) FROM history_blocks`, nil, &before); err != nil {
			return err
		}
		return errors.Join(
			tx.execute(`UPDATE history_blocks SET earliest_on = ? WHERE earliest_on > ?`, earliest, earliest),
			tx.execute(`INSERT INTO history_blocks VALUES (?, ?, ?)`, block, max(before, latest), earliest),
			rows.save(tx))
	})
}

const straggling = `seq IN (SELECT seq FROM history_stragglers)`

// fileStragglers files some of the requests that have ended since their blocks were filed.
func (s *Store) fileStragglers(ctx context.Context) (more bool, err error) {
	const ended, batch = `WHERE ` + straggling + ` AND status <> 'pending' LIMIT ?`, 128
	found, err := digests.all(s.Read(ctx), ended, 1)
	if err != nil || len(found) == 0 {
		return false, err
	}
	err = s.Write(ctx, func(tx *Tx) (err error) {
		if found, err = digests.all(tx.Reader, ended, batch); err != nil {
			return err
		}
		for _, d := range found {
			if err := tx.execute(`DELETE FROM history_stragglers WHERE seq = ?`, d.Seq); err != nil {
				return err
			}
		}
		return filingOf(found).save(tx)
	})
	return len(found) == batch, err
}

// filing is the rows that some requests add to the index, as each table's values in a flat list.
type filing struct{ lists, stragglers, tallies []any }

func filingOf(members []Digest) (f filing) {
	type place struct{ facet, block int64 }
	lists, tallies := map[place][]byte{}, map[int64]Tally{}
	for _, d := range members {
		if d.Status == api.StatusPending {
			f.stragglers = append(f.stragglers, d.Seq)
			continue
		}
		for _, facet := range d.facets() {
			at := place{facet, d.Seq / blockSeqs}
			lists[at] = append(strconv.AppendInt(lists[at], d.Seq%blockSeqs, 10), ' ')
		}
		one := d.tally()
		one.Add(tallies[micros(one.Start)])
		tallies[micros(one.Start)] = one
	}
	for _, at := range slices.SortedFunc(maps.Keys(lists), func(a, b place) int { return cmp.Compare(a.facet, b.facet) }) {
		f.lists = append(f.lists, at.facet, at.block, string(lists[at]))
	}
	for start, t := range tallies {
		f.tallies = append(f.tallies, start, t.Approved, t.Denied, t.Automatic, t.Unanswered)
	}
	return f
}

// save tells no listener and no other node, since no request changes.
func (f filing) save(tx *Tx) error {
	return errors.Join(
		tx.insertRows("history_stragglers", 1, f.stragglers, ""),
		tx.insertRows("history_lists", 3, f.lists, `ON CONFLICT (facet, block) DO UPDATE SET offsets = t.offsets || excluded.offsets`),
		tx.insertRows("history_tallies", 5, f.tallies, `ON CONFLICT (quarter) DO UPDATE SET
			approved = t.approved + excluded.approved, denied = t.denied + excluded.denied,
			automatic = t.automatic + excluded.automatic, unanswered = t.unanswered + excluded.unanswered`))
}

func (tx *Tx) insertRows(table string, columns int, values []any, onConflict string) error {
	row := "(" + marks(columns) + ")"
	for chunk := range slices.Chunk(values, 32*columns) {
		rows := row + strings.Repeat(", "+row, len(chunk)/columns-1)
		if err := tx.execute("INSERT INTO "+table+" AS t VALUES "+rows+" "+onConflict, chunk...); err != nil {
			return err
		}
	}
	return nil
}
