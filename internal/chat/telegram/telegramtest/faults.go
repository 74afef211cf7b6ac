package telegramtest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Fault says which calls go wrong, and how. A call is first held, then delayed, then answered.
//
//	Fault{Method: "sendMessage", Times: 1, RetryAfter: 3}
//	Fault{Chat: 111, Status: 403, Description: "Forbidden: user is deactivated"}
//	Fault{Method: "editMessageText", Status: 502, HTML: true, AfterEffect: true}
//	Fault{Method: "sendMessage", Times: 1, LoseReply: true}
//	Fault{Method: "sendMessage", Hold: true}
type Fault struct {
	Method string // "" matches every method
	Chat   int64  // 0 matches every call, with a chat or without
	Times  int    // how many calls to catch; 0 is all of them, until Clear

	// AfterEffect lets the call take effect first, so that only its reply suffers.
	AfterEffect bool
	// Hold stalls the call until Clear, and Delay for a time on the server's clock. A stalled call
	// goes on afterwards even if its client has given up.
	Hold  bool
	Delay time.Duration

	RetryAfter  int    // answer 429, with this many seconds
	Status      int    // answer with this error status
	Description string // the whole description; the default is the status's name
	HTML        bool   // send Status as a proxy's page instead of JSON
	LoseReply   bool   // take effect, then drop the connection
}

// Injection is a Fault in force.
type Injection struct {
	fault   Fault
	server  *Server
	cleared chan struct{}
	matched int // calls claimed on arrival
	struck  int // those of them that have reached the fault
}

// Inject applies a fault to calls that arrive from now on: a poll that already waits is not
// affected. When several faults match a call, the oldest catches it.
func (s *Server) Inject(f Fault) *Injection {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := &Injection{fault: f, server: s, cleared: make(chan struct{})}
	s.faults = append(s.faults, in)
	return in
}

// Clear ends the fault, and releases the calls that it holds.
func (in *Injection) Clear() {
	s := in.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.faults, in); i >= 0 {
		s.faults = slices.Delete(s.faults, i, i+1)
		close(in.cleared)
	}
}

// Wait blocks until the fault has struck n calls. With AfterEffect, their effects are visible by then.
func (in *Injection) Wait(ctx context.Context, n int) error {
	s := in.server
	return s.wait(ctx, fmt.Sprintf("%d calls to meet the fault %+v", n, in.fault), s.describeCalls, s.locked(func() bool { return in.struck >= n }))
}

func (s *Server) catch(call *Call) *Injection {
	for _, in := range s.faults {
		f := in.fault
		if (f.Method == "" || strings.EqualFold(f.Method, call.Method)) &&
			(f.Chat == 0 || f.Chat == call.Chat) && (f.Times == 0 || in.matched < f.Times) {
			in.matched++
			return in
		}
	}
	return nil
}

// runUnder runs a call under a fault, if any, and reports whether its answer should be sent.
func (s *Server) runUnder(in *Injection, run func() reply) (answer reply, deliver bool) {
	if in == nil {
		return run(), true
	}
	f := in.fault
	early := f.AfterEffect || f.LoseReply
	if early {
		answer = run()
	}
	in.struck++
	if f.Hold && !block(s, in.cleared) {
		return answer, false
	}
	if f.Delay > 0 && !block(s, s.opts.Clock.At(s.now().Add(f.Delay))) {
		return answer, false
	}
	switch {
	case f.RetryAfter > 0:
		answer = fail(tooManyRequests(f.RetryAfter))
	case f.Status != 0 && f.Description != "":
		answer = fail(&apiError{status: f.Status, description: f.Description})
	case f.Status != 0:
		answer = fail(refuse(f.Status, ""))
	case !early:
		answer = run()
	}
	return answer, !f.LoseReply
}

// block gives up the lock until the event comes. It reports false if the server closed first.
func block[T any](s *Server, event <-chan T) bool {
	s.unlockAndNotify()
	defer s.mu.Lock()
	select {
	case <-event:
		return true
	case <-s.closed:
		return false
	}
}
