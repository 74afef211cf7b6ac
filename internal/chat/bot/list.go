package bot

import (
	"fmt"
	"slices"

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

// message shows the first items, or says why the event's chat is shown none. An auditor gets no buttons.
func (l numberedList[T]) message(asked event, items []T) card.Message {
	text, binding := new(card.Text), asked.scope()
	switch {
	case !binding.Bound:
		return text.Plain(notBound).Message()
	case binding.Brief:
		return text.Prose("This chat is brief, so it is shown no " + l.noun + ". Use another, or `" + l.command + "`.").Message()
	case len(items) == 0:
		return text.Plain(l.none + asked.withinScope()).Message()
	}
	text.Bold(l.title).Plain(asked.withinScope())
	var buttons []card.Button
	for i, item := range items[:min(len(items), listedItems)] {
		l.describe(text.Plain(fmt.Sprintf("\n\n%d. ", i+1)), item)
		if data := l.buttonData(item); data != "" && !asked.person.OnlyReads() {
			buttons = append(buttons, card.Button{Label: fmt.Sprintf("%s %d", l.verb, i+1), Data: data, Style: card.Danger})
		}
	}
	if more := len(items) - listedItems; more > 0 {
		text.Prose(fmt.Sprintf("\n\n… and %d more. `%s` shows them all.", more, l.command))
	}
	return text.Message(slices.Collect(slices.Chunk(buttons, l.buttonsPerRow))...)
}

// withinScope ends a list's title, or the sentence that it is empty, if projects may have been left out.
func (e event) withinScope() string {
	switch {
	case e.person.Limited():
		return " in your projects here"
	case len(e.scope().Projects) > 0:
		return " in this chat's projects"
	}
	return ""
}
