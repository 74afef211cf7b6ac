package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

const heartbeat = 15 * time.Second

func (s *server) streamEvents(c *call) error {
	passive, err := strconv.ParseBool(cmp.Or(c.value(passiveParam), "false"))
	if err != nil {
		return approval.Refuse(api.CodeInvalid, "passive must be true or false")
	}
	// The start is fixed first, so that a request which counts on this stream is always in it.
	after, err := s.streamStart(c)
	if err != nil {
		return err
	}
	ctx, end := UntilShutdown(c.r.Context())
	defer end()
	if c.r.Method == http.MethodHead {
		c.w.Header().Set("Content-Type", eventStreamType)
		return nil
	}
	if err := c.ticket.Stream(); err != nil {
		return err
	}
	if c.token.Person != "" && !passive {
		stop, err := s.Gate.Watch(ctx, c.token)
		if err != nil {
			return err
		}
		defer stop()
	}
	out := NewEventStream(c.w, end)
	_ = out.Send(fmt.Appendf(nil, "retry: 1000\nid: %d\n\n", after)) // a failure ends ctx

	var beating sync.WaitGroup
	beating.Go(func() { s.beat(ctx, out) })
	err = s.view(c).Follow(ctx, after, func(event api.Event) error {
		// With no room for an event the stream ends, and its client resumes from the last one that it has.
		if err := c.ticket.Hold(sizeOfEvent(event)); err != nil {
			return err
		}
		defer c.ticket.ReleaseBytes()
		frame := bytes.NewBuffer(fmt.Appendf(nil, "id: %d\ndata: ", event.ID))
		if err := encode(frame, event); err != nil {
			return err
		}
		_ = out.Send(append(frame.Bytes(), '\n')) // a failure ends ctx
		return ctx.Err()
	})
	if ctx.Err() == nil && approval.CodeOf(err) == "" {
		s.logFault(c, err)
	}
	end()
	beating.Wait()
	return nil // the client learns of a lasting cause when it reconnects
}

// sizeOfEvent counts the parts of an event that can be large.
func sizeOfEvent(event api.Event) int {
	if event.Request == nil {
		return 0
	}
	return len(event.Request.Args) + len(event.Request.Edit) + len(event.Request.OriginalArgs)
}

// streamStart takes an id from the future, as after a restored backup, to mean now.
func (s *server) streamStart(c *call) (int64, error) {
	latest, err := s.view(c).LastEventID(c.r.Context())
	if err != nil {
		return 0, err
	}
	if c.value(lastEventParam) == "" {
		return latest, nil
	}
	after, ok := numberFrom(0, c.value(lastEventParam))
	if !ok {
		return 0, approval.Refuse(api.CodeInvalid, "Last-Event-ID must be the id of an event, or 0 for all of them")
	}
	return min(after, latest), nil
}

// beat keeps proxies from closing a quiet stream, and lets each end notice that the other has gone.
func (s *server) beat(ctx context.Context, out *EventStream) {
	for {
		select {
		case <-s.Clock.At(s.Clock.Now().Add(heartbeat)):
			_ = out.Send([]byte(": alive\n\n")) // a failure ends ctx
		case <-ctx.Done():
			return
		}
	}
}
