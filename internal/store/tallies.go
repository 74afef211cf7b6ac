package store

import (
	"database/sql"
	"math"
	"time"

	"github.com/assent/assent/api"
)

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
	err = r.eachBlock(unfiled, math.MaxInt64, func(term string, args ...any) error {
		return digests.each(r, `WHERE `+term+` AND decided_at >= ?`, append(args, micros(from)), count)
	})
	if err != nil {
		return nil, err
	}
	if err := digests.each(r, `WHERE `+straggling, nil, count); err != nil {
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
