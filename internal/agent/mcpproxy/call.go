package mcpproxy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/util/strictjson"
)

// overtime is how long after its hold a call may still go to the server. Any later, as after a
// stalled gate or a laptop's sleep, the client may have given up without saying so.
const overtime = 5 * time.Second

// callKey stands for a tool and its arguments, whatever their key order and white space.
type callKey struct {
	tool string
	args [sha256.Size]byte
	// state is the requestState of a continuation.
	state string
}

// claim is an approval that the proxy has taken. The zero value is none.
type claim struct {
	requestID string
	edit      []byte // the arguments that a person replaced
	note      string // that edit and the approver's comment, worded for the model
}

// claimOf is the claim on a running request. Comment is what its approvers said that the model has not been told.
func claimOf(r api.Request, comment string) claim {
	c := claim{requestID: r.ID, edit: r.Edit, note: api.CommentNote(comment)}
	if len(r.Edit) > 0 {
		c.note = strings.TrimSpace("Assent: " + r.EditNote() + " " + c.note)
	}
	return c
}

// handleCall takes one tool call to the server, or to an answer that says why not. ctx ends when the
// client stops waiting for it.
func (s *session) handleCall(ctx context.Context, e *exchange) {
	deadline := s.Clock.Now().Add(s.Hold)
	name, args := text(e.params.Name), e.arguments()
	known := s.tools.lookup(name)
	canonical, err := strictjson.Canonical(args)
	if err == nil {
		err = checkSpelling(args, known.argumentNames()...)
	}
	if err != nil {
		s.refuse(e, explain(err))
		return
	}
	key := callKey{tool: name, args: sha256.Sum256(canonical), state: text(e.params.RequestState)}
	resumed := s.resume(key)
	if resumed.requestID != "" {
		s.forward(e, key, resumed)
		return
	}
	// A card would not show these, and a server may act on them in place of the arguments.
	if key.state != "" || given(e.params.InputResponses) {
		s.refuse(e, "The call did not run: it continues no approved call that still waits for input. "+
			"Make the call again from the start, without requestState or inputResponses.")
		return
	}
	t := s.unpark(key)
	if t == nil {
		submission := api.Submission{
			Tool: "mcp__" + s.Name + "__" + name, Args: args, Project: s.Project, Session: s.id, Annotations: []byte(known.Annotations),
			Editable: canTellOfEdit(e.message, known),
		}
		reply, err := s.ask(submission)
		if err != nil {
			s.refuse(e, explain(err))
			return
		}
		r := *reply.Request
		if r.Status == api.StatusApproved && r.Outcome == api.OutcomeRunning {
			s.forwardInTime(e, key, claimOf(r, reply.Comment), deadline)
			return
		}
		t = s.newTicket(key, r)
	}
	s.hold(ctx, e, t, deadline)
	switch {
	case ctx.Err() != nil:
		s.withdraw(t)
	case !t.isDecided() || (t.err == nil && s.overdue(deadline)):
		s.park(e, t)
	case t.err != nil:
		s.refuse(e, explain(t.err))
		s.withdraw(t)
	default:
		s.claim(e, t, deadline)
	}
}

func (s *session) refuse(e *exchange, why string) { s.answerForServer(e, api.OutcomeFailed, why) }

func (s *session) overdue(deadline time.Time) bool {
	return s.Clock.Now().After(deadline.Add(overtime))
}

// hold waits for a decision, the deadline or the client's leaving, and sends progress meanwhile.
func (s *session) hold(ctx context.Context, e *exchange, t *ticket, deadline time.Time) {
	if t.isDecided() {
		return
	}
	over := s.Clock.At(deadline)
	for {
		next := s.after(heartbeat)
		s.sendProgress(e, t.asked.Message)
		select {
		case <-next:
		case <-t.decided:
			return
		case <-over:
			return
		case <-ctx.Done():
			return
		}
	}
}

// claim takes the approval for the arguments that the client sent. It is not cut short when
// the client leaves, since only its answer tells whether to withdraw the request or report on it.
func (s *session) claim(e *exchange, t *ticket, deadline time.Time) {
	t.stop()
	r, err := s.Gate.Claim(context.WithoutCancel(s.life), t.asked.ID, e.arguments())
	// The edit was offered for the first try, and this may be a retry of another form.
	if err == nil && len(r.Edit) > 0 && !canTellOfEdit(e.message, s.tools.lookup(t.key.tool)) {
		const why = "The call did not run: a person edited it, and its answer would have no place to say so."
		s.report(r.ID, api.Report{Outcome: api.OutcomeFailed, Result: why})
		s.refuse(e, why+" "+r.EditNote())
		return
	}
	if err == nil {
		s.forwardInTime(e, t.key, claimOf(r, r.Comment), deadline)
		return
	}
	s.refuse(e, explain(err))
	last := s.withdraw(t)
	if last.Outcome == api.OutcomeRunning && errors.Is(err, client.ErrUnreachable) {
		s.report(last.ID, notForwarded()) // the claim arrived, and its answer was lost
	}
}

// forwardInTime forwards a claimed call, unless it is overdue.
func (s *session) forwardInTime(e *exchange, key callKey, c claim, deadline time.Time) {
	if !s.overdue(deadline) {
		s.forward(e, key, c)
		return
	}
	s.report(c.requestID, notForwarded())
	s.refuse(e, fmt.Sprintf("The call did not run: the gate's answer came after the hold of %s. Call again.", s.Hold))
}

// forward hands a claimed call to the outbox, as it was approved.
func (s *session) forward(e *exchange, key callKey, c claim) {
	approved, err := withEdit(e.message, c.edit)
	if err != nil {
		why := "The call did not run: a person edited it, and the edited call cannot be relayed: " + err.Error() + "."
		s.report(c.requestID, api.Report{Outcome: api.OutcomeFailed, Result: why})
		s.refuse(e, why)
		return
	}
	s.mu.Lock()
	attached := s.attached(e)
	if attached {
		e.message, e.key, e.claim = approved, key, c
	}
	s.mu.Unlock()
	if attached {
		s.enqueue(e)
	} else {
		s.report(c.requestID, notForwarded())
	}
}
