package slacktest

import "slices"

// The reasons that Slack gives in a disconnect frame.
const (
	Warning          = "warning"
	RefreshRequested = "refresh_requested"
	LinkDisabled     = "link_disabled"
	TooManySockets   = "too_many_websockets"
)

// Sockets counts the app's working sockets: not rivals, silenced ones, or those being closed.
func (s *Server) Sockets() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.countSockets(func(c *socket) bool { return !c.isRival() && !c.silent && !c.closing })
}

// SocketsOpened counts the sockets that the app has ever opened.
func (s *Server) SocketsOpened() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.socketsOpened
}

// Disconnect sends a disconnect frame on each of the app's sockets, and closes them. After a Warning
// they stay open and in use until the app closes them.
func (s *Server) Disconnect(reason string) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	s.disconnectAll(reason)
}

// SetSocketMode flips the switch in the app's settings. While it is off, every socket, open or new,
// is closed with LinkDisabled.
func (s *Server) SetSocketMode(on bool) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	s.socketModeOff = !on
	if !on {
		s.disconnectAll(LinkDisabled)
	}
}

// DropSockets cuts the app's sockets with no frame.
func (s *Server) DropSockets() {
	s.mu.Lock()
	defer s.unlockAndNotify()
	s.dropSockets()
}

// SilenceSockets makes the app's open sockets dead without closing them: no ping, payload or ack
// gets through. Until the app closes them they count in num_connections, and swallow their share of
// the payloads.
func (s *Server) SilenceSockets() {
	s.mu.Lock()
	defer s.unlockAndNotify()
	for _, c := range s.sockets {
		c.silent = !c.isRival()
	}
}

// OpenRivalSocket stands for another program that runs with the same app token. It counts in the
// num_connections of later hellos, and acks its share of the payloads. Sockets take turns, and a
// new one goes first, so the rival takes the very next payload.
func (s *Server) OpenRivalSocket() (closeRival func()) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	rival := &socket{}
	s.sockets = slices.Insert(s.sockets, 0, rival)
	return func() { s.removeSocket(rival) }
}

func (s *Server) disconnectAll(reason string) {
	for _, c := range s.sockets {
		if !c.isRival() && !c.closing {
			c.disconnect(reason)
		}
	}
}

func (c *socket) disconnect(reason string) {
	c.outbox = append(c.outbox, encode(object{"type": "disconnect", "reason": reason}))
	c.closing = reason != Warning
}

func (s *Server) dropSockets() {
	for _, c := range s.sockets {
		if !c.isRival() {
			c.closing = true
			_ = c.conn.Close()
		}
	}
}
