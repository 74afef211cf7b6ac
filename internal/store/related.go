package store

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// relatedEvent selects the entries of one event after an id. It repeats the condition of the index
// audit_related word for word, or SQLite would not use it.
const relatedEvent = `WHERE event IN ('paused', 'resumed', 'grant_revoked', 'session_resumed') AND event = ? AND id > ? `

// withRelated adds to a page of a request's own entries those that AuditFilter.Related describes.
// The result, newest first, may be longer than a page.
func (r Reader) withRelated(page []api.AuditEntry, filter AuditFilter) ([]api.AuditEntry, error) {
	request, err := r.Request(filter.RequestID)
	if errors.Is(err, ErrNotFound) {
		return page, nil
	}
	if err != nil {
		return nil, err
	}
	if !approval.Covers(filter.Projects, request.Project) {
		return page, nil
	}
	related, err := r.relatedTo(request)
	if err != nil {
		return nil, fmt.Errorf("find the entries that bear on request %s: %w", request.ID, err)
	}
	for _, e := range related {
		readable := approval.EntryReadableBy(e, approval.Person{Projects: filter.Projects})
		if readable && (filter.Before == 0 || e.ID < filter.Before) {
			page = append(page, e)
		}
	}
	slices.SortFunc(page, func(a, b api.AuditEntry) int { return cmp.Compare(b.ID, a.ID) })
	return slices.CompactFunc(page, func(a, b api.AuditEntry) bool { return a.ID == b.ID }), nil
}

func (r Reader) relatedTo(request *approval.Request) ([]api.AuditEntry, error) {
	// Refused taps are left out, since a stranger can add any number of them.
	own, err := entries.all(r, `WHERE request_seq = ? AND event <> ? ORDER BY id`, request.Seq, approval.EventDecisionRefused)
	if err != nil {
		return nil, err
	}
	end := lastOpen(request, own)
	var related []api.AuditEntry
	var failure error
	add := func(event string, after int64, clauses string, args ...any) {
		found, err := entries.all(r, relatedEvent+clauses, append([]any{event, after}, args...)...)
		related = append(related, found...)
		failure = cmp.Or(failure, err)
	}
	addRevocation := func(grantID, giver string, until int64) {
		add(approval.EventGrantRevoked, request.Seq, `AND id <= ? AND detail = ?`, until, []byte("grant "+grantID+" from "+giver))
	}

	add(approval.EventPaused, request.Seq, `AND id <= ? AND project IN ('', ?)`, end, request.Project)
	add(approval.EventResumed, request.Seq, `AND id <= ? AND project IN ('', ?)`, end, request.Project)
	for _, grant := range request.RestsOn() {
		addRevocation(grant.ID, grant.Person, end)
	}
	for _, e := range own {
		if e.Event == approval.EventGrantCreated { // its detail is "grant ID: …"
			grantID, _, _ := strings.Cut(strings.TrimPrefix(e.Detail, "grant "), ":")
			addRevocation(grantID, e.Person, math.MaxInt64)
		}
		if e.Event == approval.EventSessionStopped || e.Reason == string(api.ReasonSessionStopped) {
			add(approval.EventSessionResumed, e.ID, `AND agent = ? AND detail = ? ORDER BY id LIMIT 1`, request.Agent, []byte(request.Session))
		}
	}
	return related, failure
}

// lastOpen is the id of the entry that ended a request, or beyond every id if it is still open.
func lastOpen(request *approval.Request, own []api.AuditEntry) int64 {
	if !request.Ended() {
		return math.MaxInt64
	}
	for _, e := range slices.Backward(own) {
		if approval.ChangesState(e.Event) && e.Event != approval.EventSessionResumed {
			return e.ID
		}
	}
	return request.Seq
}
