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
	ctx, done := UntilShutdown(c.r.Context())
	defer done()
	r, err := s.Gate.Get(ctx, c.token, c.value(idParam), gate.Wait{For: wait, UntilOutcome: until != ""})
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
	var (
		in api.Verdict
		r  *approval.Request
	)
	who, err := c.who()
	if err = cmp.Or(err, c.decode(&in)); err == nil {
		r, err = s.Gate.Decide(c.r.Context(), gate.Ballot{RequestID: c.value(idParam), Decision: in.Decision, Comment: in.Comment, Stop: in.Stop, Who: who})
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
