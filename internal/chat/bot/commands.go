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
	effect        effect
	run           func(message, context.Context) error
}

// effect says what a command can change, and so whether an auditor may give it.
type effect int

const (
	changesNothing effect = iota // but for the sender's own sign-in
	changesChat                  // the binding of the chat that it is given in
	changesRequest               // the one whose card it replies to
	changesWork                  // anything else
)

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
		{"new", "Start a new session with the agent", changesWork, message.newSession},
		{"sessions", "List your sessions here, and switch", changesWork, message.sessions},
	}
}

func gateCommands() []command {
	return []command{
		{"pending", "Show the requests that wait here", changesNothing, message.pending},
		{"deny", "As a reply to a card: deny it, with your reason", changesRequest, message.deny},
		{"edit", "As a reply to a card: change its call before you approve it", changesRequest, message.edit},
		{"stop", "End your turn; as a reply to a card, deny it and stop that session", changesRequest, message.stop},
		{"agents", "List the live sessions of coding agents, and stop one", changesNothing, message.agents},
		{"away", "Have your agents ask you here, and wait for your reply when they finish", changesWork, message.away},
		{"here", "Say that you are back at the keyboard", changesWork, message.here},
		{"tasks", "List the newest tasks of this chat's projects", changesNothing, message.tasks},
		{"grants", "List and revoke standing approvals", changesNothing, message.grants},
		{"pause", "Refuse everything in your projects until someone resumes", changesWork, message.pause},
		{"resume", "End a pause; with a session's name, end its stop", changesWork, message.resume},
		{"status", "Show this chat's id and scope, and the gate's state", changesNothing, message.status},
		{"login", "In your private chat: get a link into the web inbox", changesNothing, message.login},
		{"bind", "Ask for approvals in this chat or topic", changesChat, message.bind},
		{"unbind", "Stop asking here", changesChat, message.unbind},
		{"help", "List the commands", changesNothing, message.help},
		{"start", "Say how this chat is set up", changesNothing, message.start},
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
	m.answer(m.describeBinding(text, m.scope()).Plain(" /help lists the commands."))
	return nil
}

// pair is open to strangers: the code is what authorises it.
func (m message) pair(ctx context.Context) error {
	if _, err := m.Keeper.Pair(ctx, m.caller(m.pairing()), m.args, m.raw.Title); err != nil {
		return err
	}
	if err := m.identify(ctx); err != nil {
		return err
	}
	text := new(card.Text).Plain("Paired. You are enrolled as ").Name(m.person.Name)
	switch scope := m.scope(); {
	case !scope.Bound && m.person.OnlyReads():
		text.Plain(". This chat is not bound: you are an auditor, and an auditor binds no group.")
	case !scope.Bound:
		text.Plain(". This chat is not bound: its limits leave out all of your projects.")
	case approval.CoversNothing(scope.Projects):
		m.describeBinding(text.Plain(". "), scope)
	default:
		text.Plain(", and this chat is bound.")
	}
	switch {
	case m.person.OnlyReads():
		text.Plain(" To read in the inbox, send /login in your own chat with me.")
	case !m.isPrivate() && !m.dir.Binding(m.from.Account.Place()).Bound:
		text.Plain(" To be asked in private too, send /bind in your own chat with me.")
	}
	m.answer(text.Plain(" /help lists the commands."))
	return nil
}

func (m message) bind(ctx context.Context) error {
	scope, err := m.Keeper.Bind(ctx, m.caller(m.binding()), m.raw.Title)
	if err != nil {
		return err
	}
	m.answer(m.describeBinding(new(card.Text), scope).Plain(" /pending shows what waits already."))
	return nil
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

// These keep a list of projects inside one message.
const (
	listedProjects = 20
	listedProject  = 60
)

// describeBinding takes a binding that is narrowed to the sender's projects. Its words are the same
// whether or not the chat covers others.
func (m message) describeBinding(text *card.Text, scope approval.Chat) *card.Text {
	switch {
	case !scope.Bound:
		return text.Plain(notBound)
	case approval.CoversNothing(scope.Projects):
		return text.Plain("This chat is bound, but for none of your projects.")
	case len(scope.Projects) == 0:
		text.Plain("This chat is bound, for all projects")
	case m.person.Limited() && !m.isPrivate():
		text.Plain("This chat is bound, for these of your projects: ")
	default:
		text.Plain("This chat is bound, for ")
	}
	for i, project := range scope.Projects {
		if i == listedProjects {
			text.Plain(fmt.Sprintf(" and %d more", len(scope.Projects)-i))
			break
		} else if i > 0 {
			text.Plain(", ")
		}
		text.Code(clipped(project, listedProject))
	}
	if scope.Brief {
		text.Plain(". It is brief: it sees no arguments, and can only deny")
	}
	return text.Plain(".")
}

func (m message) status(ctx context.Context) error {
	text := m.describePauses(new(card.Text), m.dir.SwitchesFor(m.person)).Plain("\nChat id ").Code(m.chat.ID)
	if m.chat.Topic != "" {
		text.Plain(", topic ").Code(m.chat.Topic)
	}
	scope := m.scope()
	m.describeBinding(text.Plain("\n"), scope)
	if !scope.Bound || approval.CoversNothing(scope.Projects) {
		m.answer(text)
		return nil
	}
	count, err := m.Views.InChat(m.chat, m.person, m.dir).CountPending(ctx, m.raw.InThreads)
	if err != nil {
		return err
	}
	text.Plain(fmt.Sprintf("\nPending here: %d", count))
	describeStops(text, m.stopsShown())
	if !scope.Brief && !m.person.OnlyReads() {
		if err := m.describeConversation(ctx, text); err != nil {
			return err
		}
	}
	m.answer(text)
	return nil
}
