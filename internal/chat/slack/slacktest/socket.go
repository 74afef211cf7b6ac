package slacktest

import (
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/websocket"
)

const maxSockets = 10

// socket is one Socket Mode connection.
type socket struct {
	conn    *websocket.Conn // nil for a rival
	outbox  [][]byte
	closing bool // it was told to go: it gets no more payloads, but its acks still count
	silent  bool // nothing crosses it in either direction
}

func (c *socket) isRival() bool { return c.conn == nil }

// The origin is not checked: clients send Slack's, and the ticket is what admits them.
var upgrader = websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}

func (s *Server) openConnection(params) (object, *refusal) {
	ticket := s.newID("ticket")
	s.tickets[ticket] = true
	return object{"url": "ws://" + s.address + "/link?ticket=" + ticket + "&app_id=" + App}, nil
}

// serveSocket runs one connection from its handshake to its end.
func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	if status := s.redeemTicket(r.URL.Query().Get("ticket")); status != http.StatusOK {
		http.Error(w, http.StatusText(status), status)
		return
	}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered.
	}
	defer func() { _ = conn.Close() }()
	c := &socket{conn: conn}
	if !s.admit(c) {
		return
	}
	ended := make(chan struct{})
	s.workers.Go(func() { s.writeFrames(c, ended) })
	s.readAcks(c)
	close(ended)
	s.removeSocket(c)
}

// redeemTicket uses up a ticket, and returns the HTTP status of its handshake.
func (s *Server) redeemTicket(ticket string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return http.StatusServiceUnavailable
	}
	if !s.tickets[ticket] {
		return http.StatusUnauthorized
	}
	delete(s.tickets, ticket)
	return http.StatusOK
}

// admit lists a new socket and queues its first frame. It reports false if the server has stopped.
func (s *Server) admit(c *socket) bool {
	s.mu.Lock()
	defer s.unlockAndNotify()
	if s.isClosed() || s.down {
		return false
	}
	s.sockets = slices.Insert(s.sockets, 0, c)
	s.socketsOpened++
	count := s.countSockets(func(other *socket) bool { return !other.closing })
	switch {
	case s.socketModeOff:
		c.disconnect(LinkDisabled)
	case count > maxSockets:
		c.disconnect(TooManySockets)
	default:
		hello := object{"type": "hello", "num_connections": count, "connection_info": object{"app_id": App}}
		c.outbox = append(c.outbox, encode(hello))
	}
	return true
}

func (s *Server) removeSocket(c *socket) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == c })
}

func (s *Server) countSockets(match func(*socket) bool) int {
	count := 0
	for _, c := range s.sockets {
		if match(c) {
			count++
		}
	}
	return count
}

// nextSocket returns the socket whose turn it is, or nil, and moves it to the back of the line.
func (s *Server) nextSocket() *socket {
	i := slices.IndexFunc(s.sockets, func(c *socket) bool { return !c.closing })
	if i < 0 {
		return nil
	}
	next := s.sockets[i]
	s.sockets = append(slices.Delete(s.sockets, i, i+1), next)
	return next
}

func (s *Server) readAcks(c *socket) {
	pong := c.conn.PingHandler()
	c.conn.SetPingHandler(func(data string) error {
		if s.isSilent(c) {
			return nil
		}
		return pong(data)
	})
	for {
		_, frame, err := c.conn.ReadMessage()
		if err != nil {
			return
		}
		if s.isSilent(c) {
			continue
		}
		s.mu.Lock()
		if refused := s.takeAck(frame); refused != nil {
			s.recordViolation("ack", refused)
		}
		s.unlockAndNotify()
	}
}

func (s *Server) isSilent(c *socket) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return c.silent
}

// writeFrames sends a socket's outbox and its pings. It ignores errors, which also end the reader.
func (s *Server) writeFrames(c *socket, ended <-chan struct{}) {
	pings := time.NewTicker(s.opts.PingInterval)
	defer pings.Stop()
	for {
		s.mu.Lock()
		frames, silent, closing, changed := c.outbox, c.silent, c.closing, s.changed
		c.outbox = nil
		s.mu.Unlock()
		if silent {
			return
		}
		for _, frame := range frames {
			_ = c.conn.WriteMessage(websocket.TextMessage, frame)
		}
		if closing {
			_ = c.conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseGoingAway, ""))
			return
		}
		select {
		case <-changed:
		case <-pings.C:
			_ = c.conn.WriteMessage(websocket.PingMessage, nil)
		case <-ended:
			return
		}
	}
}
