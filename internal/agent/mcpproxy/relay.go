package mcpproxy

import (
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
)

// exchange is a client's message on its way to an answer. The session's lock guards its fields.
type exchange struct {
	*message
	// held is true of a tool call until it goes to the server.
	held bool
	// stopWaiting stops the wait for the gate.
	stopWaiting context.CancelFunc
	// Whoever takes the exchange out of session.open reports on its claim.
	claim
	key callKey
	// cancelled keeps the id in use, since the server may still answer.
	cancelled bool
	// ownProgress counts the progress notifications that the proxy sent itself.
	ownProgress int
}

func (s *session) fromClient(line []byte) {
	m, err := parseClient(line)
	switch {
	case err != nil:
		s.reject(line, err)
	case m.isRequest():
		s.openRequest(m)
	case m.method == methodCancelled:
		unseen := s.cancel(identify(m.params.RequestID))
		if !unseen {
			s.enqueue(&exchange{message: m})
		}
	default:
		s.enqueue(&exchange{message: m})
	}
}

// reject answers a line that is not relayed. It uses the line's own id, unless that would pass for
// the answer to another request.
func (s *session) reject(line []byte, cause error) {
	s.Log.Warn("refused a message from the client", "cause", cause)
	var id jsontext.Value
	if m, err := parseServer(line); err == nil && m.isRequest() {
		s.mu.Lock()
		if s.open[m.id] == nil {
			id = m.ID
		}
		s.mu.Unlock()
	}
	s.toClient(rejection(id, cause))
}

// openRequest records a client's request as open, and sends it on: a tool call to the gate, and any other
// to the outbox.
func (s *session) openRequest(m *message) {
	isCall := m.method == methodCall
	e := &exchange{message: m, held: isCall}
	s.mu.Lock()
	reused := s.open[m.id] != nil
	if !reused && s.life.Err() == nil {
		s.open[m.id] = e
		if isCall {
			ctx, stopWaiting := context.WithCancel(s.life)
			e.stopWaiting = stopWaiting
			s.work.Go(func() {
				defer stopWaiting()
				s.handleCall(ctx, e)
			})
		}
	}
	s.mu.Unlock()
	if reused {
		s.reject(nil, errors.New("its id belongs to an earlier request; give each request a new id"))
	} else if !isCall {
		s.enqueue(e)
	}
}

// release returns the message to send, or nil for a tool call that may not pass. Everything that
// reaches the server goes through it.
func (s *session) release(e *exchange) *message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.method == methodCall && (e.requestID == "" || !s.attached(e)) {
		return nil
	}
	e.held = false
	return e.message
}

// attached reports whether the client still waits for an answer. The lock must be held.
func (s *session) attached(e *exchange) bool { return s.open[e.id] == e && s.life.Err() == nil }

// cancel ends a request for the client. It reports whether the server never saw the request, and so
// need not hear of it.
func (s *session) cancel(id identifier) (unseen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e := s.open[id]; {
	case e == nil || e.cancelled:
	case e.held:
		delete(s.open, id)
		e.stopWaiting()
		s.report(e.requestID, notForwarded())
		return true
	default:
		s.open[id] = &exchange{message: &message{id: id}, claim: e.claim, cancelled: true}
		s.report(e.requestID, api.Report{Outcome: api.OutcomeUnknown, Result: "The client cancelled the call after it reached the server."})
	}
	return false
}

// fail ends a request that the server will not answer. The outcome is for a claimed call.
func (s *session) fail(id identifier, outcome api.Outcome, why string) {
	s.mu.Lock()
	e := s.open[id]
	s.mu.Unlock()
	if e != nil {
		s.answerForServer(e, outcome, why)
	}
}

// answerForServer answers a request in the server's place, unless it has been answered or cancelled.
func (s *session) answerForServer(e *exchange, outcome api.Outcome, why string) {
	s.mu.Lock()
	open := s.open[e.id] == e && !e.cancelled
	if open {
		delete(s.open, e.id)
		s.report(e.requestID, api.Report{Outcome: outcome, Result: why})
	}
	s.mu.Unlock()
	if open {
		s.toClient(failureReply(e.message, strings.TrimSpace(why+" "+e.note)))
	}
}

// abandonAll ends whatever is still open when the session is over.
func (s *session) abandonAll() {
	cause := "The session ended (" + context.Cause(s.life).Error() + ")"
	var replies [][]byte
	s.mu.Lock()
	for _, e := range s.open {
		report := api.Report{Outcome: api.OutcomeUnknown, Result: cause + " before the server answered. " + mayHaveRun}
		if e.held {
			report = api.Report{Outcome: api.OutcomeFailed, Result: cause + ". The call never reached the server."}
		}
		if !e.cancelled {
			s.report(e.requestID, report)
			replies = append(replies, failureReply(e.message, strings.TrimSpace(report.Result+" "+e.note)))
		}
	}
	clear(s.open)
	s.mu.Unlock()
	for _, reply := range replies {
		s.toClient(reply)
	}
}

// parseAll reads what a server sent at one time, which in one protocol version can be a batch.
func (s *session) parseAll(data []byte) (messages []*message) {
	parts := []jsontext.Value{data}
	if parts[0].Kind() == '[' {
		parts = nil
		_ = decodeLoosely(data, &parts) // each part is checked below
	}
	for _, part := range parts {
		m, err := parseServer(part)
		if err != nil {
			continue
		}
		if m.method != "" || m.hasValidError() {
			messages = append(messages, m)
		} else if m.id != "" {
			messages = append(messages, withValidError(m))
		}
	}
	if len(messages) < max(len(parts), 1) {
		s.Log.Warn("dropped output of the server that is not JSON-RPC", "bytes", len(data))
	}
	return messages
}

func (s *session) fromServer(m *message) {
	switch m.method {
	case "":
		e, wanted := s.matchResponse(m)
		if wanted {
			s.toClient(s.annotate(e, m))
		}
	case methodListChanged:
		s.tools.forgetAnnotations()
		s.toClient(m.line)
	case methodProgress:
		s.toClient(s.shiftProgress(m))
	default:
		s.toClient(m.line)
	}
}

// annotate is a response as the client gets it. The exchange is the one that it ended, or nil.
func (s *session) annotate(e *exchange, answer *message) []byte {
	switch {
	case e == nil:
		return answer.line
	case e.method == methodList:
		return withRoomForComments(answer)
	case e.note != "":
		return withNote(answer, s.tools.lookup(e.key.tool), e.note)
	}
	return answer.line
}

// matchResponse takes note of a response. It returns the exchange that ends, if any, and whether the
// client should see the response.
func (s *session) matchResponse(m *message) (e *exchange, wanted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e = s.open[m.id]
	if e == nil || e.held {
		return nil, e == nil
	}
	delete(s.open, m.id)
	if e.method == methodList {
		s.tools.learn(m.Result)
	}
	if e.requestID != "" {
		s.reportAnswer(e, m)
	}
	return e, !e.cancelled
}
