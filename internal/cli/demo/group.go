package demo

import (
	"context"
	"slices"
	"time"
	"unicode/utf16"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
)

// The members of the group. Ana asks for the work, Ben is enrolled too, and the stranger is not.
const (
	ana      = "Ana"
	ben      = "Ben"
	stranger = "Stranger"
)

const groupTitle = "Shop team"

// toastPatience is how long Telegram lets a bot take to answer a tap.
const toastPatience = 15 * time.Second

// group is the simulated chat. The gate reaches it only through the Bot API.
type group struct {
	emulator *telegramtest.Server
	chat     *telegramtest.Chat
	members  map[string]telegramtest.User
}

func newGroup(emulator *telegramtest.Server) *group {
	g := &group{emulator: emulator, chat: emulator.NewGroup(-4001, groupTitle), members: map[string]telegramtest.User{
		ana: emulator.NewUser(111, ana, "ana"), ben: emulator.NewUser(222, ben, "ben"), stranger: emulator.NewUser(999, stranger, ""),
	}}
	emulator.Private(g.members[ana])
	emulator.Private(g.members[ben])
	return g
}

func (g *group) ref() approval.Place { return telegram.Place(g.chat.ID(), 0) }

// tap presses a message's button as a member, and returns the bot's answer.
func (g *group) tap(ctx context.Context, member string, messageID int64, label string) (telegramtest.Toast, error) {
	user, known := g.members[member]
	messages := g.chat.Messages()
	i := slices.IndexFunc(messages, func(m telegramtest.Message) bool { return m.ID == messageID })
	if !known || i < 0 {
		return telegramtest.Toast{}, approval.Refuse(api.CodeNotFound, "The chat has no such member or message. Reload the page.")
	}
	tap, err := g.emulator.Tap(user, messages[i], label)
	if err != nil {
		return telegramtest.Toast{}, approval.Refuse(api.CodeEnded, "That button is gone: the card has changed.")
	}
	ctx, cancel := context.WithTimeout(ctx, toastPatience)
	defer cancel()
	return tap.Wait(ctx)
}

// reply answers, as a member, the latest message that has buttons: a card, or the instructions for an edit.
func (g *group) reply(member, text string) error {
	user, known := g.members[member]
	if !known {
		return approval.Refuse(api.CodeNotFound, "The chat has no such member. Reload the page.")
	}
	if _, err := telegramtest.Render(text, nil); err != nil {
		return approval.Refuse(api.CodeInvalid, "A reply needs some text, and no more than 4,096 characters.")
	}
	for _, m := range slices.Backward(g.chat.Messages()) {
		if len(m.Buttons) > 0 {
			g.chat.Say(user, text, telegramtest.ReplyTo(m.ID))
			return nil
		}
	}
	return approval.Refuse(api.CodeEnded, "There is no open card to reply to.")
}

// bubble is a message as the page draws it.
type bubble struct {
	ID      int64      `json:"id"`
	From    string     `json:"from"`
	Bot     bool       `json:"bot"`
	Runs    []run      `json:"runs"`
	Buttons [][]string `json:"buttons"`
}

// run is a stretch of text with one kind of entity, or none.
type run struct {
	Text   string `json:"text"`
	Entity string `json:"entity"`
}

func (g *group) bubbles() []bubble {
	bubbles := []bubble{}
	for _, m := range g.chat.Messages() {
		b := bubble{ID: m.ID, From: m.From.FirstName, Bot: m.FromBot(), Runs: runsOf(m.Rendered), Buttons: make([][]string, len(m.Buttons))}
		for i, row := range m.Buttons {
			for _, button := range row {
				b.Buttons[i] = append(b.Buttons[i], button.Text)
			}
		}
		bubbles = append(bubbles, b)
	}
	return bubbles
}

// runsOf keeps the outer of nested entities.
func runsOf(m telegramtest.Rendered) (runs []run) {
	units, done := utf16.Encode([]rune(m.Text)), 0
	take := func(end int, entity string) {
		runs, done = append(runs, run{Text: string(utf16.Decode(units[done:end])), Entity: entity}), end
	}
	for _, e := range m.Entities {
		if e.Offset >= done {
			take(e.Offset, "")
			take(e.Offset+e.Length, e.Type)
		}
	}
	take(len(units), "")
	return runs
}
