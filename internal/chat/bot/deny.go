package bot

import (
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/gate"
)

// howToDeny says how to give a reason, as part of a sentence.
func (b *bot) howToDeny() string {
	if b.service.HasDialogs() {
		return "press “Deny with a reason” on its card"
	}
	return "reply to its card with `/deny REASON`"
}

// denial is that of the card which the message answers.
func (m message) denial() gate.Ballot { return ballotOf(m.attempt(), api.Deny, m.args) }

func (m message) deny(ctx context.Context) error {
	if m.answered.requestID == "" {
		m.say("To deny a request with a reason, " + m.howToDeny() + ".")
		return nil
	}
	return m.cast(ctx, m.denial())
}

func (m message) cast(ctx context.Context, denial gate.Ballot) error {
	if _, err := m.Gate.Decide(ctx, denial); err != nil {
		return m.turnAway(err)
	}
	m.confirmDenial()
	return nil
}

func (m message) confirmDenial() {
	verdict := "Denied."
	if r := m.answered.request; r != nil && r.IsQuestion() {
		verdict = answerSkipped + "."
	}
	text := new(card.Text).Plain(verdict)
	if m.args != "" {
		text.Plain(" The agent gets your reason.")
	}
	m.send(text.Message(), m.raw.ID)
}

// denyUnenrolled puts a /deny or /stop on a card to the gate, which records its refusal, or else
// knows the sender as that request's guest. It reports whether the request was denied.
func (m message) denyUnenrolled(ctx context.Context) (bool, error) {
	command := m.raw.Command
	if command != "deny" && command != "stop" {
		return false, nil
	}
	ballot := m.denial()
	if ballot.RequestID == "" {
		return false, nil
	}
	ballot.Stop = command == "stop"
	if _, err := m.Gate.Decide(ctx, ballot); err != nil {
		return false, err
	}
	m.confirmDenial()
	return true, nil
}

// turnAway answers a refused denial as it would a press.
func (m message) turnAway(err error) error {
	code := approval.CodeOf(err)
	if code == "" || code == approval.CodeRepeated || code == api.CodeInvalid {
		return err
	}
	m.send(new(card.Text).Plain(m.refusalWords(code)+".").Message(), m.raw.ID)
	return nil
}

// stop is about the card that it answers, if that is pending, and otherwise about the sender's own turn.
func (m message) stop(ctx context.Context) error {
	ballot := m.denial()
	if ballot.RequestID == "" {
		return m.stopTurn(ctx)
	}
	r := m.answered.request
	if r == nil || m.person.OnlyReads() {
		return m.cast(ctx, ballot) // which records the refusal
	}
	if m.agent != nil && r.Agent == approval.TurnAgent && r.Initiator == m.person.Name && r.Chat == m.chat {
		if r.Pending() {
			if err := m.stopSession(ctx, ballot, r); err != nil && approval.CodeOf(err) != approval.CodeRepeated {
				return err
			}
		}
		m.id.ID += ":turn" // a second effect of the one event
		return m.stopTurn(ctx)
	}
	return m.stopSession(ctx, ballot, r)
}

func (m message) stopSession(ctx context.Context, denial gate.Ballot, r *approval.Request) error {
	stop := denial
	stop.Stop = true
	stop.Who.Guard = m.stopping(r)
	_, err := m.Gate.Decide(ctx, stop)
	switch code := approval.CodeOf(err); {
	case code == approval.CodeRepeated: // If a later /resume has come first, the denial still stands.
		return m.cast(ctx, denial)
	case code == api.CodeNotOffered:
		return err
	case err != nil:
		return m.turnAway(err)
	}
	text := new(card.Text).Plain("Denied, and its session is stopped: every call in it is denied")
	if m.person.Limited() {
		text.Plain(" in this project")
	}
	if !m.dir.Binding(m.chat).Brief {
		text.Plain(", until someone sends ").Command(resumeCommand(r.Agent, r.Session))
	}
	m.send(text.Plain(".").Message(), m.raw.ID)
	return nil
}
