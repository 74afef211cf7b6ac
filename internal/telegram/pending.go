package telegram

import (
	"context"
	"fmt"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/gate"
)

// pending accounts for at most gate.FetchLimit requests, by a card or a pointer, and counts the rest.
func (m message) pending(ctx context.Context) error {
	all := strings.EqualFold(m.args, "all")
	switch {
	case m.args != "" && !all:
		m.say("Send /pending for what waits here, or `/pending all` to move those cards to the bottom.")
		return nil
	case !m.dir.Binding(m.chat).Bound:
		m.say(notBound)
		return nil
	}
	fetched, err := m.gate.Fetch(m.once(ctx), m.who, m.chat, all)
	if err != nil {
		return err
	}
	listed, more, unsent := fetched.Sent, fetched.More, 0
	for _, existing := range fetched.Existing {
		switch {
		case existing.MessageID == 0:
			unsent++
		case listed == gate.FetchLimit:
			more++
		default:
			listed++
			m.send(messageOf(new(card.Text).Plain("☝ Still pending")), existing.MessageID)
		}
	}
	switch {
	case fetched.More > 0 && !all:
		m.say(fmt.Sprintf("… and %d more. Send /pending again for the next.", more+unsent))
	case more > 0:
		m.say(fmt.Sprintf("… and %d more. `/pending all` brings the oldest cards to the bottom.", more+unsent))
	case unsent > 0:
		m.say(fmt.Sprintf("Cards still on their way here: %d", unsent))
	case listed == 0:
		m.say("No approvals pending")
	}
	return nil
}

// countPending counts only what this chat may know of.
func (m message) countPending(ctx context.Context) (int, error) {
	read := m.store.Read(ctx)
	ids, err := read.PendingIDs()
	if err != nil {
		return 0, err
	}
	count := 0
	for _, id := range ids {
		r, err := read.Request(id)
		if err != nil {
			return 0, err
		}
		if _, routed := r.RouteTo(m.chat, m.dir); routed {
			count++
		}
	}
	return count, nil
}

// deny goes by the exact message that was answered: in a topic, one that answers nothing still
// names the topic's first message.
func (m message) deny(ctx context.Context) error {
	const usage = "To deny a request with a reason, reply to its card with `/deny REASON`."
	answered := m.raw.ReplyToMessage
	if answered == nil {
		m.say(usage)
		return nil
	}
	recorded, found, err := m.gate.CardAt(ctx, m.chat.ID, answered.MessageId)
	if err != nil {
		return err
	}
	requestID := m.requestNamedBy(answered)
	tap := gate.Tap{Chat: m.chat, MessageID: answered.MessageId, IsCard: requestID != ""}
	if found {
		requestID = recorded.RequestID
	} else if !tap.IsCard {
		m.say(usage)
		return nil
	}
	_, err = m.gate.Decide(m.once(ctx), gate.Ballot{RequestID: requestID, Decision: api.Deny, Comment: m.args, Who: m.who, Tap: &tap})
	answer := "Denied."
	switch code := approval.CodeOf(err); {
	case err == nil && m.args != "":
		answer = "Denied. The agent gets your reason."
	case err == nil:
	case code == "" || code == approval.CodeRepeated || code == api.CodeInvalid:
		return err
	default:
		answer = verdict(code) + "."
	}
	m.send(messageOf(new(card.Text).Plain(answer)), m.raw.MessageId)
	return nil
}
