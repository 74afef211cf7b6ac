package chattest_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

func TestAServiceInMemoryConforms(t *testing.T) { chattest.Conform(t, newMemory) }

// memory is about the smallest chat service that there can be, and its own stage. An id that
// starts with "@" is an account's.
type memory struct {
	w *gatetest.World

	mu         sync.Mutex
	host       chat.Host
	messages   []posted
	events     int64
	removed    bool
	loseSend   bool
	refuseFile bool
}

type posted struct {
	in approval.Place
	chattest.Shown
}

func newMemory(w *gatetest.World) chattest.Stage { return &memory{w: w} }

// locked runs a step under the lock.
func (m *memory) locked(step func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	step()
}

// What follows is the service.

func (m *memory) Kind() chat.Kind {
	return chat.Kind{
		Naming: approval.Naming{
			Service: "memory", Title: "Memory",
			Place: func(id, topic string) (approval.Place, bool) {
				return approval.Place{Service: "memory", ID: id, Topic: topic}, id != ""
			},
			IsPrivate: func(id string) bool { return strings.HasPrefix(id, "@") },
		},
		Open: func(chat.Settings, chat.Env) (chat.Service, error) { return m, nil },
	}
}

func (m *memory) Listen(ctx context.Context, host chat.Host) {
	m.locked(func() { m.host = host })
	<-ctx.Done()
	m.locked(func() { m.host = nil })
}

func (m *memory) post(to approval.Place, shown chattest.Shown) (approval.MessageID, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.removed && to == m.Group():
		return "", &chat.Error{Kind: chat.ChatClosed, Why: "The bot is not in " + to.ID + "; run `assent chats remove`."}
	case m.refuseFile && shown.File != nil:
		return "", errors.New("no files today")
	}
	shown.ID = strconv.Itoa(len(m.messages))
	m.messages = append(m.messages, posted{to, shown})
	if m.loseSend {
		m.loseSend = false
		return "", errors.New("the reply was lost")
	}
	return approval.MessageID(shown.ID), nil
}

func (m *memory) Send(_ context.Context, to approval.Place, message card.Message, _ approval.MessageID) (approval.MessageID, error) {
	return m.post(to, chattest.Shown{Text: message.Text, Buttons: slices.Concat(message.Buttons...)})
}

func (m *memory) SendFile(_ context.Context, to approval.Place, file chat.File, _ approval.MessageID) (approval.MessageID, error) {
	return m.post(to, chattest.Shown{File: file.Content})
}

func (m *memory) Edit(_ context.Context, _ approval.Place, id approval.MessageID, message card.Message) error {
	m.locked(func() {
		edited := &m.messages[check.Must(strconv.Atoi(string(id)))]
		edited.Text, edited.Buttons = message.Text, slices.Concat(message.Buttons...)
	})
	return nil
}

func (m *memory) Limits() chat.Limits                        { return chat.Limits{Burst: 10} }
func (m *memory) ShowTyping(context.Context, approval.Place) {}
func (m *memory) HasDialogs() bool                           { return false }

// What follows is the stage.

func (m *memory) Settings() chat.Settings { return chat.Settings{} }
func (m *memory) Group() approval.Place   { return approval.Place{Service: "memory", ID: "ops"} }
func (m *memory) RemoveBot()              { m.locked(func() { m.removed = true }) }
func (m *memory) LoseNextSend()           { m.locked(func() { m.loseSend = true }) }

func (m *memory) Account(who chattest.Who) approval.Account {
	return approval.Account{Service: "memory", ID: "@" + string(who)}
}

func (m *memory) RefuseFiles() func() {
	m.locked(func() { m.refuseFile = true })
	return func() { m.locked(func() { m.refuseFile = false }) }
}

func (m *memory) AwaitListening() {
	check.Await(m.w.TB, "the bot listens", func() (listens bool) {
		m.locked(func() { listens = m.host != nil })
		return listens
	})
}

func (m *memory) Await(in approval.Place, match func(chattest.Shown) bool) chattest.Shown {
	return m.awaitFrom(0, in, match)
}

func (m *memory) awaitFrom(first int, in approval.Place, match func(chattest.Shown) bool) (found chattest.Shown) {
	m.w.TB.Helper()
	check.Await(m.w.TB, "a message", func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, message := range m.messages[first:] {
			if message.in == in && match(message.Shown) {
				found, found.Raw = message.Shown, in
			}
		}
		return found.ID != ""
	})
	return found
}

func (m *memory) nextEvent() (host chat.Host, event chat.Event, messages int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.events++
	return m.host, chat.Event{Stream: "memory", ID: strconv.FormatInt(m.events, 10), Position: m.events}, len(m.messages)
}

func postedOf(shown chattest.Shown) chat.Posted {
	buttons := card.Message{Buttons: [][]card.Button{shown.Buttons}}.ButtonData()
	return chat.Posted{ID: approval.MessageID(shown.ID), Buttons: buttons, Text: shown.Text}
}

func (m *memory) Press(who chattest.Who, on chattest.Shown, data string) (string, func()) {
	host, event, _ := m.nextEvent()
	answers := make(chan string, 2)
	p := chat.Press{Event: event, From: chat.User{Account: m.Account(who)}, Chat: on.Raw.(approval.Place), On: postedOf(on), Data: data}
	p.Answer = func(_ context.Context, text string, _ bool) error { answers <- text; return nil }
	p.Rewrite = func(ctx context.Context, message card.Message) error { return m.Edit(ctx, p.Chat, p.On.ID, message) }
	p.RemoveButtons = func(ctx context.Context) error { return p.Rewrite(ctx, card.Message{Text: on.Text}) }
	deliver := func() { m.w.Must(host.Pressed(m.w.TB.Context(), p)) }
	deliver()
	return <-answers, deliver
}

// say returns how many messages there were before it, and a function that delivers it again.
func (m *memory) say(who chattest.Who, in approval.Place, text string, answers chat.Posted) (int, func()) {
	host, event, messages := m.nextEvent()
	said := chat.Message{
		Event: event, From: chat.User{Account: m.Account(who)}, Chat: in, SentBy: m.w.Clock.Now().Add(time.Second),
		Text: text, Typed: text, Addressed: true, Answers: answers,
	}
	if command, isCommand := strings.CutPrefix(text, "/"); isCommand {
		said.Command, said.Text, _ = strings.Cut(command, " ")
	}
	deliver := func() { m.w.Must(host.Said(m.w.TB.Context(), said)) }
	deliver()
	return messages, deliver
}

func (m *memory) Command(who chattest.Who, in approval.Place, command, want string) chattest.Shown {
	before, _ := m.say(who, in, command, chat.Posted{})
	return m.awaitFrom(before, in, chattest.Says(want))
}

func (m *memory) Talk(who chattest.Who, in approval.Place, text string) approval.Place {
	m.say(who, in, text, chat.Posted{})
	return in
}

func (m *memory) Reply(who chattest.Who, on chattest.Shown, text, want string) (chattest.Shown, func()) {
	in := on.Raw.(approval.Place)
	before, again := m.say(who, in, text, postedOf(on))
	return m.awaitFrom(before, in, chattest.Says(want)), again
}

func (m *memory) DenyWithReason(who chattest.Who, on chattest.Shown, reason string) {
	m.Reply(who, on, "/deny "+reason, "")
}
