package mcpproxy

import (
	"context"
	"errors"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

// waiting holds things that an identical call may take, oldest first and each only once.
type waiting[T any] map[callKey][]*T

func (w waiting[T]) add(key callKey, item *T) { w[key] = append(w[key], item) }

func (w waiting[T]) take(key callKey) *T {
	if len(w[key]) == 0 {
		return nil
	}
	item := w[key][0]
	w.remove(key, item)
	return item
}

func (w waiting[T]) remove(key callKey, item *T) bool {
	i := slices.Index(w[key], item)
	if i < 0 {
		return false
	}
	w[key] = slices.Delete(w[key], i, i+1)
	if len(w[key]) == 0 {
		delete(w, key)
	}
	return true
}

// ticket is an unclaimed request at the gate. It belongs to one call at a time, or is parked
// between a "still pending" and the retry.
type ticket struct {
	key   callKey
	asked api.Request
	// decided is closed once err is set: nil for an approval, and otherwise why there is none.
	decided chan struct{}
	err     error
	// stop ends keepAlive.
	stop context.CancelFunc
}

func (t *ticket) isDecided() bool {
	select {
	case <-t.decided:
		return true
	default:
		return false
	}
}

func (t *ticket) decide(r api.Request, err error) {
	t.err = err
	if err == nil && r.Status != api.StatusApproved {
		t.err = &client.NotApprovedError{Request: r}
	}
	close(t.decided)
}

// ask submits a call. The reply has a request, which is claimed if it needs no further answer. It
// is not cut short when the client leaves: without the reply there is no id to withdraw.
func (s *session) ask(submission api.Submission) (api.HookReply, error) {
	reply, err := s.Gate.Hook(context.WithoutCancel(s.life), api.HookEvent{Stage: api.HookRelay, Call: submission})
	if err != nil {
		return api.HookReply{}, err
	}
	if reply.Request == nil {
		return api.HookReply{}, errors.New("the gate's answer makes no sense; check that the gate and the proxy are the same version")
	}
	return reply, nil
}

// newTicket makes the ticket of an unclaimed request.
func (s *session) newTicket(key callKey, r api.Request) *ticket {
	t := &ticket{key: key, asked: r, decided: make(chan struct{})}
	t.asked.Args = nil
	if r.Status != api.StatusPending {
		t.decide(r, nil)
	}
	ctx, stop := context.WithCancel(s.life)
	t.stop = stop
	s.work.Go(func() { s.keepAlive(ctx, t) })
	return t
}

// keepAlive waits for the decision, and keeps the request alive without ever claiming it. It clears
// away a parked ticket that no retry came for.
func (s *session) keepAlive(ctx context.Context, t *ticket) {
	if !t.isDecided() {
		t.decide(s.Gate.Wait(ctx, t.asked.ID))
	}
	for usable := t.err == nil; usable && s.sleep(ctx, heartbeat); {
		r, err := s.Gate.Get(ctx, t.asked.ID) // a read is a sign of life
		usable = errors.Is(err, client.ErrUnreachable) || (err == nil && r.Status == api.StatusApproved && r.Outcome == "")
	}
	if _, refused := errors.AsType[*client.NotApprovedError](t.err); refused {
		s.sleep(ctx, retention) // so that the retry learns why
	}
	s.mu.Lock()
	parked := s.parked.remove(t.key, t)
	s.mu.Unlock()
	if parked {
		s.withdraw(t)
	}
}

// park answers "still pending", and keeps the ticket for the retry.
func (s *session) park(e *exchange, t *ticket) {
	s.mu.Lock()
	attached := s.attached(e)
	if attached {
		delete(s.open, e.id)
		s.parked.add(t.key, t)
	}
	s.mu.Unlock()
	if attached {
		s.toClient(failureReply(e.message, stillPending(t.asked)))
	} else {
		s.withdraw(t)
	}
}

func (s *session) unpark(key callKey) *ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.parked.take(key)
}

// withdraw gives a ticket up. If it is too late for that, it returns the request as it stands.
func (s *session) withdraw(t *ticket) (last api.Request) {
	t.stop()
	<-t.decided
	if _, over := errors.AsType[*client.NotApprovedError](t.err); over {
		return last
	}
	_, err := s.Gate.Cancel(context.WithoutCancel(s.life), t.asked.ID)
	if late, ok := errors.AsType[*api.Problem](err); ok && late.Request != nil {
		return *late.Request
	}
	if err != nil {
		s.Log.Warn("could not withdraw a request; it lapses by itself", "request", t.asked.ID, "error", err)
	}
	return last
}
