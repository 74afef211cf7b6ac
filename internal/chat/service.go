// Package chat is what the gate asks of a chat service, and what it offers one.
//
// A service translates, and decides nothing: it turns what people do into events for its Host, and
// lays out the messages that it is given. No error or log line of a service may hold its secrets.
package chat

import (
	"context"
	"log/slog"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/util/clock"
)

// Service is one chat service, connected as one bot. Its calls must end by themselves, and may run
// at once. An error from them that is not an *Error counts as Transient.
type Service interface {
	Sender
	// Listen passes events to the host until ctx ends. It rides out every fault, and leaves the cause
	// with its Monitor. It may be called again.
	Listen(ctx context.Context, host Host)
	// ShowTyping shows that the agent is at work until ctx ends, or returns at once if it cannot.
	ShowTyping(ctx context.Context, in approval.Place)
	// HasDialogs reports whether a button that needs words, such as a reason or an edit, opens a dialog.
	// Otherwise they come in a reply to the card.
	HasDialogs() bool
}

// Sender is the part of a Service that writes to chats. An empty replyTo answers no message.
type Sender interface {
	Send(ctx context.Context, to approval.Place, m card.Message, replyTo approval.MessageID) (approval.MessageID, error)
	// SendFile succeeds only once the chat's readers can open the file.
	SendFile(ctx context.Context, to approval.Place, file File, replyTo approval.MessageID) (approval.MessageID, error)
	// Edit succeeds if the message already reads that way.
	Edit(ctx context.Context, in approval.Place, id approval.MessageID, m card.Message) error
	Limits() Limits
}

// File is the whole of a call that is too long for a card.
type File struct {
	Name    string
	Content []byte
}

// Limits say how fast a bot may write. Beside them, each chat takes one call a second.
type Limits struct {
	Burst   int  // calls that one chat takes at once
	Group   Rate // calls to one chat that is not private
	Overall Rate // calls to all chats
	Edits   Rate // edits in all chats
}

// Rate is so many calls in any span of time. The zero value is no limit.
type Rate struct {
	Calls int
	Span  time.Duration
}

// Receiver is a Service whose events can be posted to any node of the gate.
type Receiver interface {
	// PostSecret is what each post must carry. It is empty if the service expects none.
	PostSecret() string
	// Receive returns nil once the event is on disk.
	Receive(ctx context.Context, body []byte) error
}

// Env is what a gate gives a service to work with.
type Env struct {
	Clock   clock.Clock
	Log     *slog.Logger
	Monitor *Monitor
	Mailbox Mailbox
	// Failed counts a failed call, by its method and the service's code for the failure.
	Failed func(method, code string)
}

// Mailbox holds the events that a Receiver takes on any node, until the leading one has handled them.
type Mailbox interface {
	// Keep stores a bot's event, unless its id has come before. The body must be JSON, in UTF-8.
	Keep(ctx context.Context, bot, id int64, body string) error
	// Waiting lists the first of a bot's events that are not finished, by id.
	Waiting(ctx context.Context, bot int64) ([]Kept, error)
	Finish(ctx context.Context, event Kept) error
	// Changed returns a channel that closes when more may be waiting.
	Changed() <-chan struct{}
}

// Kept is an event in a Mailbox.
type Kept struct {
	Bot, ID    int64
	ReceivedAt time.Time
	// Overtaken is when a later event had first arrived, if one came before this one.
	Overtaken time.Time
	Body      string
}
