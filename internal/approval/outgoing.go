package approval

import (
	"slices"
	"time"

	"github.com/assent/assent/api"
)

// OutgoingKind says what a message that is not a card is about.
type OutgoingKind string

// The kinds. The first four are news of one agent, the next two are about a chat's own cards, and
// the last is for admins.
const (
	OutgoingNotice    OutgoingKind = "notice"   // Text is what the agent wants a person to know
	OutgoingFinished  OutgoingKind = "finished" // Text is the agent's last message
	OutgoingFailed    OutgoingKind = "failed"   // Text is its error
	OutgoingWaiting   OutgoingKind = "waiting"  // Text is what its own prompt says
	OutgoingReminder  OutgoingKind = "reminder"
	OutgoingSummary   OutgoingKind = "summary"
	OutgoingAuditHead OutgoingKind = "audit_head" // Text is the head
)

// IsNews reports whether the kind is news of one agent.
func (k OutgoingKind) IsNews() bool {
	return k == OutgoingNotice || k == OutgoingFinished || k == OutgoingFailed || k == OutgoingWaiting
}

// Outgoing is a message for one chat that is not a card. It is stored until it has been sent, or is
// stale. Its texts are masked, but otherwise as the agent sent them, and any may be empty.
type Outgoing struct {
	// The store sets these three. Seq gives the order, and is used again once its message is gone.
	Seq       int64     `json:"-"`
	ID        string    `json:"-"`
	CreatedAt time.Time `json:"-"`

	Chat Place        `json:"-"`
	Kind OutgoingKind `json:"kind"`
	// Person, if set, is whose private chat this must still be when the message is sent.
	Person string `json:"person,omitempty"`

	// For news of an agent.
	Agent   string        `json:"agent,omitempty"`
	Origin  api.Origin    `json:"origin,omitzero"`
	Project string        `json:"project,omitempty"`
	Session string        `json:"session,omitempty"`
	Text    string        `json:"text,omitempty"`
	Took    time.Duration `json:"took,omitempty"` // how long its turn lasted, if that is known

	// Requests are the ids of those that a reminder is about, the first to expire first.
	Requests []string `json:"requests,omitempty"`
	Summary  Summary  `json:"summary,omitzero"`
}

// Summary is what became of the requests that a chat had cards for, in some stretch of time.
type Summary struct {
	Since   time.Time `json:"since"`
	Expired Sample    `json:"expired"` // with no answer
	Ran     Sample    `json:"ran"`
	// Unsent counts those that ran out of time before the chat could be sent their cards.
	Unsent int `json:"unsent,omitempty"`
	// Projects are those of the requests that it counts, and Until is the last ending that it covers.
	// They let it be counted again for a chat that has been narrowed since.
	Projects []string  `json:"projects,omitempty"`
	Until    time.Time `json:"until,omitzero"`
}

// MostNamed is how many requests a list in a reminder or a summary names. It counts the rest.
const MostNamed = 5

// Sample counts some requests, and has the ids of a few.
type Sample struct {
	Count    int      `json:"count"`
	Requests []string `json:"requests,omitempty"`
}

// Add counts a request. One whose card was brief is not named.
func (s *Sample) Add(requestID string, brief bool) {
	s.Count++
	if !brief && len(s.Requests) < MostNamed {
		s.Requests = append(s.Requests, requestID)
	}
}

// Missed reports whether a request that ended this way needed an answer, and got none in time.
// A finished agent's last message needs none.
func Missed(q Question, status api.Status, reason api.Reason) bool {
	neverShown := status == api.StatusUndeliverable && reason == api.ReasonDeliveryFailed
	return !q.TurnEnded && (status == api.StatusExpired || neverShown)
}

// StaleAt is when the message is no longer worth sending. A prompt does not stay open for long.
func (o Outgoing) StaleAt() time.Time {
	if o.Kind == OutgoingWaiting {
		return o.CreatedAt.Add(time.Hour)
	}
	return o.CreatedAt.Add(24 * time.Hour)
}

// MayBeSent reports whether the message's chat may be shown it, as the directory now stands. For a
// reminder or a summary, each request must be checked as well.
func (o Outgoing) MayBeSent(dir *Directory) bool {
	if o.Person != "" {
		person, enrolled := dir.Person(o.Person)
		enrolledSince := person.CreatedAt.After(o.CreatedAt) // so it was for someone else of that name
		if !enrolled || enrolledSince || !slices.Contains(person.Accounts, o.Chat.Owner()) {
			return false
		}
	}
	switch o.Kind {
	case OutgoingNotice, OutgoingFinished, OutgoingFailed, OutgoingWaiting:
		return dir.Binding(o.Chat).ShowsWhole(o.Project)
	case OutgoingSummary:
		return dir.Binding(o.Chat).Bound
	case OutgoingReminder:
		return true // a guest's chat needs no binding
	case OutgoingAuditHead:
		person, _ := dir.Person(o.Person)
		return person.IsAdmin()
	}
	return false
}
