package bot

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

const stopAgentPrefix = "agent:s:"

// listedAgents keeps a full list inside one message.
const listedAgents = 8

func (m message) agents(ctx context.Context) error {
	list, err := m.agentList(ctx, m.chat)
	if err != nil {
		return err
	}
	m.send(list, "")
	return nil
}

// agentList shows the live sessions that a chat may see, each with a button that stops it.
func (b *bot) agentList(ctx context.Context, chat approval.Place) (card.Message, error) {
	dir, err := b.store.Directory(ctx)
	if err != nil {
		return card.Message{}, err
	}
	live, err := b.Views.InChat(chat, dir).Agents(ctx)
	if err != nil {
		return card.Message{}, err
	}
	binding, text := dir.Binding(chat), new(card.Text)
	switch {
	case !binding.Bound:
		return text.Plain(notBound).Message(), nil
	case binding.Brief:
		return text.Prose("This chat is brief, so it is shown no sessions. Use another, or `assent agents`.").Message(), nil
	case len(live) == 0:
		return text.Plain("No coding agent has a live session in this chat's projects").Message(), nil
	}
	text.Bold("Live sessions")
	var buttons []card.Button
	for i, session := range live[:min(len(live), listedAgents)] {
		describeAgent(text.Plain(fmt.Sprintf("\n\n%d. ", i+1)), session, b.Clock.Now())
		if session.State != api.AgentStopped {
			buttons = append(buttons, card.Button{Label: fmt.Sprintf("Stop %d", i+1), Data: stopAgentPrefix + session.ID, Style: card.Danger})
		}
	}
	if more := len(live) - listedAgents; more > 0 {
		text.Prose(fmt.Sprintf("\n\n… and %d more. `assent agents` shows them all.", more))
	}
	return text.Message(slices.Collect(slices.Chunk(buttons, 4))...), nil
}

// describeAgent names a session as its cards do.
func describeAgent(text *card.Text, session api.AgentSession, now time.Time) {
	source := card.SourceOf(api.Request{Agent: session.Agent, Origin: api.Origin{Program: session.Program}})
	isKnownProgram := source.Agent != ""
	if isKnownProgram {
		text.Bold(source.Who)
	} else {
		text.Code(clipped(session.Agent, listedName))
	}
	if session.Project != "" {
		text.Plain(" in ").Code(clipped(session.Project, listedName))
	}
	if session.Branch != "" {
		text.Plain(" (").Code(clipped(session.Branch, listedName)).Plain(")")
	}
	text.Plain("\n" + stateWords(session.State))
	if lasted := now.Sub(session.Since); lasted >= time.Minute {
		text.Plain(" for " + card.Remaining(lasted))
	}
	if isKnownProgram { // which is only its hook's word
		text.Plain(" · agent ").Code(clipped(session.Agent, listedName))
	}
	text.Plain(" · session ").Code(card.Tag(session.Session))
	if session.Owner != "" {
		text.Plain(" · owner ").Name(clipped(session.Owner, listedName))
	}
}

func stateWords(state api.AgentState) string {
	switch state {
	case api.AgentAsking:
		return "waiting for a person"
	case api.AgentWaiting:
		return "waiting at its prompt"
	}
	return string(state)
}

// stopAgent leaves it to the gate to check the person and the chat, since the list may be old or the data forged.
func (p press) stopAgent(ctx context.Context, id string) (string, error) {
	if p.chat.IsZero() { // The gate would take that for a caller whom no chat limits.
		return answerWrongChat, nil
	}
	words := answerAgentStopped
	_, err := p.Gate.StopAgent(ctx, p.caller(p.once()), id)
	switch {
	case approval.CodeOf(err) == api.CodeNotFound:
		words = answerAgentIsGone
	case err != nil:
		return "", err
	}
	p.refreshList(func(ctx context.Context) (card.Message, error) { return p.agentList(ctx, p.chat) })
	return words, nil
}
