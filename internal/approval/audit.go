package approval

import (
	"strings"
	"time"

	"github.com/assent/assent/api"
)

// The events of the audit. A request's statuses, and its outcomes after the claim, are events
// too, under their own names.
const (
	EventRequested       = "requested"
	EventDelivered       = "delivered"
	EventDeliveryFailed  = "delivery_failed"
	EventVoted           = "voted"
	EventEscalated       = "escalated"
	EventEdited          = "edited"
	EventClaimed         = "claimed"
	EventDecisionRefused = "decision_refused"
	EventClaimRefused    = "claim_refused"
	EventKeptAsking      = "kept_asking"
	EventGrantCreated    = "grant_created"
	EventGrantRevoked    = "grant_revoked"
	EventGrantOffered    = "grant_offered"
	EventPaused          = "paused"
	EventResumed         = "resumed"
	EventPassed          = "passed"
	EventSessionStopped  = "session_stopped"
	EventSessionResumed  = "session_resumed"
	EventNotified        = "notified"
	EventHere            = "here"
	EventAway            = "away"
	EventPersonAdded     = "person_added"
	EventPersonChanged   = "person_changed"
	EventPersonRemoved   = "person_removed"
	EventPairingStarted  = "pairing_started"
	EventPaired          = "paired"
	EventPairingRefused  = "pairing_refused"
	EventCodeRevoked     = "code_revoked"
	EventChatBound       = "chat_bound"
	EventChatUnbound     = "chat_unbound"
	EventChatMigrated    = "chat_migrated"
	EventTokenCreated    = "token_created"
	EventTokenRevoked    = "token_revoked"
	EventTaskCreated     = "task_created"
	EventTaskChanged     = "task_changed"
	EventBackupMade      = "backup_made"
	EventRestored        = "restored"
	EventPruned          = "pruned"
	EventSealed          = "sealed"

	EventCallbackDelivered = "callback_delivered"
	EventCallbackFailing   = "callback_failing"
	EventCallbackGivenUp   = "callback_given_up"
)

// ChangesState reports whether an event of a request is a step in its life, and not an aside.
func ChangesState(event string) bool {
	switch event {
	case EventDelivered, EventDeliveryFailed, EventDecisionRefused, EventClaimRefused, EventGrantCreated, EventGrantOffered,
		EventSessionStopped, EventSessionResumed, EventTaskCreated, EventTaskChanged,
		EventCallbackDelivered, EventCallbackFailing, EventCallbackGivenUp:
		return false
	}
	return true
}

// EntryReadableBy reports whether a person may read an audit entry. Of those with no project, someone
// who is limited reads only the whole gate's pauses, which hold their projects too.
func EntryReadableBy(entry api.AuditEntry, p Person) bool {
	holdsEveryone := entry.Project == "" && (entry.Event == EventPaused || entry.Event == EventResumed)
	return holdsEveryone || p.Covers(entry.Project)
}

// IsChangeOf reports whether an entry records a change to the named person. Its detail starts with the name.
func IsChangeOf(entry api.AuditEntry, name string) bool {
	subject, _, _ := strings.Cut(entry.Detail, ",")
	return entry.Event == EventPersonChanged && subject == name
}

// Entry starts an audit entry for something that the actor did.
func (a Actor) Entry(event string, now time.Time) api.AuditEntry {
	return api.AuditEntry{At: now, Event: event, Person: a.Person, Actor: a.Label, Surface: a.Surface}
}

// Entry starts an audit entry about the request.
func (r *Request) Entry(event string, by Actor, now time.Time) api.AuditEntry {
	entry := by.Entry(event, now)
	entry.RequestID, entry.Agent, entry.Tool, entry.Project = r.ID, r.Agent, r.Tool, r.Project
	return entry
}

// StateEntry is the audit entry for the state that the request has just reached.
func (r *Request) StateEntry(by Actor, now time.Time) api.AuditEntry {
	entry := r.Entry(string(r.Outcome), by, now)
	switch r.Outcome {
	case "":
		entry.Event, entry.Decision, entry.Reason = string(r.Status), r.Decision, string(r.Reason)
		entry.Detail = r.Detail
		if r.PrivateTo == "" { // everyone reads the audit
			entry.Detail = sentences(r.Detail, r.Comment, strings.Join(r.Answer, "\n"))
		}
	case api.OutcomeRunning:
		entry.Event = EventClaimed
	case api.OutcomeNotRun, api.OutcomeUnknown:
		entry.Reason = string(r.Reason)
	}
	return entry
}
