package slacktest

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// patience is the real time after which a wait fails its test.
const patience = 30 * time.Second

// Call is a snapshot of one request from the app.
type Call struct {
	Method string
	Path   string            // of its address, which tells one response_url from another
	Params map[string]string // objects and arrays as JSON
	At     time.Time         // its arrival, on the server's clock
	Done   bool              // false while it is held
	Status int               // the HTTP status; 0 until Done, and for a lost reply
	Error  string            // Slack's error code, if it got one
}

// Calls returns the calls to a method, or to AnyMethod, in order of arrival.
func (s *Server) Calls(method string) []Call {
	return snapshots(s, &s.calls, func(c *Call) bool { return method == AnyMethod || c.Method == method })
}

// Messages returns what everyone sees in a channel, thread replies included, oldest first.
func (s *Server) Messages(channelID string) []Message {
	return snapshots(s, &s.messages, func(m *Message) bool { return m.Channel == channelID && m.OnlyFor == "" })
}

// BotMessages returns those of Messages that the app posted.
func (s *Server) BotMessages(channelID string) []Message {
	return slices.DeleteFunc(s.Messages(channelID), func(m Message) bool { return !m.FromBot() })
}

// Ephemerals returns what a person alone was shown in any channel, oldest first, whether it came by
// chat.postEphemeral, a response_url or the ack of a command.
func (s *Server) Ephemerals(userID string) []Message {
	return snapshots(s, &s.messages, func(m *Message) bool { return m.OnlyFor != "" && m.OnlyFor == userID })
}

// Current returns a message as it stands now, or the zero Message if it was deleted.
func (s *Server) Current(m Message) Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored := s.findMessage(m.Channel, m.TS); stored != nil {
		return *stored
	}
	return Message{}
}

// Views returns the modals opened for a person, closed ones included, oldest first.
func (s *Server) Views(userID string) []View {
	return snapshots(s, &s.views, func(v *View) bool { return v.User == userID })
}

// Files returns the completed uploads, shared or not, oldest first.
func (s *Server) Files() []File {
	return snapshots(s, &s.files, func(f *File) bool { return f.completed })
}

// snapshots copies the items of one of the server's lists that keep accepts.
func snapshots[T any](s *Server, list *[]*T, keep func(*T) bool) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	var copies []T
	for _, item := range *list {
		if keep(item) {
			copies = append(copies, *item)
		}
	}
	return copies
}

// Await blocks until done reports true, or fails the test with the server's state after 30 seconds.
// It asks again whenever the server changes, so done should look at nothing else.
func (s *Server) Await(t TB, what string, done func() bool) {
	t.Helper()
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-timeout.C:
			t.Fatalf("gave up waiting for %s\n%s", what, s.describe())
			return
		}
	}
}

// AwaitMessage blocks until one of the app's messages in a channel matches, and returns the newest.
func (s *Server) AwaitMessage(t TB, channelID string, match func(Message) bool) Message {
	t.Helper()
	var found Message
	s.Await(t, "a matching message in "+channelID, func() bool {
		for _, m := range s.BotMessages(channelID) {
			if match(m) {
				found = m
			}
		}
		return found.TS != ""
	})
	return found
}

// HasButton matches a message with a button whose label contains label.
func HasButton(label string) func(Message) bool {
	return func(m Message) bool {
		_, found := m.Button(label)
		return found
	}
}

// HasText matches a message whose text contains part.
func HasText(part string) func(Message) bool {
	return func(m Message) bool { return strings.Contains(m.Text, part) }
}

// describe lists the server's state, for the report of a failed wait.
func (s *Server) describe() string {
	lines := []string{fmt.Sprintf("open sockets: %d", s.Sockets())}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.calls {
		lines = append(lines, fmt.Sprintf("call: %s %s -> %d %s", c.Method, c.Params["channel"], c.Status, c.Error))
	}
	for _, m := range s.messages {
		lines = append(lines, "message: "+m.String())
	}
	return strings.Join(lines, "\n")
}
