package mcpproxy

import (
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

const mayHaveRun = "The request may have taken effect, so check before you repeat it."

func notForwarded() api.Report {
	return api.Report{Outcome: api.OutcomeFailed, Result: "The client stopped waiting, so the call was not sent to the server."}
}

// report tells the gate how a run ended, if there was one, without holding anything up. Call it
// with the lock held or from within s.work, so that the shutdown waits for it.
func (s *session) report(requestID string, report api.Report) {
	if requestID == "" {
		return
	}
	s.work.Go(func() {
		for {
			last := s.life.Err() != nil
			_, err := s.Gate.Report(context.WithoutCancel(s.life), requestID, report)
			if err == nil {
				return
			}
			if last || !errors.Is(err, client.ErrUnreachable) {
				s.Log.Warn("could not report an outcome", "request", requestID, "outcome", report.Outcome, "error", err)
				return
			}
			s.sleep(s.life, heartbeat)
		}
	})
}

// reportAnswer reports the outcome in the server's answer to a claimed call, or suspends the call if
// the server asks for input. The lock must be held.
func (s *session) reportAnswer(e *exchange, answer *message) {
	var result struct {
		ResultType   string         `json:"resultType"`
		IsError      bool           `json:"isError"`
		RequestState string         `json:"requestState"`
		Task         jsontext.Value `json:"task"`
	}
	isResult := given(answer.Result) && decodeLoosely(answer.Result, &result) == nil
	switch {
	case given(answer.Error):
		s.report(e.requestID, api.Report{Outcome: api.OutcomeFailed, Result: answer.errorMessage()})
	case !isResult:
		s.report(e.requestID, api.Report{Outcome: api.OutcomeUnknown, Result: "The server's answer is not a tool's result."})
	case result.IsError:
		s.report(e.requestID, api.Report{Outcome: api.OutcomeFailed, Result: resultText(answer.Result)})
	case result.ResultType == "input_required":
		if !e.cancelled {
			s.suspend(callKey{tool: e.key.tool, args: e.key.args, state: result.RequestState}, e.claim)
		}
	case given(result.Task) || (result.ResultType != "" && result.ResultType != "complete"):
		s.report(e.requestID, api.Report{Outcome: api.OutcomeUnknown, Result: "The server took the call on as a task, which the proxy does not follow."})
	default:
		s.report(e.requestID, api.Report{Outcome: api.OutcomeSucceeded}) // what a tool returns is no business of the chat's
	}
}

func resultText(raw jsontext.Value) string {
	var result toolResult
	_ = decodeLoosely(raw, &result) // the text only adds to the outcome
	var lines []string
	for _, part := range result.Content {
		lines = append(lines, part.Text)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// suspension is a run whose server has asked the client for input.
type suspension struct {
	claim
	resumed context.CancelFunc
}

// suspend lets one call with this key continue a run. The lock must be held.
func (s *session) suspend(key callKey, c claim) {
	ctx, resumed := context.WithCancel(s.life)
	waiter, lapse := &suspension{claim: c, resumed: resumed}, s.after(retention)
	s.suspended.add(key, waiter)
	s.work.Go(func() {
		defer resumed()
		select {
		case <-lapse:
		case <-ctx.Done():
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		neverResumed := s.suspended.remove(key, waiter)
		if neverResumed {
			s.report(c.requestID, api.Report{Outcome: api.OutcomeFailed, Result: "The server asked for input, and the client never gave it."})
		}
	})
}

// resume returns the claim that a call continues, if any.
func (s *session) resume(key callKey) claim {
	s.mu.Lock()
	defer s.mu.Unlock()
	waiter := s.suspended.take(key)
	if waiter == nil {
		return claim{}
	}
	waiter.resumed()
	return waiter.claim
}
