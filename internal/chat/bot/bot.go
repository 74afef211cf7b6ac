package bot

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
)

// bot connects the gate to one chat service, whose Host it is.
type bot struct {
	*core.Core
	naming   approval.Naming
	service  chat.Service
	store    *store.Store
	agent    *turn.Agent // nil if there is none
	gateURL  string      // where people reach the inbox
	log      *slog.Logger
	delivery *delivery.Reconciler
	monitor  *chat.Monitor
	answers  chan answer
	lead     store.Guard // of the present run
}

func (b *bot) run(ctx context.Context) {
	b.monitor.Begin()
	var background sync.WaitGroup
	background.Go(func() { b.delivery.Run(ctx, b.lead) })
	for range answerWorkers {
		background.Go(func() { b.sendAnswers(ctx) })
	}
	b.service.Listen(ctx, b)
	background.Wait()
	b.monitor.End(ctx)
}

// event is something that one user did in one place.
type event struct {
	*bot
	id   chat.Event
	from chat.User
	chat approval.Place

	// These are set by identify.
	dir      *approval.Directory // as of before the event's own effect
	person   approval.Person
	stranger bool
}

// identify finds out whose event it is. That decides what they are told; the gate checks again what they may do.
func (e *event) identify(ctx context.Context) error {
	dir, err := e.store.Directory(ctx)
	if err != nil {
		return err
	}
	person, enrolled := dir.PersonByAccount(e.from.Account)
	e.dir, e.person, e.stranger = dir, person, !enrolled
	return nil
}

// scope is the chat's binding, for the projects that the person has too.
func (e event) scope() approval.Chat { return e.dir.BindingFor(e.chat, e.person) }

// knownRequest returns nil for an id that names no request, and for one that the person may not know of.
// It is the only way in which an event reads a request before the gate has authorised it.
func (e event) knownRequest(ctx context.Context, id string) (*approval.Request, error) {
	r, err := e.Gate.Request(ctx, id)
	if err != nil {
		return nil, faultOf(err)
	}
	if !e.stranger && !r.ReadableBy(e.person) {
		return nil, nil
	}
	return r, nil
}

// once is the guard of the one write that has the event's effect.
func (e event) once() store.Guard {
	guard := e.lead
	guard.Once = e.id.Stream + ":" + e.id.ID
	return guard
}

// inOrder is once for an order that a later one can undo.
func (e event) inOrder(order store.Order) store.Guard {
	guard := e.once()
	guard.Order = &order
	return guard
}

// order changes nothing if a later one has come first that sets the same subject, which may be empty,
// or touches one that it yields to.
func (e event) order(sets string, yields ...string) store.Order {
	return store.Order{Position: e.id.Position, Sets: e.subject(sets), Yields: e.subjects(yields...)}
}

func (e event) subjects(names ...string) []string {
	var subjects []string
	for _, name := range names {
		subjects = append(subjects, e.subject(name))
	}
	return subjects
}

// subject keeps one stream's orders apart from another's, whose positions do not compare.
func (e event) subject(name string) string {
	if name == "" {
		return ""
	}
	return e.id.Stream + ":" + name
}

// caller is the event's user, for a write under the guard.
func (e event) caller(guard store.Guard) directory.Caller {
	return directory.Caller{Account: e.from.Account, Label: e.from.Label, Surface: e.naming.Service, Chat: e.chat, Guard: guard}
}

// conversation is the user's with the agent, in the event's place.
func (e event) conversation() store.Conversation {
	return store.Conversation{Chat: e.withoutPrivateTopic(e.chat), Speaker: e.from.Account}
}

// withoutPrivateTopic counts the topics of a private chat as the chat.
func (b *bot) withoutPrivateTopic(place approval.Place) approval.Place {
	if b.naming.IsPrivate(place.ID) {
		return place.Whole()
	}
	return place
}

// faultOf drops a refusal, which is an event's outcome, and no reason to handle it again.
func faultOf(err error) error {
	if approval.CodeOf(err) != "" {
		return nil
	}
	return err
}

// ChatMoved implements chat.Host.
func (b *bot) ChatMoved(ctx context.Context, from, to approval.Place) error {
	return b.Gate.MoveChat(ctx, b.lead, from, to)
}

// AccessChanged implements chat.Host. Being added to a chat authorises nothing.
func (b *bot) AccessChanged(ctx context.Context, id chat.Event, place approval.Place, problem string) error {
	guard := b.lead
	if id.ID != "" {
		e := event{bot: b, id: id}
		guard = e.inOrder(e.order("member:" + place.ID))
	}
	return faultOf(b.Keeper.SetChatProblem(ctx, guard, place, problem))
}

// PressesLost implements chat.Host.
func (b *bot) PressesLost(ctx context.Context) error {
	return b.Gate.AskToTapAgain(ctx, b.lead, b.naming.Service)
}

// BoundChats implements chat.Host.
func (b *bot) BoundChats(ctx context.Context) ([]approval.Chat, error) {
	dir, err := b.store.Directory(ctx)
	if err != nil {
		return nil, err
	}
	return dir.BoundOn(b.naming.Service), nil
}

// requestOnRecord finds the request whose card a message is recorded as, or "".
func (b *bot) requestOnRecord(ctx context.Context, in approval.Place, id approval.MessageID) (string, error) {
	recorded, err := b.store.Read(ctx).CardAt(in, id)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	}
	return recorded.RequestID, err
}
