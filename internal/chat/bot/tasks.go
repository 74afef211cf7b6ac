package bot

import (
	"context"
	"strings"

	"github.com/assent/assent/internal/card"
)

// These keep a full list inside one message.
const (
	listedTasks     = 20
	listedTaskTitle = 64
)

// tasks shows the newest tasks of the projects that the chat and the sender share.
func (m message) tasks(ctx context.Context) error {
	binding := m.dir.Binding(m.chat)
	switch {
	case !binding.Bound:
		m.say(notBound)
		return nil
	case binding.Brief:
		m.say("This chat is brief, so it is shown no tasks. Use another, or `assent tasks list`.")
		return nil
	}
	tasks, more, err := m.Views.InChat(m.chat, m.person, m.dir).Tasks(ctx, listedTasks)
	if err != nil {
		return err
	}
	if len(tasks) == 0 {
		m.say("No tasks" + m.withinScope())
		return nil
	}
	text := new(card.Text).Bold("Tasks").Plain(m.withinScope())
	for _, task := range tasks {
		text.Plain("\n").Code(clipped(task.ID, listedName)).Plain(" " + strings.ReplaceAll(string(task.Lifecycle), "_", " ") + " · ").
			Code(clipped(task.Title, listedTaskTitle))
	}
	if more {
		text.Prose("\n… and older ones. `assent tasks list` shows them all.")
	}
	m.answer(text)
	return nil
}
