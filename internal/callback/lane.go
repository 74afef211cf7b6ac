package callback

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/cluster"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

const (
	// maxCalls is how many calls a node has open to one receiver.
	maxCalls = 32
	// maxCallsOfAgent is how many of those may be one agent's, so that its slow ones leave room for the others'.
	maxCallsOfAgent = 24
	// After slowAfter failures in a row, a node starts one call each slowInterval, until one succeeds.
	slowAfter    = 8
	slowInterval = time.Second
	// headStart is how long a node leaves a retry that its own section does not cover to the other nodes.
	// Without it, the node that set the wait would be the first to see it end, every time.
	headStart = 3 * lookInterval
	// recordTimeout bounds one attempt to store a try's result, which goes on when the gate is stopping.
	recordTimeout = 3 * time.Second
)

// lane sends to one receiver, apart from all others. Only the goroutine of run changes it.
type lane struct {
	receiver Receiver
	store    *store.Store
	clock    clock.Clock
	node     *cluster.Node
	log      *slog.Logger

	underWay       map[string]string // a callback's id → its agent
	results        chan result
	failuresInARow int
	lastStart      time.Time
	turns          int
	lastTurn       map[string]int // by agent
}

// result is how the work on one callback ended.
type result struct {
	id      string
	posted  bool
	failure failure
}

func newLane(s *store.Store, node *cluster.Node, receiver Receiver, log *slog.Logger) *lane {
	return &lane{
		receiver: receiver, store: s, clock: s.Clock(), node: node, log: log.With("callback", receiver.Name),
		underWay: map[string]string{}, results: make(chan result, maxCalls), lastTurn: map[string]int{},
	}
}

func (l *lane) run(ctx context.Context) {
	for ctx.Err() == nil {
		added := l.store.CallbackWork.Next()
		nextLook := l.clock.At(l.clock.Now().Add(lookInterval))
		_ = l.startDue(ctx) // a database that fails is reported by upkeep, and the next look tries again
		select {
		case finished := <-l.results:
			l.note(finished)
		case <-added:
		case <-nextLook:
		case <-ctx.Done():
		}
	}
	for len(l.underWay) > 0 {
		l.note(<-l.results)
	}
}

// startDue starts on as many of the callbacks that are due as there is room for. Agents take turns,
// since any of them can cause callbacks at will.
func (l *lane) startDue(ctx context.Context) error {
	now := l.clock.Now()
	room := l.room(now)
	if room == 0 {
		return nil
	}
	due, err := l.nextInTurn(ctx, now, room)
	if err != nil {
		return err
	}
	byLastTurn := func(a, b approval.Callback) int { return l.compareTurns(a.Agent, b.Agent) }
	for range room {
		due = l.startable(due, now)
		if len(due) == 0 {
			break
		}
		l.start(ctx, slices.MinFunc(due, byLastTurn), now)
	}
	return nil
}

// startable drops the callbacks that must wait, although they are due.
func (l *lane) startable(due []approval.Callback, now time.Time) []approval.Callback {
	return slices.DeleteFunc(due, func(c approval.Callback) bool {
		leftToOthers := !l.receiver.Covers(c.Agent, c.Project) && now.Sub(c.NextAt) < headStart
		_, started := l.underWay[c.ID]
		return started || leftToOthers
	})
}

func (l *lane) compareTurns(agent, other string) int {
	return cmp.Compare(l.lastTurn[agent], l.lastTurn[other])
}

// nextInTurn lists the callbacks that could start now, of as many agents as there is room for: those
// whose last turn is longest ago.
func (l *lane) nextInTurn(ctx context.Context, now time.Time, room int) ([]approval.Callback, error) {
	read := l.store.Read(ctx)
	agents, err := read.AgentsWithDueCallbacks(l.receiver.Name, now)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(agents, l.compareTurns)
	var ready []approval.Callback
	agentsReady := 0
	for _, agent := range agents {
		// Those that are under way are still listed, until the node has taken them.
		due, err := read.DueCallbacks(l.receiver.Name, agent, now, room+len(l.underWay))
		if err != nil {
			return nil, err
		}
		due = l.startable(due, now)
		due = due[:min(len(due), maxCallsOfAgent-l.callsOf(agent))]
		ready = append(ready, due...)
		if len(due) > 0 {
			agentsReady++
		}
		if agentsReady == room {
			break
		}
	}
	return ready, nil
}

func (l *lane) start(ctx context.Context, c approval.Callback, now time.Time) {
	l.underWay[c.ID] = c.Agent
	l.lastStart = now
	l.turns++
	l.lastTurn[c.Agent] = l.turns
	go func() { l.results <- l.send(ctx, c) }()
}

// callsOf counts an agent's callbacks that are under way.
func (l *lane) callsOf(agent string) (count int) {
	for _, owner := range l.underWay {
		if owner == agent {
			count++
		}
	}
	return count
}

// room is how many calls may start now.
func (l *lane) room(now time.Time) int {
	free := maxCalls - len(l.underWay)
	if l.failuresInARow < slowAfter {
		return free
	}
	if now.Sub(l.lastStart).Abs() < slowInterval { // the clock may have been set back
		return 0
	}
	return min(free, 1)
}

func (l *lane) note(finished result) {
	delete(l.underWay, finished.id)
	if !finished.posted {
		return
	}
	if finished.failure == "" {
		l.failuresInARow = 0
	} else {
		l.failuresInARow++
	}
}

// send takes a callback, posts it, and records how that went.
func (l *lane) send(ctx context.Context, c approval.Callback) result {
	var node string
	var body []byte
	err := l.insist(ctx, func() error {
		node = l.node.ID()
		return l.store.Write(ctx, func(tx *store.Tx) (err error) {
			body, err = take(tx, c, node, l.receiver.Receiver)
			return err
		})
	})
	if err != nil || body == nil {
		return result{id: c.ID}
	}

	f := l.receiver.post(ctx, l.clock, c.ID, body)
	if f != "" && ctx.Err() != nil { // the gate is stopping, which is no fault of the receiver
		return result{id: c.ID}
	}
	_ = l.insist(ctx, func() error { // if the gate stops first, the callback is sent again
		recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
		defer cancel()
		return l.store.Write(recording, func(tx *store.Tx) error { return recordTry(tx, c, node, f) })
	})
	return result{id: c.ID, posted: true, failure: f}
}

// insist repeats a write until it succeeds or ctx ends. One that failed may have taken effect, and
// no other node would touch a callback that was left as this one's.
func (l *lane) insist(ctx context.Context, write func() error) error {
	for tries := 1; ; tries++ {
		retryAt := l.clock.Now().Add(lookInterval)
		err := write()
		if err == nil {
			return nil
		}
		if tries == 1 && ctx.Err() == nil {
			l.log.WarnContext(ctx, "cannot store the progress of a callback, and will keep trying", "error", err)
		}
		if !clock.SleepUntil(ctx, l.clock, retryAt) {
			return ctx.Err()
		}
	}
}
