package bot

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/store"
)

const (
	sessionPrefix = "session:"
	listedTitle   = 60
)

// turnsSubject is what /stop has the last word on.
func (m message) turnsSubject() string { return "turns:" + m.chat.String() + ":" + m.from.Account.ID }

// threadsSubject is marked by a /stop that reaches all of the chat's threads.
func (m message) threadsSubject() string {
	return m.subject("threads:" + m.chat.Whole().String() + ":" + m.from.Account.ID)
}

// speaking is the guard of a message to the agent, which a later /stop overrules.
func (m message) speaking() store.Guard {
	order := m.order("", m.turnsSubject())
	order.Check = func(tx *store.Tx) error {
		stop, _, err := tx.LastOrder(m.threadsSubject())
		if stop > m.id.Position {
			return approval.Refuse(approval.CodeRepeated, "a later /stop has overruled this")
		}
		return err
	}
	return m.inOrder(order)
}

func (m message) converse(ctx context.Context) error {
	switch {
	case m.raw.Quoted:
		m.say("Those are someone else's words, so I did not pass them on. Write to the agent yourself.")
		return nil
	case m.args == "":
		m.say("I pass only text on to the agent. Write what you would like it to do.")
		return nil
	}
	taken, err := m.agent.Take(ctx, m.speaking(), turn.Message{
		Conversation: m.conversation(), Position: m.id.Position, Thread: m.raw.Chat.Topic, ID: m.raw.ID, Text: m.args,
	})
	if err != nil {
		return err
	}
	if taken.StartsAfresh {
		m.say("You have fewer projects here than when you last wrote. So this starts a new session, and the agent remembers nothing of the old one.")
	}
	if taken.Ahead > 0 {
		m.say(fmt.Sprintf("Queued. Your turns ahead of it: %d. /stop drops them all.", taken.Ahead))
	}
	return nil
}

// stopTurn reaches only the sender's own conversation. A running turn says itself that it has stopped.
func (m message) stopTurn(ctx context.Context) error {
	onACard := "As a reply to a pending card, /stop denies it and stops that agent's session."
	if m.service.HasDialogs() {
		onACard = "To stop an agent's session, " + m.howToDeny() + ", and tick the box."
	}
	if m.agent == nil {
		m.say(onACard)
		return nil
	}
	order := m.order(m.turnsSubject())
	if m.raw.InThreads {
		order.Marks = []string{m.threadsSubject()}
	}
	found, err := m.agent.Stop(ctx, m.inOrder(order), m.from.Account, m.reach(), m.id.Position)
	switch {
	case err != nil:
	case found.Queued > 0:
		m.say(fmt.Sprintf("Waiting messages dropped: %d", found.Queued))
	case !found.Running:
		m.say("You have no turn running here. " + onACard)
	}
	return err
}

// requireSessions refuses where there are no sessions to start or choose.
func (m message) requireSessions() error {
	switch {
	case m.agent == nil:
		return approval.Refuse(api.CodeNotOffered,
			"No agent is set up to talk with here. The gate's administrator can add one under `[chat]` in `assent.toml`.")
	case m.raw.InThreads:
		return approval.Refuse(api.CodeNotOffered,
			"Here each thread is a session. Mention me outside a thread to start one, or inside a thread to go on with it.")
	}
	return nil
}

func (m message) newSession(ctx context.Context) error {
	if err := m.requireSessions(); err != nil {
		return err
	}
	err := m.agent.NewSession(ctx, m.inOrder(m.order("current:"+m.turnsSubject())), m.conversation())
	if err == nil {
		m.say("New session. Your next message starts it, and /sessions leads back to earlier ones.")
	}
	return err
}

func (m message) sessions(ctx context.Context) error {
	if err := m.requireSessions(); err != nil {
		return err
	}
	list, err := m.sessionList(ctx, m.conversation())
	if err == nil {
		m.send(list, m.raw.ID)
	}
	return err
}

// sessionList keeps to the order in which sessions began, so that a switch moves only the mark.
func (b *bot) sessionList(ctx context.Context, c store.Conversation) (card.Message, error) {
	sessions, err := b.agent.Sessions(ctx, c)
	if err != nil {
		return card.Message{}, err
	}
	if len(sessions) == 0 {
		return new(card.Text).Plain("You have no session here yet. Your first message starts one.").Message(), nil
	}
	current := sessions[0].ID
	slices.SortFunc(sessions, func(a, b store.ChatSession) int { return int(b.ID - a.ID) })
	text := new(card.Text).Bold("Your sessions here")
	var buttons []card.Button
	for i, session := range sessions {
		describeSession(text.Plain(fmt.Sprintf("\n%d. ", i+1)), session)
		if session.ID == current {
			text.Plain(" ← current")
		} else {
			buttons = append(buttons, card.Button{Label: fmt.Sprintf("Switch to %d", i+1), Data: fmt.Sprint(sessionPrefix, session.ID)})
		}
	}
	return text.Message(slices.Collect(slices.Chunk(buttons, 3))...), nil
}

func describeSession(text *card.Text, session store.ChatSession) {
	if session.Title == "" {
		text.Plain("(no message yet)")
	}
	text.Code(clipped(strings.Join(strings.Fields(session.Title), " "), listedTitle))
}

func parseSessionButton(data string) (id int64, ok bool) {
	number, ok := strings.CutPrefix(data, sessionPrefix)
	id, err := strconv.ParseInt(number, 10, 64)
	return id, ok && err == nil
}

func (p press) switchSession(ctx context.Context, id int64) (string, error) {
	err := p.agent.Switch(ctx, p.once(), p.conversation(), id)
	if err == nil {
		p.refreshList(func(ctx context.Context) (card.Message, error) { return p.sessionList(ctx, p.conversation()) })
	}
	return answerSwitched, err
}

func (m message) describeConversation(ctx context.Context, text *card.Text) error {
	if m.agent == nil {
		return nil
	}
	sessions, err := m.agent.Sessions(ctx, m.conversation())
	if err != nil {
		return err
	}
	activity, err := m.agent.Activity(ctx, m.from.Account, m.reach())
	if len(sessions) > 0 && sessions[0].ID != 0 {
		describeSession(text.Plain("\nYour session: ").Code(sessions[0].Name).Plain(" · "), sessions[0])
	}
	if activity.Running {
		text.Plain("\nA turn of yours is running.")
	} else {
		text.Plain("\nNo turn of yours is running.")
	}
	if activity.Queued > 0 {
		text.Plain(fmt.Sprintf(" Messages waiting: %d", activity.Queued))
	}
	return err
}
