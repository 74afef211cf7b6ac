package httpapi

import (
	"context"
	"net"
	"net/http"
	"testing"

	"github.com/assent/assent/test/check"
)

// notedConn notes that it has been closed.
type notedConn struct {
	net.Conn
	closed bool
}

func (c *notedConn) Close() error {
	c.closed = true
	return nil
}

func TestOneStrangerTooManyClosesTheOldest(t *testing.T) {
	s := newStrangers(2)
	accept := func() (*notedConn, context.Context) {
		conn := &notedConn{}
		return conn, s.accept(t.Context(), conn)
	}
	known, call := accept()
	undo := Vouch(call)
	first, _ := accept()
	second, _ := accept()
	third, _ := accept()
	check.DeepEqual(t, []bool{known.closed, first.closed, second.closed}, []bool{false, true, false})

	undo() // it is idle now, and the newest
	check.DeepEqual(t, []bool{known.closed, second.closed, third.closed}, []bool{false, true, false})
	for _, conn := range []net.Conn{known, first, second, third} {
		s.track(conn, http.StateClosed)
	}
	check.Equal(t, len(s.open)+s.queue.Len(), 0)
}
