package telegramtest

import (
	"context"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"
)

const (
	answerDeadline = 15 * time.Second
	maxToastRunes  = 200
	firstTapID     = 4_000_000_000_000_000_001
)

// Tap is one press of a button.
type Tap struct {
	Update UpdateID

	server *Server
	at     time.Time
	toast  *Toast
}

// Toast is the bot's answer to a tap.
type Toast struct {
	Text  string
	Alert bool
}

// Tap presses the first button on m whose text contains label. It reads the buttons from the
// snapshot, so an old one acts like a phone that has not caught up with an edit.
func (s *Server) Tap(from User, m Message, label string) (*Tap, error) {
	button, _ := m.Button(label)
	if button.Data == "" {
		return nil, fmt.Errorf("no callback button %q on message %v", label, m)
	}
	return s.TapData(from, m, button.Data), nil
}

// TapData sends any data as a tap on any message, as a modified client can. Only m's Chat and ID
// matter. A deleted or unknown message reaches the bot as an inaccessible one.
func (s *Server) TapData(from User, m Message, data string) *Tap {
	return s.tap(from, m, data, true)
}

// TapInaccessible is TapData with the message reduced to its chat, its id and a date of 0.
func (s *Server) TapInaccessible(from User, m Message, data string) *Tap {
	return s.tap(from, m, data, false)
}

func (s *Server) tap(from User, m Message, data string, accessible bool) *Tap {
	s.mu.Lock()
	defer s.unlockAndNotify()
	c := s.chats[m.Chat]
	require(c != nil, "there is no chat %d", m.Chat)
	query := wireCallback{
		ID:           strconv.FormatInt(firstTapID+int64(len(s.taps)), 10),
		From:         from,
		Message:      wireMessage{ID: m.ID, Chat: c.info},
		ChatInstance: strconv.FormatInt(^m.Chat, 10),
		Data:         data,
	}
	if current := c.find(m.ID); current != nil && accessible {
		query.Message = c.wire(current)
	}
	s.users[from.ID] = from
	s.taps[query.ID] = &Tap{Update: s.push("callback_query", query), server: s, at: s.now()}
	return s.taps[query.ID]
}

// Toast returns the bot's answer, if there is one yet.
func (t *Tap) Toast() (Toast, bool) {
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	if t.toast == nil {
		return Toast{}, false
	}
	return *t.toast, true
}

// Wait blocks until the bot has answered the tap.
func (t *Tap) Wait(ctx context.Context) (Toast, error) {
	if t.Update == 0 {
		return Toast{}, errNeverQueued
	}
	var toast Toast
	err := t.server.wait(ctx, "an answer to the tap", t.server.describeCalls, func() (answered bool) {
		toast, answered = t.Toast()
		return answered
	})
	return toast, err
}

func (s *Server) answerCallbackQuery(_ context.Context, p params) reply {
	t := s.taps[p.text("callback_query_id")]
	switch {
	case t == nil || t.toast != nil || s.now().Sub(t.at) > answerDeadline:
		return fail(badRequest("query is too old and response timeout expired or query ID is invalid"))
	case !utf8.ValidString(p.text("text")):
		return fail(badRequest("strings must be encoded in UTF-8"))
	case utf8.RuneCountInString(p.text("text")) > maxToastRunes:
		return fail(badRequest("MESSAGE_TOO_LONG"))
	}
	t.toast = &Toast{Text: p.text("text"), Alert: p.flag("show_alert")}
	return ok(true)
}
