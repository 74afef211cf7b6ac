package approval

import (
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/api"
)

const telegramPrefix = "telegram:"

// ChatRef names a Telegram chat, or one topic of a forum. The zero value is no chat.
type ChatRef struct {
	ID    int64
	Topic int64
}

// ParseChat reads "telegram:ID" or "telegram:ID:TOPIC".
func ParseChat(s string) (ChatRef, error) {
	rest, ok := strings.CutPrefix(s, telegramPrefix)
	idText, topicText, hasTopic := strings.Cut(rest, ":")
	id, err := strconv.ParseInt(idText, 10, 64)
	var topic int64
	if err == nil && hasTopic {
		topic, err = strconv.ParseInt(topicText, 10, 32)
	}
	if !ok || err != nil || id == 0 || topic < 0 {
		return ChatRef{}, Refuse(api.CodeInvalid, "chat must be telegram:ID or telegram:ID:TOPIC, with numeric ids")
	}
	return NewChatRef(id, topic), nil
}

// NewChatRef names a chat and topic. A forum's General topic has the id 1 in links, but none in
// the Bot API, which refuses to send there by that id.
func NewChatRef(id, topic int64) ChatRef {
	if topic == 1 {
		topic = 0
	}
	return ChatRef{ID: id, Topic: topic}
}

func (c ChatRef) String() string {
	if c.ID == 0 {
		return ""
	}
	s := telegramPrefix + strconv.FormatInt(c.ID, 10)
	if c.Topic != 0 {
		s += ":" + strconv.FormatInt(c.Topic, 10)
	}
	return s
}

// Private reports whether this is a chat with one person, whose id it then shares.
func (c ChatRef) Private() bool { return c.ID > 0 }

// Chat is a binding. It is kept after it is unbound, so that binding again cannot widen its scope.
type Chat struct {
	ChatRef
	Title    string
	Bound    bool
	Brief    bool     // sees only agent, tool and status, and may only deny
	Projects []string // empty means every project
	Inherits bool     // a topic whose limits are its group's, and change with them
	Problem  string   // why the bot cannot write there, as last seen
	MovedTo  int64    // the supergroup that this group became
}

// Covers reports whether the chat may be shown a request of the project.
func (c Chat) Covers(project string) bool {
	return c.Bound && (len(c.Projects) == 0 || slices.Contains(c.Projects, project))
}

// ShowsWhole reports whether the chat may be shown more of a project's work than a brief card says.
func (c Chat) ShowsWhole(project string) bool { return !c.Brief && c.Covers(project) }

// Route is a chat that a request goes to.
type Route struct {
	Chat  ChatRef
	Brief bool
}

// Card is one copy of a request in one chat. It is out of date while Shown is below Wanted.
type Card struct {
	ID        int64
	RequestID string
	Route
	MessageID  int64 // 0 until the card has been sent
	DocumentID int64 // the message with the whole arguments, once it has arrived
	Moved      bool  // a newer copy in the same chat carries the buttons
	Backlog    int64 // its agent's pending requests when it was made; fewer go first, so agents take turns
	Wanted     int64 // rises with each change that the card must show
	Shown      int64
	Failure    string // why delivery was given up
}

// OwnAccount reports whether a Telegram id can be one person's. Telegram shows three fixed ids for
// everyone who posts as an anonymous admin, as a channel, or through a linked channel.
func OwnAccount(id int64) bool {
	return id > 0 && id < 1<<40 && id != 1087968824 && id != 136817688 && id != 777000
}
