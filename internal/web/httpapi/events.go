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

const (
	eventStream = "text/event-stream"
	heartbeat   = 15 * time.Second
)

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
	ctx, end := untilShutdown(c.r.Context())
	defer end()
	if c.r.Method == http.MethodHead {
		c.w.Header().Set("Content-Type", eventStream)
		return nil
	}
	if c.token.Person != "" && !passive {
		stop, err := s.Gate.Watch(ctx, c.token)
		if err != nil {
			return err
		}
		defer stop()
	}
	c.w.Header().Set("Content-Type", eventStream)
	c.w.Header().Set("X-Accel-Buffering", "no") // nginx would hold events back
	out := &stream{w: c.w, end: end}
	out.write(fmt.Appendf(nil, "retry: 1000\nid: %d\n\n", after))

	var beating sync.WaitGroup
	beating.Go(func() { s.beat(ctx, out) })
	err = s.view(c).Follow(ctx, after, func(event api.Event) error {
		frame := bytes.NewBuffer(fmt.Appendf(nil, "id: %d\ndata: ", event.ID))
		if err := encode(frame, event); err != nil {
			return err
		}
		out.write(append(frame.Bytes(), '\n'))
		return ctx.Err()
	})
	if ctx.Err() == nil && approval.CodeOf(err) == "" {
		s.logFault(c, err)
	}
	end()
	beating.Wait()
	return nil // the client learns of a lasting cause when it reconnects
}

// streamStart takes an id from the future, as after a restored backup, to mean now.
func (s *server) streamStart(c *call) (int64, error) {
	latest, err := s.view(c).LastEventID(c.r.Context())
	if err != nil || c.value(lastEventParam) == "" {
		return latest, err
	}
	after, err := strconv.ParseInt(c.value(lastEventParam), 10, 64)
	if err != nil || after < 0 {
		return 0, approval.Refuse(api.CodeInvalid, "Last-Event-ID must be the id of an event, or 0 for all of them")
	}
	return min(after, latest), nil
}

// beat keeps proxies from closing a quiet stream, and lets each end notice that the other has gone.
func (s *server) beat(ctx context.Context, out *stream) {
	for clock := s.Clock; ; {
		select {
		case <-clock.At(clock.Now().Add(heartbeat)):
			out.write([]byte(": alive\n\n"))
		case <-ctx.Done():
			return
		}
	}
}

// stream writes whole frames from several goroutines, and ends at the first that fails.
type stream struct {
	mu  sync.Mutex
	w   http.ResponseWriter
	end func()
}

func (s *stream) write(frame []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.w.Write(frame); err != nil || http.NewResponseController(s.w).Flush() != nil {
		s.end()
	}
}
