package bot

import (
	"context"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

const stopAgentPrefix = "agent:s:"

func (m message) agents(ctx context.Context) error {
	list, err := m.agentList(ctx)
	if err != nil {
		return err
	}
	m.send(list, "")
	return nil
}

// agentList shows the live sessions that the person may see in the chat, each with a button that stops it.
func (e event) agentList(ctx context.Context) (card.Message, error) {
	live, err := e.Views.InChat(e.chat, e.person, e.dir).Agents(ctx)
	if err != nil {
		return card.Message{}, err
	}
	list := numberedList[api.AgentSession]{
		title: "Live sessions", none: "No coding agent has a live session", noun: "sessions", command: "assent agents",
		describe: func(text *card.Text, session api.AgentSession) { describeAgent(text, session, e.Clock.Now()) },
		verb:     "Stop", buttonData: stopButtonData, buttonsPerRow: 4,
	}
	return list.message(e, live), nil
}

// stopButtonData is empty for a session that is stopped already.
func stopButtonData(session api.AgentSession) string {
	if session.State == api.AgentStopped {
		return ""
	}
	return stopAgentPrefix + session.ID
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
	if p.person.Limited() {
		words = answerAgentStoppedInProject
	}
	_, err := p.Gate.StopAgent(ctx, p.caller(p.once()), id)
	switch {
	case approval.CodeOf(err) == api.CodeNotFound:
		words = answerAgentIsGone
	case err != nil:
		return "", err
	}
	p.refreshChatList(event.agentList)
	return words, nil
}
