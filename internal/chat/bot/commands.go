package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
)

// command is something that an enrolled person can ask for. A refusal from run is said to them.
type command struct {
	name, purpose string
	run           func(message, context.Context) error
}

func commands() []command { return slices.Concat(gateCommands(), agentCommands()) }

// CommandNames lists every command that a bot obeys, with those that a service's menu leaves out.
func CommandNames() []string {
	var names []string
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

// Commands implements chat.Host. It leaves out what needs an agent if there is none, and what a dialog does.
func (b *bot) Commands() []chat.Command {
	offered := gateCommands()
	if b.agent != nil {
		offered = commands()
	}
	var menu []chat.Command
	for _, c := range offered {
		switch {
		case (c.name == "deny" || c.name == "edit") && b.service.HasDialogs():
			continue
		case c.name == "stop" && b.service.HasDialogs():
			c.purpose = "End your turn"
		}
		menu = append(menu, chat.Command{Name: c.name, Purpose: c.purpose})
	}
	return menu
}

func agentCommands() []command {
	return []command{
		{"new", "Start a new session with the agent", message.newSession},
		{"sessions", "List your sessions here, and switch", message.sessions},
	}
}

func gateCommands() []command {
	return []command{
		{"pending", "Show the requests that wait here", message.pending},
		{"deny", "As a reply to a card: deny it, with your reason", message.deny},
		{"edit", "As a reply to a card: change its call before you approve it", message.edit},
		{"stop", "End your turn; as a reply to a card, deny it and stop that session", message.stop},
		{"agents", "List the live sessions of coding agents, and stop one", message.agents},
		{"away", "Have your agents ask you here, and wait for your reply when they finish", message.away},
		{"here", "Say that you are back at the keyboard", message.here},
		{"tasks", "List the newest tasks of this chat's projects", message.tasks},
		{"grants", "List and revoke standing approvals", message.grants},
		{"pause", "Refuse everything until someone resumes", message.pause},
		{"resume", "End a pause; with a session's name, end its stop", message.resume},
		{"status", "Show this chat's id and scope, and the gate's state", message.status},
		{"login", "In your private chat: get a link into the web inbox", message.login},
		{"bind", "Ask for approvals in this chat or topic", message.bind},
		{"unbind", "Stop asking here", message.unbind},
		{"help", "List the commands", message.help},
		{"start", "Say how this chat is set up", message.start},
	}
}

func commandNamed(name string) (command, bool) {
	for _, c := range commands() {
		if c.name == name {
			return c, true
		}
	}
	return command{}, false
}

const notBound = "This chat is not bound, so no request is shown here. Send /bind to change that."

func (m message) help(context.Context) error {
	text := new(card.Text).Plain("When an agent wants to do something, or has a question, I send a card. Tap a button to answer it.\n")
	for _, c := range m.Commands() {
		text.Plain("\n/" + c.Name + " – " + c.Purpose)
	}
	m.answer(text)
	return nil
}

func (m message) start(context.Context) error {
	text := new(card.Text).Plain("You are enrolled as ").Name(m.person.Name).Plain(". ")
	m.answer(describeBinding(text, m.dir.Binding(m.chat)).Plain(" /help lists the commands."))
	return nil
}

// pair is open to strangers: the code is what authorises it.
func (m message) pair(ctx context.Context) error {
	person, err := m.Keeper.Pair(ctx, m.caller(m.pairing()), m.args, m.raw.Title)
	if err != nil {
		return err
	}
	m.stranger = false
	text := new(card.Text).Plain("Paired. You are enrolled as ").Name(person.Name).Plain(", and this chat is bound.")
	if !m.isPrivate() && !m.dir.Binding(m.from.Account.Place()).Bound {
		text.Plain(" To be asked in private too, send /bind in your own chat with me.")
	}
	m.answer(text.Plain(" /help lists the commands."))
	return nil
}

func (m message) bind(ctx context.Context) error {
	chat, err := m.Keeper.Bind(ctx, m.caller(m.binding()), m.raw.Title)
	if err == nil {
		m.answer(describeBinding(new(card.Text), chat).Plain(" /pending shows what waits already."))
	}
	return err
}

func (m message) unbind(ctx context.Context) error {
	err := m.Keeper.Unbind(ctx, m.caller(m.unbinding()))
	switch {
	case approval.CodeOf(err) == api.CodeNotFound:
		m.say(notBound)
		return nil
	case err == nil:
		m.say("Unbound. No new cards come here, and those above can no longer decide anything. /bind undoes this.")
	}
	return err
}

func describeBinding(text *card.Text, chat approval.Chat) *card.Text {
	const mostProjects, longestProject = 20, 60
	if !chat.Bound {
		return text.Plain(notBound)
	}
	text.Plain("This chat is bound, for ")
	if len(chat.Projects) == 0 {
		text.Plain("all projects")
	}
	for i, project := range chat.Projects {
		if i == mostProjects {
			text.Plain(fmt.Sprintf(" and %d more", len(chat.Projects)-i))
			break
		} else if i > 0 {
			text.Plain(", ")
		}
		text.Code(clipped(project, longestProject))
	}
	if chat.Brief {
		text.Plain(". It is brief: it sees no arguments, and can only deny")
	}
	return text.Plain(".")
}

func (m message) pause(ctx context.Context) error { return m.setPaused(ctx, true) }

func (m message) resume(ctx context.Context) error {
	if m.args != "" {
		return m.resumeSession(ctx)
	}
	return m.setPaused(ctx, false)
}

func (m message) setPaused(ctx context.Context, paused bool) error {
	state, err := m.Keeper.SetPaused(ctx, m.caller(m.pausing(paused)), paused)
	if err == nil {
		m.answer(describePause(new(card.Text), approval.Pause{By: state.By}))
	}
	return err
}

func describePause(text *card.Text, state approval.Pause) *card.Text {
	if !state.On() {
		return text.Plain("▶ The gate is running.")
	}
	return text.Plain("⏸ The gate was paused by ").Name(state.By).Plain(". New requests are denied, and nothing is approved, until /resume.")
}

func (m message) status(ctx context.Context) error {
	text := describePause(new(card.Text), m.dir.Pause).Plain("\nChat id ").Code(m.chat.ID)
	if m.chat.Topic != "" {
		text.Plain(", topic ").Code(m.chat.Topic)
	}
	binding := m.dir.Binding(m.chat)
	describeBinding(text.Plain("\n"), binding)
	if binding.Bound {
		count, err := m.Views.InChat(m.chat, m.person, m.dir).CountPending(ctx, m.raw.InThreads)
		if err != nil {
			return err
		}
		text.Plain(fmt.Sprintf("\nPending here: %d", count))
	}
	if binding.Bound && !binding.Brief {
		describeStops(text, m.dir.StopsShownIn(m.chat, m.person))
		if err := m.describeConversation(ctx, text); err != nil {
			return err
		}
	}
	m.answer(text)
	return nil
}
