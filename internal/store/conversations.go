package store

import (
	"time"

	"github.com/assent/assent/internal/approval"
)

// Conversation is what one person says to the agent in one chat and topic.
type Conversation struct {
	Chat    approval.Place
	Speaker approval.Account // as the chat service reported it
}

const inConversation = `WHERE place = ? AND account = ?`

func (c Conversation) key(more ...any) []any {
	return append([]any{c.Chat.String(), c.Speaker.String()}, more...)
}

func conversationFields[T any](at func(*T) *Conversation) []field[T] {
	return []field[T]{
		spelled("place", func(t *T) *approval.Place { return &at(t).Chat }),
		spelled("account", func(t *T) *approval.Account { return &at(t).Speaker }),
	}
}

// SessionState says what the agent may know of a session's name.
type SessionState string

// The states of a session.
const (
	SessionFresh       SessionState = "fresh"       // no turn has been given the name
	SessionTried       SessionState = "tried"       // one has, but has not ended well
	SessionEstablished SessionState = "established" // one has ended well, so the agent can resume it
)

// ChatSession is a run of turns that the agent remembers as one.
type ChatSession struct {
	ID int64
	Conversation
	Name   string // a UUID
	State  SessionState
	Title  string // the start of its first message, masked
	Chosen int64
	// Projects is the widest limit under which it has had a message or a turn. Empty means every project.
	Projects []string
}

var chatSessionState = []field[ChatSession]{
	text("name", func(s *ChatSession) *string { return &s.Name }),
	text("state", func(s *ChatSession) *SessionState { return &s.State }),
	freeText("title", func(s *ChatSession) *string { return &s.Title }),
	list("projects", func(s *ChatSession) *[]string { return &s.Projects }),
}

var chatSessions = newTable("chat_sessions", append(append(conversationFields(func(s *ChatSession) *Conversation { return &s.Conversation }),
	number("id", func(s *ChatSession) *int64 { return &s.ID }),
	number("chosen", func(s *ChatSession) *int64 { return &s.Chosen }),
), chatSessionState...)...)

// ChatSession finds a session of a conversation, and none of any other.
func (r Reader) ChatSession(c Conversation, id int64) (ChatSession, error) {
	return chatSessions.one(r, inConversation+` AND id = ?`, c.key(id)...)
}

// ChatSessions lists a conversation's latest sessions, with the current one first.
func (r Reader) ChatSessions(c Conversation, limit int) ([]ChatSession, error) {
	return chatSessions.all(r, inConversation+` ORDER BY chosen DESC LIMIT ?`, c.key(limit)...)
}

// AddChatSession stores a fresh session as its conversation's current one.
func (tx *Tx) AddChatSession(c Conversation, name string) (ChatSession, error) {
	s := ChatSession{Conversation: c, Name: name, State: SessionFresh}
	if err := tx.row(`SELECT coalesce(max(id), 0) + 1 FROM chat_sessions`, nil, &s.ID); err != nil {
		return s, err
	}
	if err := chatSessions.insert(tx, &s); err != nil {
		return s, err
	}
	return s, tx.ChooseChatSession(s)
}

// ChooseChatSession makes a session its conversation's current one.
func (tx *Tx) ChooseChatSession(s ChatSession) error {
	return tx.exec(`UPDATE chat_sessions SET chosen = (SELECT max(chosen) + 1 FROM chat_sessions `+inConversation+`) WHERE id = ?`, s.key(s.ID)...)
}

// SaveChatSession stores a session's name, state, title and projects.
func (tx *Tx) SaveChatSession(s ChatSession) error {
	return tx.exec(`UPDATE chat_sessions SET `+assignments(chatSessionState)+` WHERE id = ?`, append(values(chatSessionState, &s), s.ID)...)
}

// TurnState says how far a turn has come.
type TurnState string

// The states of a turn.
const (
	TurnQueued   TurnState = "queued"
	TurnRunning  TurnState = "running"
	TurnAnswered TurnState = "answered" // only its reply is still to be sent
)

// ChatTurn is one message to the agent, and what has come of it.
type ChatTurn struct {
	ID         string
	Position   int64 // rises in the order in which messages were written, on one service
	ReceivedAt time.Time
	Conversation
	SessionID int64
	// Thread and MessageID are where the reply goes.
	Thread    string
	MessageID approval.MessageID

	State         TurnState
	Node, TokenID string
	Stopped       bool   // its person has asked for it to end
	Message       string // as written, and erased when the turn starts
	Reply         string // the agent's words, masked
	Remark        string // the gate's own
}

var chatTurnState = []field[ChatTurn]{
	text("state", func(t *ChatTurn) *TurnState { return &t.State }),
	text("node", func(t *ChatTurn) *string { return &t.Node }),
	text("token_id", func(t *ChatTurn) *string { return &t.TokenID }),
	flag("stopped", func(t *ChatTurn) *bool { return &t.Stopped }),
	freeText("message", func(t *ChatTurn) *string { return &t.Message }),
	freeText("reply", func(t *ChatTurn) *string { return &t.Reply }),
	freeText("remark", func(t *ChatTurn) *string { return &t.Remark }),
}

var chatTurns = newTable("chat_turns", append(append(conversationFields(func(t *ChatTurn) *Conversation { return &t.Conversation }),
	text("id", func(t *ChatTurn) *string { return &t.ID }),
	number("position", func(t *ChatTurn) *int64 { return &t.Position }),
	moment("received_at", func(t *ChatTurn) *time.Time { return &t.ReceivedAt }),
	number("session_id", func(t *ChatTurn) *int64 { return &t.SessionID }),
	text("thread", func(t *ChatTurn) *string { return &t.Thread }),
	text("message_id", func(t *ChatTurn) *approval.MessageID { return &t.MessageID }),
), chatTurnState...)...)

// ChatTurn finds a turn whose reply has not been sent.
func (r Reader) ChatTurn(id string) (ChatTurn, error) { return chatTurns.one(r, `WHERE id = ?`, id) }

// ChatTurns lists the turns of every conversation in order, from the one that has waited longest.
func (r Reader) ChatTurns() ([]ChatTurn, error) {
	return chatTurns.all(r, `ORDER BY min(received_at) OVER (PARTITION BY place, account), position`)
}

// AddChatTurn stores a new turn.
func (tx *Tx) AddChatTurn(t ChatTurn) error { return chatTurns.insert(tx, &t) }

// SaveChatTurn stores a turn that was read in this transaction.
func (tx *Tx) SaveChatTurn(t ChatTurn) error {
	return tx.exec(`UPDATE chat_turns SET `+assignments(chatTurnState)+` WHERE id = ?`, append(values(chatTurnState, &t), t.ID)...)
}

// DeleteChatTurn forgets a turn.
func (tx *Tx) DeleteChatTurn(id string) error {
	return tx.exec(`DELETE FROM chat_turns WHERE id = ?`, id)
}

// TicketTold marks a proposal whose ending its agent has been told.
const TicketTold TicketKind = "told"

// UntoldProposals lists the proposals of a person's turns in a chat that were decided after a time
// and have ended, oldest first, less those with a TicketTold and those of an earlier person of that name.
func (r Reader) UntoldProposals(chat approval.Place, person string, after time.Time) ([]string, error) {
	return column[string](r, `SELECT id FROM requests WHERE kind = 'staged' AND agent = 'chat' AND place = ?
		AND decided_at > ? AND initiator = ? AND due_at = 0
		AND created_at >= (SELECT people.created_at FROM people WHERE people.name = requests.initiator)
		AND NOT EXISTS (SELECT 1 FROM tickets WHERE tickets.kind = ? AND tickets.name = requests.id) ORDER BY seq`,
		chat.String(), micros(after), person, string(TicketTold))
}
