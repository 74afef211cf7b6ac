package telegram

import (
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/gate"
)

// denialOfAnswered is the denial of the card that a message answers. It has no RequestID if there is none.
//
// It goes by the exact message: in a topic, one that answers nothing still names the topic's first.
func (m message) denialOfAnswered(ctx context.Context) (gate.Ballot, error) {
	answered := m.raw.ReplyToMessage
	if answered == nil {
		return gate.Ballot{}, nil
	}
	ballot := gate.Ballot{RequestID: m.requestNamedBy(answered), Decision: api.Deny, Comment: m.args, Who: m.who}
	ballot.Tap = &gate.Tap{Chat: m.chat, MessageID: answered.MessageId, IsCard: ballot.RequestID != ""}
	recorded, found, err := m.cardAt(ctx, m.chat.ID, answered.MessageId)
	if found {
		ballot.RequestID = recorded.RequestID
	}
	return ballot, err
}

func (m message) deny(ctx context.Context) error {
	ballot, err := m.denialOfAnswered(ctx)
	if err != nil {
		return err
	}
	if ballot.RequestID == "" {
		m.say("To deny a request with a reason, reply to its card with `/deny REASON`.")
		return nil
	}
	return m.cast(ctx, ballot)
}

func (m message) cast(ctx context.Context, denial gate.Ballot) error {
	if _, err := m.Gate.Decide(m.once(ctx), denial); err != nil {
		return m.turnAway(err)
	}
	m.confirmDenial()
	return nil
}

func (m message) confirmDenial() {
	text := new(card.Text).Plain("Denied.")
	if m.args != "" {
		text.Plain(" The agent gets your reason.")
	}
	m.send(messageOf(text), m.raw.MessageId)
}

// denyUnenrolled puts a /deny or /stop on a card to the gate, which records its refusal, or else
// knows the sender as that request's guest. It reports whether the request was denied.
func (m message) denyUnenrolled(ctx context.Context, command string) (bool, error) {
	if command != "deny" && command != "stop" {
		return false, nil
	}
	ballot, err := m.denialOfAnswered(ctx)
	if err != nil || ballot.RequestID == "" {
		return false, err
	}
	ballot.Stop = command == "stop"
	if _, err := m.Gate.Decide(m.once(ctx), ballot); err != nil {
		return false, err
	}
	m.confirmDenial()
	return true, nil
}

// turnAway answers a refused denial as a tap's toast would.
func (m message) turnAway(err error) error {
	code := approval.CodeOf(err)
	if code == "" || code == approval.CodeRepeated || code == api.CodeInvalid {
		return err
	}
	m.send(messageOf(new(card.Text).Plain(verdict(code)+".")), m.raw.MessageId)
	return nil
}

// stop is about the card that it answers, if that is pending, and otherwise about the sender's own turn.
func (m message) stop(ctx context.Context) error {
	ballot, err := m.denialOfAnswered(ctx)
	if err != nil {
		return err
	}
	if ballot.RequestID == "" {
		return m.stopTurn(ctx)
	}
	r, err := m.Gate.Request(ctx, ballot.RequestID)
	if approval.CodeOf(err) != "" {
		return m.cast(ctx, ballot) // which records the refusal
	} else if err != nil {
		return err
	}
	person, _ := m.dir.PersonByTelegram(m.who.TelegramID)
	if m.config.Agent != nil && r.Agent == approval.TurnAgent && r.Initiator == person.Name && r.Chat == m.chat {
		if r.Pending() {
			if err := m.stopSession(ctx, ballot, r); err != nil && approval.CodeOf(err) != approval.CodeRepeated {
				return err
			}
		}
		m.name += ":turn" // a second effect of the one update
		return m.stopTurn(ctx)
	}
	return m.stopSession(ctx, ballot, r)
}

func (m message) stopSession(ctx context.Context, denial gate.Ballot, r *approval.Request) error {
	stop := denial
	stop.Stop = true
	_, err := m.Gate.Decide(m.stopping(ctx, r), stop)
	switch code := approval.CodeOf(err); {
	case code == approval.CodeRepeated: // If a later /resume has come first, the denial still stands.
		return m.cast(ctx, denial)
	case code == api.CodeNotOffered:
		return err
	case err != nil:
		return m.turnAway(err)
	}
	text := new(card.Text).Plain("Denied, and its session is stopped: every call in it is denied")
	if !m.dir.Binding(m.chat).Brief {
		text.Plain(", until someone sends ").Code(resumeCommand(r.Agent, r.Session))
	}
	m.send(messageOf(text.Plain(".")), m.raw.MessageId)
	return nil
}
