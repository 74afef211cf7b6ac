package gate

import (
	"context"
	"sync"
	"time"

	"github.com/assent/assent/internal/admission"
	"github.com/assent/assent/internal/approval"
)

const (
	// ShortestHoldWait keeps a caller from asking for heartbeats that would be work for the gate.
	ShortestHoldWait = 6 * time.Second
	// checkLife is how long one check of the database serves every heartbeat.
	checkLife    = 500 * time.Millisecond
	checkTimeout = 5 * time.Second
)

// Hold is a wait that lasts for as long as its caller answers heartbeats. It gives no answer and makes no
// claim, so nothing is ever started for a caller that does not come back for it.
type Hold struct {
	gate *Gate
	*waiting
	tokenID string
	wait    Wait
	node    string // the lease under which other nodes know of this caller
}

// Line is the connection to the caller of a hold.
type Line interface {
	// Beat sends a heartbeat.
	Beat() error
	// Echoes delivers a value for each heartbeat that the caller answers.
	Echoes() <-chan struct{}
}

// Hold begins a hold, which must be released. Wait.For is how long either end may be silent, so each notices
// that the other has gone as soon as it would if the caller repeated an ordinary wait of that length.
func (g *Gate) Hold(ctx context.Context, token approval.Token, id string, wait Wait) (*Hold, error) {
	node := g.node.ID()
	w, err := g.beginWait(ctx, token, id, wait.For, wait.satisfied)
	if err != nil {
		return nil, err
	}
	if err := admission.Of(ctx).Wait(w.request.Size()); err != nil {
		w.end()
		return nil, err
	}
	return &Hold{gate: g, waiting: w, tokenID: token.ID, wait: wait, node: node}, nil
}

// Release ends the caller's contact, and so starts its grace.
func (h *Hold) Release() { h.end() }

// Keep exchanges heartbeats until the caller should make an ordinary call again, and then returns nil. An error
// means that the caller has gone, or that this node cannot serve it.
func (h *Hold) Keep(ctx context.Context, line Line) error {
	if h.wait.satisfied(h.request) {
		return nil
	}
	clock := h.gate.clock
	echoAllowance := h.wait.For / 6
	// Heartbeats fall on whole seconds, so that the process wakes once for all of them.
	nextBeat := func() <-chan time.Time {
		return clock.At(clock.Now().Add(h.wait.For - echoAllowance).Truncate(time.Second))
	}
	due, beat := clock.At(h.request.DueAt()), nextBeat()
	var echoMissed <-chan time.Time // set while an echo is owed
	for {
		select {
		case <-beat:
			stands, err := h.stands(ctx)
			if !stands {
				return err
			}
			beat, echoMissed = nil, clock.At(clock.Now().Add(echoAllowance))
			if err := line.Beat(); err != nil {
				return err
			}
		case <-line.Echoes():
			if echoMissed == nil { // nobody asked for it
				return nil
			}
			beat, echoMissed = nextBeat(), nil
		case <-echoMissed:
			return nil
		case <-h.changed:
			return nil
		case <-due:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// stands reports whether this node could still deliver the answer, and the token could still have it.
func (h *Hold) stands(ctx context.Context) (bool, error) {
	dir, err := h.gate.checkForHolds(ctx)
	if err != nil {
		return false, err
	}
	leaseLost := h.node != "" && !dir.HasNode(h.node)
	token, known := dir.Token(h.tokenID)
	entitled := known && token.Valid(h.gate.clock.Now()) && token.Sees(h.request)
	return entitled && !leaseLost, nil
}

// holdCheck is the last check of the database that was made for heartbeats.
type holdCheck struct {
	mu         sync.Mutex
	validUntil time.Duration // a reading of clock.Awake
	directory  *approval.Directory
	err        error
}

// checkForHolds publishes all that has been committed, and returns the directory. Heartbeats that fall
// together share one check.
func (g *Gate) checkForHolds(ctx context.Context) (*approval.Directory, error) {
	last := &g.holdCheck
	last.mu.Lock()
	defer last.mu.Unlock()
	if g.clock.Awake() < last.validUntil {
		return last.directory, last.err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout)
	defer cancel()
	last.err = g.catchUp(ctx)
	if last.err == nil {
		last.directory, last.err = g.store.Directory(ctx)
	}
	last.validUntil = g.clock.Awake() + checkLife
	return last.directory, last.err
}
