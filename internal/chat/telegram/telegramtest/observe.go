package telegramtest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// describedCalls is how many of the latest calls a failed wait lists.
const describedCalls = 12

// Call is a snapshot of one request from the bot.
type Call struct {
	Method string
	Chat   int64             // chat_id, if it has one
	Params map[string]string // objects and arrays as JSON; shared between snapshots
	At     time.Time         // its arrival, on the server's clock

	Done        bool   // false while it waits or is held
	Status      int    // the HTTP status; 0 until Done, and for a lost reply
	Description string // the error's description
}

func (c *Call) finish(answer reply, delivered bool) {
	c.Done = true
	switch {
	case !delivered:
		c.Description = "the reply was lost"
	case answer.err != nil:
		c.Status, c.Description = answer.err.status, answer.err.description
	default:
		c.Status = http.StatusOK
	}
}

// String describes the call on one line.
func (c Call) String() string {
	line := c.Method
	if c.Chat != 0 {
		line += fmt.Sprintf(" to %d", c.Chat)
	}
	if !c.Done {
		return line + ": in flight"
	}
	return strings.TrimSpace(fmt.Sprintf("%s: %d %s", line, c.Status, c.Description))
}

// Calls returns the calls to the given methods, or to all, in order of arrival.
func (s *Server) Calls(methods ...string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	var calls []Call
	for _, c := range s.calls {
		if len(methods) == 0 || slices.Contains(methods, c.Method) {
			calls = append(calls, *c)
		}
	}
	return calls
}

// WaitCall returns the first finished call that matches, past or future.
func (s *Server) WaitCall(ctx context.Context, match func(Call) bool) (Call, error) {
	var found Call
	err := s.wait(ctx, "a matching call", s.describeCalls, func() bool {
		for _, c := range s.Calls() {
			if c.Done && match(c) {
				found = c
				return true
			}
		}
		return false
	})
	return found, err
}

// WaitPoll blocks until a getUpdates call is waiting with nothing left to deliver.
func (s *Server) WaitPoll(ctx context.Context) error {
	return s.wait(ctx, "an idle poll", s.describeCalls, s.locked(func() bool {
		return s.polling.waiter != nil && len(s.queue.live(s.now())) == 0
	}))
}

// WaitConfirmed blocks until the bot has polled with an offset past the update, or its webhook has taken it.
func (s *Server) WaitConfirmed(ctx context.Context, id UpdateID) error {
	s.mu.Lock()
	u := s.queue.history[id]
	s.mu.Unlock()
	if u == nil {
		return errNeverQueued
	}
	describe := func() string {
		s.mu.Lock()
		s.queue.live(s.now())
		state := u.state
		s.mu.Unlock()
		return fmt.Sprintf("the update is %s\n%s", state, s.describeCalls())
	}
	return s.wait(ctx, fmt.Sprintf("update %d to be confirmed", id), describe, s.locked(func() bool { return u.state == confirmed }))
}

// Messages returns the chat's messages, oldest first, without deleted and service messages.
func (c *Chat) Messages() []Message {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	var messages []Message
	for _, m := range c.messages {
		if !m.deleted {
			messages = append(messages, m.Message)
		}
	}
	return messages
}

// BotMessages returns those of Messages that the bot sent.
func (c *Chat) BotMessages() []Message {
	return slices.DeleteFunc(c.Messages(), func(m Message) bool { return !m.FromBot() })
}

// WaitMessage blocks until a message in the chat matches, and returns the newest that does. It
// sees messages as they stand, so it can miss a state that the next edit replaces at once.
func (c *Chat) WaitMessage(ctx context.Context, match func(Message) bool) (Message, error) {
	var found Message
	describe := func() string { return list("messages", c.Messages()) + "\n" + c.server.describeCalls() }
	err := c.server.wait(ctx, fmt.Sprintf("a matching message in chat %d", c.ID()), describe, func() bool {
		for _, m := range slices.Backward(c.Messages()) {
			if match(m) {
				found = m
				return true
			}
		}
		return false
	})
	return found, err
}

// wait tries done after every change. It calls done and describe without the lock, so that a
// caller's predicate may use the server.
func (s *Server) wait(ctx context.Context, what string, describe func() string, done func() bool) error {
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if done() {
			return nil
		}
		var cause error
		select {
		case <-changed:
			continue
		case <-ctx.Done():
			cause = ctx.Err()
		case <-s.closed:
			cause = errors.New("the emulator was closed")
		}
		return fmt.Errorf("waiting for %s: %w\n%s", what, cause, describe())
	}
}

func (s *Server) locked(check func() bool) func() bool {
	return func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return check()
	}
}

func (s *Server) describeCalls() string {
	calls := s.Calls()
	return list("latest calls", calls[max(0, len(calls)-describedCalls):])
}

func list[T fmt.Stringer](title string, items []T) string {
	if len(items) == 0 {
		return title + ": none"
	}
	lines := []string{title + ":"}
	for _, item := range items {
		lines = append(lines, item.String())
	}
	return strings.Join(lines, "\n  ")
}
