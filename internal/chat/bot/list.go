package bot

import (
	"fmt"
	"slices"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

// listedItems keeps a full list inside one message.
const listedItems = 8

// numberedList is a message that lists what a chat may see, with a button to end each item.
type numberedList[T any] struct {
	title    string
	none     string // in place of an empty list
	noun     string // for the items, in the plural
	command  string // that lists all of them in a terminal
	describe func(*card.Text, T)

	verb          string         // on each button, before its item's number
	buttonData    func(T) string // empty for an item that has no button
	buttonsPerRow int
}

// message shows the first items, or says why a chat with this binding is shown none.
func (l numberedList[T]) message(binding approval.Chat, items []T) card.Message {
	text := new(card.Text)
	switch {
	case !binding.Bound:
		return text.Plain(notBound).Message()
	case binding.Brief:
		return text.Prose("This chat is brief, so it is shown no " + l.noun + ". Use another, or `" + l.command + "`.").Message()
	case len(items) == 0:
		return text.Plain(l.none).Message()
	}
	text.Bold(l.title)
	var buttons []card.Button
	for i, item := range items[:min(len(items), listedItems)] {
		l.describe(text.Plain(fmt.Sprintf("\n\n%d. ", i+1)), item)
		if data := l.buttonData(item); data != "" {
			buttons = append(buttons, card.Button{Label: fmt.Sprintf("%s %d", l.verb, i+1), Data: data, Style: card.Danger})
		}
	}
	if more := len(items) - listedItems; more > 0 {
		text.Prose(fmt.Sprintf("\n\n… and %d more. `%s` shows them all.", more, l.command))
	}
	return text.Message(slices.Collect(slices.Chunk(buttons, l.buttonsPerRow))...)
}
