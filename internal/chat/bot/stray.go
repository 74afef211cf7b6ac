package bot

import (
	"context"
	"slices"
	"strings"

	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
)

const howToReachAgents = "To answer an agent, use its card's buttons, or reply to the card. /pending finds those that wait."

// isNews reports whether a message of the bot's is a card.News, a card.Reminder or a card.Summary. None of them is on record.
func isNews(posted chat.Posted) bool { return !posted.IsQuote && card.IsOutgoing(posted.Text) }

// passToChatAgent deals with plain words that reply to no card. They start a turn, unless they could
// be meant for another agent: their sender would then believe that it had got them.
func (m message) passToChatAgent(ctx context.Context) error {
	replied := m.raw.Answers
	isPlanPart, err := m.repliesToPlanPart(ctx)
	if err != nil {
		return err
	}
	switch {
	case isPlanPart:
		m.sayInReply("That is only the text of a plan, so the agent did not get your reply. Press “Change it” on the card below it.")
	case isNews(replied):
		m.sayInReply("That message waits for no reply, so the agent did not get yours. After /away, an agent of yours that finishes waits for one.")
	case replied.Unreadable && m.agent != nil:
		m.sayInReply("That message waits for no reply, so the agent did not get yours. To talk with this chat's agent, write a new message.")
	case m.agent != nil:
		return m.converse(ctx)
	case replied.ID != "":
		m.sayInReply("That message waits for no reply, so the agent did not get yours. " + howToReachAgents)
	default:
		m.say("I only ask for approvals and answers, and pass no messages on, so no agent got that. " + howToReachAgents + " /help has the rest.")
	}
	return nil
}

// repliesToPlanPart reports whether the message replies to a part of a long plan that waits in its
// chat. Such a part looks like a reply of the chat's agent, and is on no record, so this goes by its text.
func (m message) repliesToPlanPart(ctx context.Context) (bool, error) {
	replied := m.raw.Answers
	if !replied.IsQuote {
		return false, nil
	}
	isReplied := func(part card.Message) bool { return strings.TrimSpace(part.Text) == strings.TrimSpace(replied.Text) }
	read := m.store.Read(ctx)
	ids, err := read.PendingPlans()
	if err != nil {
		return false, err
	}
	for _, id := range ids {
		r, err := read.Request(id)
		if err != nil {
			return false, err
		}
		_, routed := r.RouteTo(m.reach(), m.dir, m.Gate.RunningChats())
		if routed && r.ReadableBy(m.person) && slices.ContainsFunc(card.PlanParts(r), isReplied) {
			return true, nil
		}
	}
	return false, nil
}
