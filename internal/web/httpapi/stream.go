package httpapi

import (
	"context"
	"net/http"
	"sync"
)

const eventStreamType = "text/event-stream"

// EventStream writes the frames of server-sent events. It is safe for concurrent use.
type EventStream struct {
	mu  sync.Mutex
	w   http.ResponseWriter
	end context.CancelFunc
}

// NewEventStream sets a stream's headers. The stream calls end once its client has gone.
func NewEventStream(w http.ResponseWriter, end context.CancelFunc) *EventStream {
	w.Header().Set("Content-Type", eventStreamType)
	w.Header().Set("X-Accel-Buffering", "no") // nginx would hold events back
	return &EventStream{w: w, end: end}
}

// Send writes one whole frame, and flushes it. It fails only when the client has gone.
func (s *EventStream) Send(frame []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.w.Write(frame)
	if err == nil {
		err = http.NewResponseController(s.w).Flush()
	}
	if err != nil {
		s.end()
	}
	return err
}
