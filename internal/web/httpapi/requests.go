package httpapi

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
)

func (s *server) submit(c *call) error {
	var in api.Submission
	if err := c.decode(&in); err != nil {
		return err
	}
	in.Args = argsOrNone(in.Args)
	r, err := s.Gate.Submit(c.r.Context(), c.token, in, c.value(keyParam))
	return s.showCreated(c, r, err)
}

// showCreated is show for a new request.
func (s *server) showCreated(c *call, r *approval.Request, err error) error {
	if err != nil {
		return err
	}
	c.w.Header().Set("Location", "/v1/requests/"+r.ID)
	return c.reply(http.StatusCreated, s.Wire(r))
}

func argsOrNone(args json.RawMessage) json.RawMessage {
	if len(args) == 0 || string(args) == "null" {
		return json.RawMessage("{}")
	}
	return args
}

func (s *server) getRequest(c *call) error {
	wait, waitErr := c.wait()
	until, untilErr := c.choice(untilParam)
	if err := cmp.Or(waitErr, untilErr); err != nil {
		return err
	}
	terms := gate.Wait{For: wait, UntilOutcome: until != ""}
	if c.asksForHold(terms) {
		return s.hold(c, terms)
	}
	ctx, done := UntilShutdown(c.r.Context())
	defer done()
	r, err := s.Gate.Get(ctx, c.token, c.value(idParam), terms)
	return s.show(c, r, err)
}

func (s *server) claim(c *call) error {
	var in api.Claim
	wait, err := c.wait()
	if err := cmp.Or(err, c.decode(&in)); err != nil {
		return err
	}
	ctx, done := UntilShutdown(c.r.Context())
	defer done()
	r, err := s.Gate.Claim(ctx, c.token, c.value(idParam), argsOrNone(in.Args), c.value(keyParam), wait)
	if err == nil && r.Outcome != api.OutcomeRunning {
		return c.reply(http.StatusAccepted, s.Wire(r))
	}
	return s.show(c, r, err)
}

func (s *server) report(c *call) error {
	var in api.Report
	if err := c.decode(&in); err != nil {
		return err
	}
	r, err := s.Gate.Report(c.r.Context(), c.token, c.value(idParam), in)
	return s.show(c, r, err)
}

func (s *server) cancel(c *call) error {
	r, err := s.Gate.Cancel(c.r.Context(), c.token, c.value(idParam))
	return s.show(c, r, err)
}

func (s *server) decide(c *call) error {
	var in api.Verdict
	return s.attempt(c, &in, func(a gate.Attempt) (*approval.Request, error) {
		return s.Gate.Decide(c.r.Context(), gate.Ballot{
			RequestID: a.RequestID, Who: a.Who, Decision: in.Decision, Comment: in.Comment, Stop: in.Stop, Change: in.Change(),
		})
	})
}

func (s *server) edit(c *call) error {
	var in api.Edit
	return s.attempt(c, &in, func(a gate.Attempt) (*approval.Request, error) { return s.Gate.Edit(c.r.Context(), a, in) })
}

// attempt decodes the body of a person's call on a request, and answers with the result of act.
func (s *server) attempt(c *call, body any, act func(gate.Attempt) (*approval.Request, error)) error {
	var r *approval.Request
	who, err := c.who()
	err = cmp.Or(err, c.decode(body))
	if err == nil {
		r, err = act(gate.Attempt{RequestID: c.value(idParam), Who: who})
	}
	if approval.CodeOf(err) != "" {
		// An agent is never told that a better body would help.
		err = cmp.Or(c.token.RequirePerson(), err)
	}
	return s.show(c, r, err)
}

// show answers with the result of a call to the gate.
func (s *server) show(c *call, r *approval.Request, err error) error {
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, s.Wire(r))
}
