package chat

import (
	"errors"
	"time"

	"github.com/assent/assent/internal/approval"
)

// Failure says what to do about a failed call.
type Failure int

// The kinds of failure.
const (
	Transient  Failure = iota // try again; the call may even have taken effect
	RetryAfter                // leave the chat alone for Error.Wait
	Permanent                 // this message will never be accepted
	ChatClosed                // no message will be accepted in this chat until someone acts
	Moved                     // the chat is now Error.MovedTo
	Gone                      // the message to edit was deleted
)

// Error is a classified failure of a Sender.
type Error struct {
	Kind Failure
	// Why is a sentence with the cause and the fix. It reaches logs, the audit and the agent.
	Why     string
	Wait    time.Duration
	MovedTo approval.Place
	// AllEdits says that a Wait holds for edits in every chat, and for no other call.
	AllEdits bool
}

func (e *Error) Error() string { return e.Why }

// Classify finds the Error in an error from a Sender. It returns nil for nil.
func Classify(err error) *Error {
	if classified, ok := errors.AsType[*Error](err); ok || err == nil {
		return classified
	}
	return &Error{Kind: Transient, Why: err.Error()}
}

// Backoff is how long to wait after so many failures in a row: from a second, doubling up to 30.
func Backoff(failures int) time.Duration {
	return min(time.Second<<min(max(failures-1, 0), 5), 30*time.Second)
}
