// Package turn runs an agent in answer to people's messages. It knows no chat service.
//
// A conversation is one person's, in one chat and topic: it has its own sessions and its own queue,
// so no turn reads or acts on what someone else said. A turn is stored before its message is
// confirmed, and is started at most once.
package turn

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/secret"
)

// The defaults of Config.
const (
	DefaultTimeout  = 30 * time.Minute
	DefaultMaxTurns = 4
)

const (
	// MaxQueued is how many of one conversation's messages may wait.
	MaxQueued      = 5
	listedSessions = 8
	titleLength    = 40
)

// Config describes the agent. A zero duration or limit takes its default.
type Config struct {
	Command  []string
	Dir      string
	Env      []string // the names of further variables that are passed on
	Timeout  time.Duration
	MaxTurns int    // running at once
	URL      string // where the agent reaches this gate
	Home     string // if set, where its assent commands find the gate's certificate
	// Sandbox is what the confinement of all turns has in common. Unconfined runs them without.
	Sandbox    sandbox.Turn
	Unconfined bool
	// HomeFiles, if set, gives by path what a confined turn finds in the gate's home.
	HomeFiles func() map[string]string
}

// Agent takes messages, and answers them while Run runs. Its methods return an *approval.Refusal
// with words for the person, or a fault of the store. Each makes at most one write.
type Agent struct {
	config Config
	gate   *gate.Gate
	store  *store.Store
	clock  clock.Clock
	log    *slog.Logger
	news   chan struct{}
}

// New fails if the command could not be started.
func New(config Config, g *gate.Gate, s *store.Store, log *slog.Logger) (*Agent, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	config.MaxTurns = cmp.Or(config.MaxTurns, DefaultMaxTurns)
	if config.Dir == "" {
		config.Dir = defaultDir()
	}
	if err := config.CheckSandbox(); err != nil {
		log.Error("chat turns will be refused", "error", err)
	}
	return &Agent{config: config, gate: g, store: s, clock: s.Clock(), log: log, news: make(chan struct{}, 1)}, nil
}

// write changes a conversation, and has Run look again.
func (a *Agent) write(ctx context.Context, guard store.Guard, change func(*store.Tx) error) error {
	err := a.store.WriteUnder(ctx, guard, change)
	select {
	case a.news <- struct{}{}:
	default:
	}
	return err
}

// Message is something that a person wrote to the agent.
type Message struct {
	store.Conversation
	Position int64  // rises in the order of writing
	Thread   string // with ID, where the reply goes
	ID       approval.MessageID
	Text     string
}

// Taken says what became of a message that was queued.
type Taken struct {
	Ahead int // the conversation's turns that go first
	// StartsAfresh says that the current session knew of a project that is no longer the conversation's.
	StartsAfresh bool
}

// Take queues a turn in the conversation's current session.
func (a *Agent) Take(ctx context.Context, guard store.Guard, m Message) (taken Taken, err error) {
	err = a.write(ctx, guard, func(tx *store.Tx) error {
		if err := admit(tx.Directory(), m.Conversation); err != nil {
			return err
		}
		activity, err := activityOf(tx.Reader, m.Speaker, approval.Reach{Place: m.Chat})
		if err != nil {
			return err
		}
		taken = Taken{Ahead: activity.Queued}
		if taken.Ahead >= MaxQueued {
			return approval.Refuse(api.CodeTooMany, "%d of your messages wait already, so this one was not passed on. "+
				"Send it again later, or drop them with /stop.", taken.Ahead)
		}
		if activity.Running {
			taken.Ahead++
		}
		session, afresh, err := sessionFor(tx, m)
		if err != nil {
			return err
		}
		taken.StartsAfresh = afresh
		return tx.AddChatTurn(store.ChatTurn{
			ID: secret.NewID(), Position: m.Position, ReceivedAt: tx.Now, Conversation: m.Conversation, SessionID: session.ID,
			Thread: m.Thread, MessageID: m.ID, State: store.TurnQueued, Message: m.Text,
		})
	})
	return taken, err
}

// admit is checked when a message comes, and again when its turn starts.
func admit(dir *approval.Directory, c store.Conversation) error {
	person, enrolled := dir.PersonByAccount(c.Speaker)
	switch binding := dir.BindingFor(c.Chat, person); {
	case !enrolled:
		return approval.Refuse(approval.CodeNotEnrolled, "You are not enrolled, so the agent did not get your message.")
	case person.OnlyReads():
		return approval.Refuse(api.CodeForbidden, "You are an auditor, and an auditor only reads, so the agent does not work for you.")
	case !binding.Bound:
		return approval.Refuse(approval.CodeWrongChat, "This chat is not bound, so the agent did not get your message. Send /bind, then write again.")
	case binding.Brief:
		return approval.Refuse(approval.CodeWrongChat, "This chat is brief, so the agent does not speak here. Write to me in another.")
	case approval.CoversNothing(binding.Projects):
		return approval.Refuse(approval.CodeWrongChat, "This chat covers none of your projects, so the agent does not work for you here. Write to me in another.")
	}
	return nil
}

// scopeOf is the binding of a conversation's chat, for the projects that its speaker has too.
func scopeOf(dir *approval.Directory, c store.Conversation) approval.Chat {
	person, _ := dir.PersonByAccount(c.Speaker)
	return dir.BindingFor(dir.Current(c.Chat), person)
}

// withinScope reports whether a conversation still has every project that one of its sessions has had.
// The agent remembers what it read there, so a session that is not is neither resumed nor listed.
func withinScope(dir *approval.Directory, session store.ChatSession) bool {
	isUnused := session.State == store.SessionFresh && session.Title == ""
	return isUnused || approval.CoversAll(scopeOf(dir, session.Conversation).Projects, session.Projects)
}

// MayHear reports whether a turn's chat and speaker may still be shown the agent's reply.
func (a *Agent) MayHear(ctx context.Context, turn store.ChatTurn) (bool, error) {
	session, err := a.store.Read(ctx).ChatSession(turn.Conversation, turn.SessionID)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	dir, err := a.store.Directory(ctx)
	if err != nil {
		return false, err
	}
	scope := scopeOf(dir, turn.Conversation)
	return scope.Bound && !scope.Brief && withinScope(dir, session), nil
}

// sessionFor returns the session that takes a message. Afresh says that the current one could not.
func sessionFor(tx *store.Tx, m Message) (session store.ChatSession, afresh bool, err error) {
	session, err = freshOrCurrent(tx, m.Conversation, func(current store.ChatSession) bool {
		afresh = !withinScope(tx.Directory(), current)
		return !afresh
	})
	if err != nil {
		return session, false, err
	}
	if session.Title != "" {
		return session, false, nil
	}
	masked, _ := redact.Text(m.Text)
	session.Title = approval.Shorten(masked, titleLength)
	session.Projects = scopeOf(tx.Directory(), m.Conversation).Projects
	return session, afresh, tx.SaveChatSession(session)
}

// freshOrCurrent returns the current session if it will do, and otherwise starts one.
func freshOrCurrent(tx *store.Tx, c store.Conversation, willDo func(store.ChatSession) bool) (store.ChatSession, error) {
	current, err := tx.ChatSessions(c, 1)
	if err != nil {
		return store.ChatSession{}, err
	}
	if len(current) == 1 && willDo(current[0]) {
		return current[0], nil
	}
	return tx.AddChatSession(c, uuid.NewString())
}

// NewSession starts a session for the messages to come. Those that wait keep theirs.
func (a *Agent) NewSession(ctx context.Context, guard store.Guard, c store.Conversation) error {
	return a.write(ctx, guard, func(tx *store.Tx) error {
		if err := admit(tx.Directory(), c); err != nil {
			return err
		}
		_, err := freshOrCurrent(tx, c, func(s store.ChatSession) bool { return s.Title == "" })
		return err
	})
}

// Sessions lists a conversation's latest sessions, with the current one first. That has no ID if it has yet to be started.
func (a *Agent) Sessions(ctx context.Context, c store.Conversation) ([]store.ChatSession, error) {
	dir, err := a.store.Directory(ctx)
	if err == nil {
		err = admit(dir, c)
	}
	if err != nil {
		return nil, err
	}
	sessions, err := a.store.Read(ctx).ChatSessions(c, listedSessions)
	if err != nil {
		return nil, err
	}
	if len(sessions) > 0 && !withinScope(dir, sessions[0]) {
		sessions[0] = store.ChatSession{Conversation: c, State: store.SessionFresh} // as the next message will start it
	}
	return slices.DeleteFunc(sessions, func(s store.ChatSession) bool { return !withinScope(dir, s) }), nil
}

// Switch makes one of the conversation's own sessions its current one.
func (a *Agent) Switch(ctx context.Context, guard store.Guard, c store.Conversation, id int64) error {
	return a.write(ctx, guard, func(tx *store.Tx) error {
		if err := admit(tx.Directory(), c); err != nil {
			return err
		}
		session, err := tx.ChatSession(c, id)
		outOfScope := err == nil && !withinScope(tx.Directory(), session)
		if outOfScope || errors.Is(err, store.ErrNotFound) {
			return approval.Refuse(api.CodeNotYours, "That is not a session of yours in this chat.")
		} else if err != nil {
			return err
		}
		return tx.ChooseChatSession(session)
	})
}

// Activity is what a conversation has under way.
type Activity struct {
	Running bool
	Queued  int
}

// Activity reads what a person has under way within reach.
func (a *Agent) Activity(ctx context.Context, speaker approval.Account, in approval.Reach) (Activity, error) {
	return activityOf(a.store.Read(ctx), speaker, in)
}

func activityOf(read store.Reader, speaker approval.Account, in approval.Reach) (activity Activity, err error) {
	turns, err := turnsOf(read, speaker, in)
	for _, turn := range turns {
		activity.Running = activity.Running || turn.State == store.TurnRunning
		if turn.State == store.TurnQueued {
			activity.Queued++
		}
	}
	return activity, err
}

func turnsOf(read store.Reader, speaker approval.Account, in approval.Reach) ([]store.ChatTurn, error) {
	turns, err := read.ChatTurns()
	return slices.DeleteFunc(turns, func(t store.ChatTurn) bool { return t.Speaker != speaker || !in.Includes(t.Chat) }), err
}

// Stop ends a person's running turns within reach and drops their waiting ones, of the messages
// before a position. It returns what it found.
func (a *Agent) Stop(ctx context.Context, guard store.Guard, speaker approval.Account, in approval.Reach, before int64) (Activity, error) {
	var found Activity
	err := a.write(ctx, guard, func(tx *store.Tx) error {
		found = Activity{}
		turns, err := turnsOf(tx.Reader, speaker, in)
		if err != nil {
			return err
		}
		for _, turn := range turns {
			switch {
			case turn.Position > before:
			case turn.State == store.TurnQueued:
				found.Queued++
				err = tx.DeleteChatTurn(turn.ID)
			case turn.State == store.TurnRunning:
				found.Running, turn.Stopped = true, true
				err = tx.SaveChatTurn(turn)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return found, err
}
