// Package admission bounds what callers can make one node hold: their calls, the bytes of their
// bodies and answers, their waits and their streams.
//
// A call enters a Room, and gets a Ticket that says what it holds. Whatever would take its token, or
// the room, past a bound is refused at once with api.CodeBusy. The only queue is for a turn to work,
// and no call keeps its turn while it waits for a client or a person.
package admission

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/assent/assent/api"
)

// Room is what a set of tokens shares. It is safe for concurrent use.
type Room struct {
	limits limits
	turns  *semaphore.Weighted
	// largeWork counts the bytes of the large bodies that have a turn. Judging one takes several times its size.
	largeWork *semaphore.Weighted

	mu       sync.Mutex
	used     amounts
	accounts map[string]*account // of the tokens that have a ticket
}

// account is one token's part of a room.
type account struct {
	tickets int
	used    amounts
	turns   *semaphore.Weighted
}

// ForAgents returns the room of all agents, each of which may have so many requests pending.
func ForAgents(pendingPerAgent int) *Room { return newRoom(limitsFor(pendingPerAgent)) }

// ForPeople returns a room that no agent uses. It is larger, since a person reads what many agents send.
func ForPeople() *Room { return newRoom(limitsFor(0).times(4)) }

func newRoom(l limits) *Room {
	return &Room{
		limits: l, accounts: map[string]*account{},
		turns: semaphore.NewWeighted(turnsInAll), largeWork: semaphore.NewWeighted(api.MaxBody),
	}
}

// Purpose says how much room a call may use.
type Purpose int

// The purposes.
const (
	Ordinary Purpose = iota
	// Finishing is a claim, a report or a cancel. It may go half as far again past each bound on what
	// is in flight, so that new calls cannot keep it out.
	Finishing
)

// Ticket is one call's place in a room. A nil one stands for the gate's own work, and its Hold,
// Wait and ResumeWork refuse nothing.
type Ticket struct {
	room    *Room
	tokenID string
	account *account
	purpose Purpose

	held     amounts // under the room's lock
	bodySize int
	hasTurn  bool
}

// Enter admits a call of a token, which must Leave.
func (room *Room) Enter(tokenID string, purpose Purpose) (*Ticket, error) {
	room.mu.Lock()
	own := room.accounts[tokenID]
	if own == nil {
		own = &account{turns: semaphore.NewWeighted(turnsPerToken)}
		room.accounts[tokenID] = own
	}
	own.tickets++
	room.mu.Unlock()

	t := &Ticket{room: room, tokenID: tokenID, account: own, purpose: purpose}
	if err := t.holdOnly(amounts{calls: 1}); err != nil {
		t.Leave()
		return nil, err
	}
	return t, nil
}

// Leave gives back everything. Call it once.
func (t *Ticket) Leave() {
	t.EndTurn()
	_ = t.holdOnly(amounts{}) // to hold less cannot fail
	t.room.mu.Lock()
	defer t.room.mu.Unlock()
	t.account.tickets--
	if t.account.tickets == 0 {
		delete(t.room.accounts, t.tokenID)
	}
}

// holdOnly replaces what the ticket holds, or refuses and changes nothing.
func (t *Ticket) holdOnly(wanted amounts) error {
	room := t.room
	room.mu.Lock()
	defer room.mu.Unlock()
	for r := range resourceCount {
		more := wanted[r] - t.held[r]
		if more <= 0 {
			continue
		}
		if t.account.used[r]+more > t.bound(room.limits.token, r) {
			return errBusy("this token", r)
		}
		if room.used[r]+more > t.bound(room.limits.all, r) {
			return errBusy("the gate", r)
		}
	}
	for r := range resourceCount {
		t.account.used[r] += wanted[r] - t.held[r]
		room.used[r] += wanted[r] - t.held[r]
	}
	t.held = wanted
	return nil
}

func (t *Ticket) bound(bounds amounts, r resource) int {
	if t.purpose == Finishing && r.inFlight() {
		return bounds[r] + bounds[r]/2
	}
	return bounds[r]
}

// Hold makes room for a body or an answer of a size. A call counts as the largest that it has named.
// One larger than a token's whole share counts as that share, so it gets through when it is alone.
func (t *Ticket) Hold(size int) error {
	if t == nil || t.held[waits] > 0 { // a wait has counted its request already
		return nil
	}
	wanted := t.held
	if size <= Small {
		wanted[smallBytes] = max(wanted[smallBytes], size)
	} else {
		wanted[largeBytes] = max(wanted[largeBytes], min(size, t.room.limits.token[largeBytes]))
	}
	return t.holdOnly(wanted)
}

// ReleaseBytes undoes every Hold.
func (t *Ticket) ReleaseBytes() {
	wanted := t.held
	wanted[smallBytes], wanted[largeBytes] = 0, 0
	_ = t.holdOnly(wanted) // to hold less cannot fail
}

// TakeTurn waits until the call, whose body has arrived, may be worked on. Turns go in the order of asking.
func (t *Ticket) TakeTurn(ctx context.Context, bodySize int) error {
	t.bodySize = bodySize
	if err := t.account.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	if err := t.takeLargeWork(ctx); err != nil {
		t.account.turns.Release(1)
		return err
	}
	if err := t.room.turns.Acquire(ctx, 1); err != nil {
		t.releaseLargeWork()
		t.account.turns.Release(1)
		return err
	}
	t.hasTurn = true
	return nil
}

// ResumeWork takes a turn again for a call that gave its own up to wait. Many waits can end at once.
func (t *Ticket) ResumeWork(ctx context.Context) error {
	if t == nil || t.hasTurn {
		return nil
	}
	return t.TakeTurn(ctx, t.bodySize)
}

func (t *Ticket) takeLargeWork(ctx context.Context) error {
	if t.bodySize <= Small {
		return nil
	}
	return t.room.largeWork.Acquire(ctx, int64(t.bodySize))
}

func (t *Ticket) releaseLargeWork() {
	if t.bodySize > Small {
		t.room.largeWork.Release(int64(t.bodySize))
	}
}

// EndTurn lets another call be worked on. It comes before any write to the client, who may be slow.
func (t *Ticket) EndTurn() {
	if !t.hasTurn {
		return
	}
	t.hasTurn = false
	t.room.turns.Release(1)
	t.releaseLargeWork()
	t.account.turns.Release(1)
}

// Wait turns the call into a wait, which keeps its body and a stored request of a size.
func (t *Ticket) Wait(requestSize int) error {
	if t == nil {
		return nil
	}
	wanted := amounts{waits: 1}
	if size := t.bodySize + requestSize; size <= 2*Small {
		wanted[smallWaitingBytes] = size
	} else {
		wanted[largeWaitingBytes] = min(size, t.room.limits.token[largeWaitingBytes])
	}
	return t.become(wanted)
}

// Stream turns the call into an event stream, which holds each event while it sends it.
func (t *Ticket) Stream() error { return t.become(amounts{streams: 1}) }

func (t *Ticket) become(wanted amounts) error {
	if err := t.holdOnly(wanted); err != nil {
		return err
	}
	t.EndTurn()
	return nil
}

type ticketKey struct{}

// With returns a context that carries a call's ticket.
func With(ctx context.Context, t *Ticket) context.Context {
	return context.WithValue(ctx, ticketKey{}, t)
}

// Of returns the ticket of the call that a context belongs to, or nil.
func Of(ctx context.Context) *Ticket {
	t, _ := ctx.Value(ticketKey{}).(*Ticket)
	return t
}
