package store

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
)

const sightingsNote = "sightings"

// sighting says that a person opened a terminal or an inbox while some requests were pending. It
// stands for a mark on each of those, which would cost a write apiece.
type sighting struct {
	Person approval.Person // as they were then
	At     time.Time
	Until  int64 // the Seq of the newest pending request
}

// RecordSighting notes that a person has the pending requests before them. It drops the sightings
// that this one includes, and those whose requests have all ended.
func (tx *Tx) RecordSighting(person approval.Person) error {
	const end = `coalesce((SELECT seq FROM requests WHERE ` + isQueued + ` ORDER BY ` + queueOrder + ` %s LIMIT 1), 0)`
	var oldest, newest int64
	if err := tx.row(fmt.Sprintf(`SELECT `+end+`, `+end, "ASC", "DESC"), nil, &oldest, &newest); err != nil {
		return fmt.Errorf("find the pending requests: %w", err)
	}
	if newest == 0 {
		return nil
	}
	var sightings []sighting
	if err := tx.ReadJSONNote(sightingsNote, &sightings); err != nil {
		return err
	}
	person.Here, person.Away = false, false // which change nobody's authority
	sightings = slices.DeleteFunc(sightings, func(s sighting) bool { return s.Until < oldest || reflect.DeepEqual(s.Person, person) })
	return tx.SetJSONNote(sightingsNote, append(sightings, sighting{Person: person, At: tx.Now, Until: newest}))
}

// RecallSeen sets Seen on a pending request if someone who could decide it has had it before them.
// Call it before anything that depends on Seen. The caller saves the request.
func (tx *Tx) RecallSeen(r *approval.Request) error {
	if r.Seen || !r.Pending() {
		return nil
	}
	var sightings []sighting
	if err := tx.ReadJSONNote(sightingsNote, &sightings); err != nil {
		return err
	}
	r.Seen = slices.ContainsFunc(sightings, func(s sighting) bool {
		then := r.Clone()
		then.Escalations = slices.DeleteFunc(then.Escalations, func(e approval.Escalation) bool { return e.At.After(s.At) })
		return r.Seq <= s.Until && then.MayDecide(s.Person)
	})
	return nil
}
