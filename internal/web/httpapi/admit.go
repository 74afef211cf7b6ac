package httpapi

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/admission"
	"github.com/assent/assent/internal/approval"
)

// enter admits a call to the room of its token. From then on its context carries its ticket.
func (s *server) enter(c *call, purpose admission.Purpose) error {
	room := s.agents
	if c.token.Person != "" {
		room = s.people
	}
	ticket, err := room.Enter(c.token.ID, purpose)
	if err != nil {
		return err
	}
	c.ticket, c.unvouch = ticket, Vouch(c.r.Context())
	c.r = c.r.WithContext(admission.With(c.r.Context(), ticket))
	return nil
}

// leave gives back the call's room, if it has any.
func (c *call) leave() {
	if c.ticket == nil {
		return
	}
	c.ticket.Leave()
	c.unvouch()
	c.ticket = nil
}

func (s *server) takeTurn(c *call) error {
	done := s.Gate.CallerQueues(c.token, c.value(idParam))
	defer done()
	return c.ticket.TakeTurn(c.r.Context(), len(c.body))
}

// readBody makes room for the body before it reads it.
func (c *call) readBody() error {
	var body []byte
	var err error
	switch size := c.r.ContentLength; {
	case size == 0:
		return nil
	case size > api.MaxBody:
		return errTooLarge()
	case size > 0:
		body, err = c.readSized(int(size))
	default:
		body, err = c.readUnsized()
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case approval.CodeOf(err) != "":
		return err
	case tooLarge:
		return errTooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return approval.Refuse(api.CodeTooSlow, "the body did not arrive in time; send it again")
	case err != nil:
		return approval.Refuse(api.CodeMalformed, "the body broke off before its end; send it again")
	}
	c.body, c.bodyRead = body, true
	return nil
}

func (c *call) readSized(size int) ([]byte, error) {
	if err := c.ticket.Hold(size); err != nil {
		return nil, err
	}
	body := make([]byte, size)
	_, err := io.ReadFull(c.r.Body, body)
	return body, err
}

// readUnsized takes a body with no Content-Length for a small one. Once it is not, it counts as the largest.
func (c *call) readUnsized() ([]byte, error) {
	if err := c.ticket.Hold(admission.Small); err != nil {
		return nil, err
	}
	limited := http.MaxBytesReader(c.w, c.r.Body, api.MaxBody)
	start, err := io.ReadAll(io.LimitReader(limited, admission.Small+1))
	if err != nil {
		return nil, err
	}
	if len(start) <= admission.Small {
		return start, nil
	}
	if err := c.ticket.Hold(api.MaxBody); err != nil {
		return nil, err
	}
	return io.ReadAll(io.MultiReader(bytes.NewReader(start), limited))
}

func errTooLarge() error {
	return approval.Refuse(api.CodeTooLarge, "the body is larger than %d MiB; send less in one call", api.MaxBody>>20)
}

// failBusy answers a call that found no room. Its caller will be back, so it is not gone. That is
// recorded first, since a client that hangs up on its answer ends the call's context.
//
// The rest of the body is thrown away as it comes. Many clients read nothing until they have sent it
// all, and would take a closed connection for an outage.
func (s *server) failBusy(c *call, busy error) {
	c.leave()
	if id := c.value(idParam); id != "" {
		s.Gate.KeepCaller(c.r.Context(), c.token, id)
	}
	s.fail(c, busy)
	_ = http.NewResponseController(c.w).Flush() // a client that has gone cannot be told
	_, _ = io.CopyN(io.Discard, c.r.Body, api.MaxBody)
}
