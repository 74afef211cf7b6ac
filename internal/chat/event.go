package chat

import (
	"context"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

// Host is the gate, as a service sees it. Its calls wait on nothing but the database. After nil,
// the effect is on disk. After an error the event may be passed again: a repeat changes nothing.
type Host interface {
	Pressed(ctx context.Context, p Press) error
	Said(ctx context.Context, m Message) error
	// ChatMoved says that the service has given a chat another id.
	ChatMoved(ctx context.Context, from, to approval.Place) error
	// AccessChanged says why the bot cannot write in a chat, or with no problem, that it can. The
	// event is zero if the service found that out by asking.
	AccessChanged(ctx context.Context, e Event, chat approval.Place, problem string) error
	// PressesLost says that the service may have dropped presses.
	PressesLost(ctx context.Context) error
	// BoundChats lists the service's bound chats and topics.
	BoundChats(ctx context.Context) ([]approval.Chat, error)
	// Commands lists what people can ask of the bot, for a menu.
	Commands() []Command
}

// Command is one entry of the bot's menu.
type Command struct{ Name, Purpose string }

// Event identifies something that happened on a service.
type Event struct {
	// Stream names the service and the bot. ID is unique within it, and the same in a repeat.
	Stream, ID string
	// Position rises within the stream, in the order in which things happened.
	Position int64
}

// User is whoever caused an event, as the service vouches for them. No bot or workflow is one.
type User struct {
	Account approval.Account
	// Label is a handle such as "@ana", or empty. It carries no authority, and is never free text.
	Label string
}

// Posted is a message that is in a chat already.
type Posted struct {
	ID approval.MessageID
	// Buttons is the data of the buttons that this bot put on it. Unlike a press's, it cannot be forged.
	Buttons []string
	// Text is empty if the service does not say. IsQuote says that all of it is set as a quote.
	Text    string
	IsQuote bool
	// Unreadable says that it is taken to be the bot's, and that the service does not say which kind.
	Unreadable bool
}

// Press is one press of a button. Its functions fail as a Sender does.
type Press struct {
	Event
	From User
	Chat approval.Place // zero if the message is in no chat that the bot knows
	On   Posted
	Data string
	// Late says that the person has long seen that nothing happened.
	Late bool
	// OnlyTheirs says that nobody but the presser sees the message, though it is in a group.
	OnlyTheirs bool

	// Answer tells only the presser what came of it. Alert is for words that must not be missed.
	Answer func(ctx context.Context, text string, alert bool) error
	// Rewrite replaces the message.
	Rewrite func(ctx context.Context, m card.Message) error
	// RemoveButtons closes a card that the gate has no record of.
	RemoveButtons func(ctx context.Context) error

	// OpenDialog shows the presser a dialog, on a service that has them. What they submit comes as
	// another Press of the same button, with a Form.
	OpenDialog func(ctx context.Context, d Dialog) error
	Form       *Form
	// WithReason says that this press of a denial asks for a dialog first.
	WithReason bool
}

// Message is something that a person wrote, which may be meant for the bot.
type Message struct {
	Event
	From User
	// Anonymous says that it was sent in the name of a group or channel, whose id From then has.
	Anonymous bool
	Chat      approval.Place
	Title     string // of the chat
	// InThreads says that the chat's conversations are each in a thread, which a message outside
	// them cannot name.
	InThreads bool
	ID        approval.MessageID
	// SentBy is a moment at which it had surely been sent.
	SentBy time.Time

	// Command is in lower case, with no slash, and empty for other text. Text is what follows it.
	Command, Text string
	// Typed is the whole message with any command in it, and with the marks, such as ** and `, that
	// the person's app turned into formatting. It is empty for another bot's command.
	Typed string
	// Addressed says that it names this bot or answers it. One in a private chat need not.
	Addressed bool
	// Quoted says that its words are someone else's, as a forwarded message's are.
	Quoted bool
	// Media says that it has a picture or the like, in place of text.
	Media bool
	// Answers is the message to which it replies, unless that is known not to be the bot's.
	Answers Posted

	// Reply, if set, answers so that only the sender sees it. Otherwise answers go to the chat.
	Reply func(ctx context.Context, m card.Message) error
}
