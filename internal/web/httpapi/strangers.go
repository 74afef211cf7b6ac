package httpapi

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// maxStrangers is how many connections may be open with no admitted call on them.
const maxStrangers = 4096

// strangers are the connections that no token's bounds count: new and idle ones, and those of callers
// with no valid token. One too many closes the oldest, so whoever comes next still gets in.
type strangers struct {
	most int

	mu    sync.Mutex
	queue list.List // of *connection, the oldest first
	open  map[net.Conn]*connection
}

// connection is an open connection, which is a stranger while it has no admitted call.
type connection struct {
	strangers *strangers
	conn      net.Conn
	calls     int           // HTTP/2 can have several
	place     *list.Element // in the queue, or nil
}

type connectionKey struct{}

func newStrangers(most int) *strangers {
	return &strangers{most: most, open: map[net.Conn]*connection{}}
}

// accept is the server's ConnContext.
func (s *strangers) accept(ctx context.Context, conn net.Conn) context.Context {
	c := &connection{strangers: s, conn: conn}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[conn] = c
	s.enqueue(c)
	return context.WithValue(ctx, connectionKey{}, c)
}

// track forgets a connection that has ended.
func (s *strangers) track(conn net.Conn, state http.ConnState) {
	if state != http.StateClosed && state != http.StateHijacked {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.open[conn]; c != nil {
		s.forget(c)
	}
}

func (s *strangers) enqueue(c *connection) {
	c.place = s.queue.PushBack(c)
	if s.queue.Len() <= s.most {
		return
	}
	oldest := s.queue.Front().Value.(*connection)
	s.forget(oldest)
	conn := oldest.conn
	if secured, ok := conn.(*tls.Conn); ok { // whose own Close writes to the client, and so can block
		conn = secured.NetConn()
	}
	_ = conn.Close() // its goroutine meets the error, and ends
}

func (s *strangers) dequeue(c *connection) {
	if c.place != nil {
		s.queue.Remove(c.place)
		c.place = nil
	}
}

func (s *strangers) forget(c *connection) {
	s.dequeue(c)
	delete(s.open, c.conn)
}

// Vouch says that a request under Serve comes from a known caller. Until undo is called, its
// connection is not closed to make room for others.
func Vouch(request context.Context) (undo func()) {
	c, ok := request.Value(connectionKey{}).(*connection)
	if !ok {
		return func() {}
	}
	s := c.strangers
	s.mu.Lock()
	defer s.mu.Unlock()
	c.calls++
	s.dequeue(c)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		c.calls--
		if c.calls == 0 && s.open[c.conn] == c {
			s.enqueue(c)
		}
	}
}
