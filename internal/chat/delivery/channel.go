// Package delivery keeps the cards in chats true to their requests.
//
// It is a reconciler, not a queue: it looks for cards that are out of date, makes each message match
// its request as it stands now, and records success afterwards. A decision during a broadcast, a
// rate limit, a crash and a restart are then all the same case.
package delivery

import (
	"context"
	"errors"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

// Channel is a chat service. Its calls must end by themselves, and may run at once. An error that
// is not an *Error counts as Transient. A replyTo of 0 answers no message.
type Channel interface {
	Send(ctx context.Context, to approval.ChatRef, m card.Message, replyTo int64) (messageID int64, err error)
	// SendDocument sends a request's whole arguments.
	SendDocument(ctx context.Context, to approval.ChatRef, r *approval.Request, replyTo int64) (messageID int64, err error)
	// Edit succeeds if the message already reads that way.
	Edit(ctx context.Context, chatID, messageID int64, m card.Message) error
}

// Kind says what to do about a failed call.
type Kind int

// The kinds of failure.
const (
	Transient  Kind = iota // try again; the call may even have taken effect
	RetryAfter             // leave the chat alone for Error.Wait
	Permanent              // this message will never be accepted
	ChatClosed             // no message will be accepted in this chat until someone acts
	Migrated               // the chat is now Error.MovedTo
	Gone                   // the message to edit was deleted
)

// Error is a classified failure of a Channel.
type Error struct {
	Kind Kind
	// Why is a sentence with the cause and the fix. It reaches logs, the audit and the agent.
	Why     string
	Wait    time.Duration
	MovedTo int64
}

func (e *Error) Error() string { return e.Why }

// classify returns nil for nil.
func classify(err error) *Error {
	if classified, ok := errors.AsType[*Error](err); ok || err == nil {
		return classified
	}
	return &Error{Kind: Transient, Why: err.Error()}
}

// Backoff is how long to wait after so many failures in a row: from a second, doubling up to 30.
func Backoff(failures int) time.Duration {
	return min(time.Second<<min(max(failures-1, 0), 5), 30*time.Second)
}
