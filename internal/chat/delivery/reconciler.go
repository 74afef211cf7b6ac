// Package delivery keeps the cards in one service's chats true to their requests, and sends those
// chats the messages in the outbox.
//
// It is a reconciler, not a queue: it looks for cards that are out of date, makes each message match
// its request as it stands now, and records success afterwards. A decision during a broadcast, a
// rate limit, a crash and a restart are then all the same case.
package delivery

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

const (
	// sweepInterval is the backstop for changes that woke nobody.
	sweepInterval = 30 * time.Second
	// patience is how long a chat's next call waits for the one before. It keeps messages in order,
	// without letting a stalled call hold up the rest.
	patience = 2 * time.Second
	// shutdownGrace is how long closing edits get at shutdown.
	shutdownGrace = 2 * time.Second
	// memory is how long a quiet chat or card is remembered. It outlasts every rate's span.
	memory = 5 * time.Minute
)

// rank orders the calls that wait for a budget, lowest first.
type rank int

const (
	rankFree    rank = iota // needs no call
	rankOverdue             // a reminder, the notice of a backlog, or a reply that has let cards go first for long enough
	rankUrgent              // a new card, its document, or the edit that takes its buttons away
	rankReply
	rankRoutine // any other edit
	rankStranger
	rankRecheck // an edit that most likely changes nothing
)

// Reconciler makes every call that writes to a chat, so that all of them share its budget. One
// goroutine owns its state and starts the calls, each in a goroutine of its own.
type Reconciler struct {
	*core.Core
	store  *store.Store
	naming approval.Naming
	sender chat.Sender
	limits chat.Limits
	lead   store.Guard // of the present Run
	clock  clock.Clock
	log    *slog.Logger

	posted   chan *queuedReply
	finished chan func() // what a call's end changes in the state below

	sending sync.Map // the ids of cards that were read for a call, and not yet recorded

	chats     map[approval.Place]*traffic
	cards     map[int64]*cardState
	backlog   backlog
	outbox    outbox
	overall   window
	edits     window
	strangers window
	running   int
	blind     bool // the last look at the cards failed
	leaving   bool
}

// traffic is the calls to one chat.
type traffic struct {
	budget
	place     approval.Place
	bells     map[approval.Place]*bell
	strangers window
	replies   []*queuedReply
	calls     int       // started so far, which tells the newest from older ones
	busyUntil time.Time // when patience with the newest call runs out; zero once it has ended
	used      time.Time
	// closedLast says that a card was closed here since the last was sent, so a new card has the next turn.
	closedLast bool
}

// candidate is something that could be started.
type candidate struct {
	chat      *traffic
	rank      rank
	failures  int
	turn      int // 1 for a call that lets the others of its rank go first, and -1 for one that goes before them
	backlog   int64
	order     int64
	notBefore time.Time
	leave     reserve
	edits     bool // the call is an edit
	start     func(ctx context.Context)
}

// New returns a Reconciler, which does nothing until Run.
func New(c *core.Core, s *store.Store, naming approval.Naming, sender chat.Sender, log *slog.Logger) *Reconciler {
	return &Reconciler{
		Core: c, store: s, naming: naming, sender: sender, limits: sender.Limits(), clock: c.Clock, log: log,
		posted: make(chan *queuedReply, maxPosted), finished: make(chan func()),
		chats:     map[approval.Place]*traffic{},
		overall:   windowOf(sender.Limits().Overall),
		edits:     windowOf(sender.Limits().Edits),
		strangers: window{limit: strangerRepliesOverall, span: time.Minute},
	}
}

// Run works until ctx ends, and then gives calls under way and closing edits a brief chance.
// It may be called again, and then trusts nothing that it knew of cards: another node may have led.
func (r *Reconciler) Run(ctx context.Context, lead store.Guard) {
	r.lead = lead
	r.cards, r.backlog, r.leaving = map[int64]*cardState{}, backlog{}, false
	r.outbox = outbox{}
	for _, to := range r.chats {
		clear(to.bells)
	}
	r.takeOver(ctx)
	var rechecking sync.WaitGroup
	rechecking.Go(func() { r.recheckWhenDue(ctx) })
	defer rechecking.Wait()
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	for ctx.Err() == nil {
		changed := r.store.ChatWork.Next()
		next := r.pass(work)
		select {
		case <-changed:
		case <-r.outbox.changed:
		case <-r.clock.At(next):
		case reply := <-r.posted:
			r.admit(reply)
		case apply := <-r.finished:
			apply()
		case <-ctx.Done():
		}
	}
	defer time.AfterFunc(shutdownGrace, abandon).Stop()
	r.leave(work)
	r.dropReplies()
}

// leave tries each closing edit once more, for as long as ctx and the budgets allow.
func (r *Reconciler) leave(ctx context.Context) {
	r.leaving = true
	for _, c := range r.cards {
		c.retry = retry{}
	}
	deadline := r.clock.Now().Add(shutdownGrace)
	for ctx.Err() == nil {
		next := r.pass(ctx)
		if r.running == 0 && (r.blind || !next.Before(deadline)) {
			return
		}
		select {
		case <-r.clock.At(next):
		case apply := <-r.finished:
			apply()
		case <-ctx.Done():
		}
	}
	for r.running > 0 {
		(<-r.finished)()
	}
}

// pass starts all that can start now, and returns when time alone could let more start.
func (r *Reconciler) pass(ctx context.Context) time.Time {
	r.collect()
	err := r.look(ctx)
	if err == nil {
		err = r.countBacklog(ctx)
	}
	err = errors.Join(err, r.lookAtOutbox(ctx))
	if err != nil && !r.blind && ctx.Err() == nil {
		r.log.ErrorContext(ctx, "cannot read which cards are out of date; trying again each second", "error", err)
	}
	now := r.clock.Now()
	next := now.Add(sweepInterval)
	r.blind = err != nil
	if r.blind {
		next = now.Add(time.Second)
	}
	candidates := slices.Concat(r.cardCandidates(), r.replyCandidates(now), r.letterCandidates(), r.noticeCandidates())
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.failures, b.failures),
			cmp.Compare(a.turn, b.turn), cmp.Compare(a.backlog, b.backlog), cmp.Compare(a.order, b.order))
	})
	for _, c := range candidates {
		at := c.notBefore
		if c.rank != rankFree {
			at = latest(at, c.chat.busyUntil)
			at = latest(at, c.chat.opensAt(now, c.leave))
			at = latest(at, r.overall.sparingOpensAt(now, c.leave.overall))
		}
		if c.edits {
			at = latest(at, r.edits.sparingOpensAt(now, c.leave.edits))
		}
		if !at.After(now) {
			if c.edits {
				r.edits.record(now)
			}
			c.start(ctx)
		} else if at.Before(next) {
			next = at
		}
	}
	r.forget(now)
	return next
}

// collect takes in all that is ready, so that a burst of events costs one pass.
func (r *Reconciler) collect() {
	for range len(r.posted) + r.running {
		select {
		case reply := <-r.posted:
			r.admit(reply)
		case apply := <-r.finished:
			apply()
		default:
			return
		}
	}
}

// trafficTo returns the traffic of the whole chat that a place is in.
func (r *Reconciler) trafficTo(place approval.Place) *traffic {
	c := r.chats[place.Whole()]
	if c == nil {
		private := r.naming.IsPrivate(place.ID)
		c = &traffic{
			place: place.Whole(), budget: newBudget(r.limits, private), strangers: newStrangerWindow(private),
			bells: map[approval.Place]*bell{},
		}
		r.chats[c.place] = c
	}
	c.used = r.clock.Now()
	return c
}

func (r *Reconciler) forget(now time.Time) {
	for id, c := range r.chats {
		if len(c.replies) == 0 && now.Sub(latest(c.used, c.heldUntil)) > memory {
			delete(r.chats, id)
		}
	}
	for id, c := range r.cards {
		if !c.due() && !c.running && now.Sub(c.seen) > memory {
			delete(r.cards, id)
		}
	}
}

// spawn runs work in the background, and then the function that it returns in the owning goroutine.
func (r *Reconciler) spawn(work func() (apply func())) {
	r.running++
	go func() {
		apply := work()
		r.finished <- func() {
			r.running--
			apply()
		}
	}()
}

// call is callAside for a call that the chat's next one waits for, which keeps messages in order.
func (r *Reconciler) call(to *traffic, work func() (failure *chat.Error, apply func())) {
	to.calls++
	to.busyUntil = r.clock.Now().Add(patience)
	turn := to.calls
	r.callAside(to, func() (*chat.Error, func()) {
		failure, apply := work()
		return failure, func() {
			if to.calls == turn {
				to.busyUntil = time.Time{}
			}
			apply()
		}
	})
}

// callAside spends a chat's budget on one call to it. Work returns how the call failed, if it did.
func (r *Reconciler) callAside(to *traffic, work func() (failure *chat.Error, apply func())) {
	now := r.clock.Now()
	to.spend(now)
	r.overall.record(now)
	r.spawn(func() func() {
		failure, apply := work()
		return func() {
			if failure != nil && failure.Kind == chat.RetryAfter {
				held := &to.heldUntil
				if failure.AllEdits {
					held = &r.edits.heldUntil
				}
				*held = latest(*held, r.clock.Now().Add(max(failure.Wait, time.Second)))
				r.log.Warn("told to slow down", "chat", to.place, "wait", failure.Wait)
			}
			apply()
		}
	})
}

// learn stores what a call showed about its whole chat.
func (r *Reconciler) learn(ctx context.Context, place approval.Place, failure *chat.Error) error {
	switch {
	case failure == nil:
		return r.Keeper.SetChatProblem(ctx, r.lead, place.Whole(), "")
	case failure.Kind == chat.ChatClosed:
		return r.Keeper.SetChatProblem(ctx, r.lead, place.Whole(), failure.Why)
	case failure.Kind == chat.Moved:
		return r.Gate.MoveChat(ctx, r.lead, place.Whole(), failure.MovedTo)
	}
	return nil
}

// retry is the backoff of one thing that fails.
type retry struct {
	failures  int
	notBefore time.Time
}

func (t *retry) fail(now time.Time) {
	t.failures++
	t.notBefore = now.Add(chat.Backoff(t.failures))
}
