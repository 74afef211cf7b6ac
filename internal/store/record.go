package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/assent/assent/internal/audit"
)

// recordPage is how many entries are in memory at a time while the record is read.
const recordPage = 512

// The errors for the audit of a database that this version has yet to upgrade.
var (
	ErrOlder   = errors.New("it is in the format of an older version")
	ErrNoChain = errors.New("it is in the format of an older version, whose audit has no chain")
)

// AuditRecord is one moment of the audit in the database at a location, with the requests that it
// covers. It has a connection of its own, holds up no writer, and never changes or upgrades anything.
func AuditRecord(ctx context.Context, location string) audit.Source {
	return func(use func(audit.Line) error) error {
		return inSnapshot(ctx, location, func(r Reader) error { return r.walkRecord(use) })
	}
}

// AuditRecord is the function of that name for this store's database.
func (s *Store) AuditRecord(ctx context.Context) audit.Source { return AuditRecord(ctx, s.location) }

// AuditHead is Reader.AuditHead for a database that must not be changed or upgraded.
func AuditHead(ctx context.Context, location string) (head audit.Head, err error) {
	err = inSnapshot(ctx, location, func(r Reader) error {
		head, err = r.AuditHead()
		return err
	})
	return head, err
}

// inSnapshot gives read a snapshot of a database that is in this version's format.
func inSnapshot(ctx context.Context, location string, read func(Reader) error) error {
	if !IsPostgres(location) {
		if _, err := os.Stat(location); errors.Is(err, fs.ErrNotExist) {
			return ErrMissing
		}
	}
	// With mode=ro, SQLite would leave its log files behind, and they would be in the way of a restore.
	db, err := openToRead(location, "mode=rw&_pragma=query_only(1)")
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }() // nothing was written
	s := &Store{dialect: dialectOf(location), location: location}
	if err := requireNewestFormat(ctx, db, s.dialect); err != nil {
		return err
	}
	snapshot, err := beginLong(ctx, db, location, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = snapshot.Rollback() }()
	return read(s.readerOn(ctx, s.newSession(snapshot)))
}

// walkRecord merges the three tables by number, a page at a time. Between them the pages take in every
// number, so that no row can hide below the first entry or beyond the last.
func (r Reader) walkRecord(use func(audit.Line) error) error {
	var key []byte
	if err := r.row(`SELECT fingerprint_key FROM gate`, nil, &key); err != nil {
		return fmt.Errorf("read the gate's key: %w", err)
	}
	for from := int64(math.MinInt64); ; {
		page, to, err := r.linesFrom(from)
		if err != nil {
			return err
		}
		err = r.rows(selectCovered+`WHERE seq >= ? AND seq <= ? ORDER BY seq`, []any{from, to}, func(rows scanner) error {
			row := newCovered()
			if err := rows.Scan(row.targets()...); err != nil {
				return err
			}
			if err := page.useUpTo(row.Seq-1, use); err != nil {
				return err
			}
			return use(audit.Line{Request: row.disclosed(key)})
		})
		if err != nil {
			return err
		}
		if err := page.useUpTo(to, use); err != nil {
			return err
		}
		if to == math.MaxInt64 {
			break
		}
		from = to + 1
	}
	if err := r.checkTypes(); err != nil {
		return err
	}
	head, err := r.AuditHead()
	if err != nil {
		return err
	}
	return use(audit.Line{Head: &head})
}

// checkTypes finds a text or a number that SQLite holds as bytes. It hashes as it did before, but
// matches no filter, and so hides its row, or a part of it, from those who read the history.
func (r Reader) checkTypes() error {
	if r.store.Shared() { // PostgreSQL holds each column to its type
		return nil
	}
	for _, query := range [...]string{
		`SELECT 'entry ' || id FROM audit WHERE ` + hasStrayBytes(links),
		`SELECT 'request ' || id FROM requests WHERE ` + hasStrayBytes(requests),
	} {
		found, err := column[string](r, query+` LIMIT 1`)
		if err != nil {
			return fmt.Errorf("check the types of the stored values: %w", err)
		}
		if len(found) > 0 {
			return audit.Changed("%s holds a value that the gate cannot have written: bytes, in a column of text or numbers", found[0])
		}
	}
	return nil
}

// hasStrayBytes is a condition for SQLite, which sorts bytes above every other type.
func hasStrayBytes[T any](t table[T]) string {
	var others []string
	for _, f := range t.fields {
		if _, holdsBytes := f.value(new(T)).([]byte); !holdsBytes {
			others = append(others, f.column)
		}
	}
	return `typeof(max(` + strings.Join(others, ", ") + `)) = 'blob'`
}

// linePage is the entries and the removed spans of one range of ids, which have yet to be used.
type linePage struct {
	entries []*link
	removed []*audit.Span
}

// linesFrom reads the page that starts at an id, and returns the last id of its range.
func (r Reader) linesFrom(from int64) (page linePage, to int64, err error) {
	page.entries, err = readNumbered(r, links, `WHERE id >= ? ORDER BY id LIMIT ?`, from, recordPage)
	if err != nil {
		return page, 0, err
	}
	to = math.MaxInt64
	if len(page.entries) == recordPage {
		to = page.entries[recordPage-1].ID
	}
	page.removed, err = readNumbered(r, removedSpans, `WHERE first_id >= ? AND first_id <= ? ORDER BY first_id`, from, to)
	return page, to, err
}

// readNumbered reads rows whose first column is an entry's id. SQLite lets any column hold anything,
// so a value that cannot be read is a change, and not a failure.
func readNumbered[T any](r Reader, t table[T], clauses string, args ...any) ([]*T, error) {
	var items []*T
	err := r.rows(t.selectFrom+clauses, args, func(rows scanner) error {
		item := new(T)
		if err := rows.Scan(t.targets(item)...); err != nil {
			if rows.Err() != nil { // the reading was ended meanwhile
				return rows.Err()
			}
			return audit.Changed("entry %d holds a value that the gate cannot have written: %v", t.fields[0].value(item), err)
		}
		items = append(items, item)
		return nil
	})
	return items, err
}

// first returns the page's next line and its id, or false if there is none.
func (p *linePage) first() (line audit.Line, id int64, ok bool) {
	switch {
	case len(p.removed) > 0 && (len(p.entries) == 0 || p.removed[0].First < p.entries[0].ID):
		return audit.Line{Removed: p.removed[0]}, p.removed[0].First, true
	case len(p.entries) > 0:
		return audit.Line{Entry: p.entries[0]}, p.entries[0].ID, true
	}
	return audit.Line{}, 0, false
}

// useUpTo passes on the page's lines up to an id, in order.
func (p *linePage) useUpTo(last int64, use func(audit.Line) error) error {
	for {
		line, id, ok := p.first()
		if !ok || id > last {
			return nil
		}
		if line.Entry != nil {
			p.entries = p.entries[1:]
		} else {
			p.removed = p.removed[1:]
		}
		if err := use(line); err != nil {
			return err
		}
	}
}
