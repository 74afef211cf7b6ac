package bot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
)

// answered is the card that a message replies to, or the instructions for editing one. It is zero
// for any other message. Nothing in it has been authorised, so none of it may be shown yet.
type answered struct {
	requestID      string
	request        *approval.Request // nil if there is none that the sender may know of
	revision       int               // of the call that it shows
	brief          bool              // it does not show the whole request
	isInstructions bool
}

// findAnswered goes by the gate's record of the exact message, and failing that by its buttons.
func (m message) findAnswered(ctx context.Context) (answered, error) {
	posted := m.raw.Answers
	if posted.ID == "" {
		return answered{}, nil
	}
	offer := card.ReadButtons(posted.Buttons)
	found := answered{requestID: offer.RequestID, revision: offer.Revision, brief: !offer.Whole}
	if len(posted.Buttons) == 1 && offer.RequestID == "" {
		found, _ = parseInstructionsButton(posted.Buttons[0])
	}
	recorded, err := m.store.Read(ctx).CardAt(m.chat, posted.ID)
	switch {
	case err == nil:
		found = answered{requestID: recorded.RequestID, revision: recorded.Revision, brief: recorded.Brief}
	case !errors.Is(err, store.ErrNotFound):
		return answered{}, fmt.Errorf("find the card that a message answers: %w", err)
	}
	if found.requestID == "" {
		return answered{}, nil
	}
	found.request, err = m.knownRequest(ctx, found.requestID)
	return found, err
}

// attempt is the message as a reply to a card, as the gate authorises it. It can be put to the gate only once.
func (m message) attempt() gate.Attempt {
	offer := card.ReadButtons(m.raw.Answers.Buttons)
	return gate.Attempt{RequestID: m.answered.requestID, Who: m.caller(m.once()), Press: &gate.Press{
		Chat: m.chat, MessageID: m.raw.Answers.ID, Late: m.Clock.Now().Sub(m.raw.SentBy) > orderLife,
		IsCard: offer.RequestID != "", Whole: offer.Whole, Revision: offer.Revision,
	}}
}

// repliesToRequest reports whether a message with no known command is meant for a request, and so
// not for the chat's agent.
func (m message) repliesToRequest() bool {
	on := m.answered
	isOtherBotsCommand := m.raw.Typed == "" && !m.raw.Media
	if on.requestID == "" || isOtherBotsCommand {
		return false
	}
	// An answer or an edit may start as a command does, with a path. Anywhere else that is a misspelt command.
	takesPaths := on.isInstructions || (on.request != nil && on.request.IsQuestion())
	return m.raw.Command == "" || takesPaths
}

// replyToRequest takes plain words as an answer, a comment on a plan, or an edit.
func (m message) replyToRequest(ctx context.Context) error {
	on, r := m.answered, m.answered.request
	switch {
	case r == nil || !r.Pending():
		_, _, err := m.Gate.Authorise(ctx, m.attempt()) // which refuses it, and records that
		return m.refuseReply(err)
	case on.isInstructions:
		return m.withOwnWords(ctx, m.edit)
	case r.IsQuestion():
		return m.withOwnWords(ctx, m.answerQuestion)
	case r.IsPlan() && !on.brief:
		return m.withOwnWords(ctx, m.returnPlan)
	case m.stranger:
		return m.answerStranger(ctx)
	case m.person.OnlyReads():
		return m.person.RequireWriter()
	}
	m.sayInReply("A reply decides nothing, and the agent did not get it. Tap one of the card's buttons, " +
		"or to deny it with a reason, " + m.howToDeny() + ".")
	return nil
}

// withOwnWords calls use if the message is text that its sender wrote, and otherwise tells them why not.
func (m message) withOwnWords(ctx context.Context, use func(context.Context) error) error {
	switch {
	case m.raw.Quoted:
		m.sayInReply("Those are someone else's words, so I did not pass them on. Write your reply yourself.")
	case strings.TrimSpace(m.raw.Typed) == "":
		m.sayInReply("I pass only text on, so that changed nothing. Reply in words.")
	default:
		return use(ctx)
	}
	return nil
}

// refuseReply says why a reply changed nothing. The gate's own sentence is shown only for the codes
// that it gives to someone who may decide, in a chat that has the card.
func (m message) refuseReply(err error) error {
	switch code := approval.CodeOf(err); code {
	case "", approval.CodeRepeated:
		return err
	case api.CodeInvalid: // It can quote an agent's words.
		m.send(new(card.Text).Plain("That changed nothing, and the request still waits:").Pre(approval.Shorten(err.Error(), longestRefusal)).Message(), m.raw.ID)
	case api.CodeNotOffered:
		m.sayInReply(err.Error())
	case approval.CodeLate:
		m.sayInReply(fmt.Sprintf("That reply is over %.0f minutes old, so the agent did not get it. Send it again if you still mean it. "+
			"If you have only just sent it, the gate's clock is wrong.", orderLife.Minutes()))
	default:
		m.sayInReply(m.replyRefusalWords(code))
	}
	return nil
}

// longestRefusal keeps a refusal inside one message, even if much of it is escaped.
const longestRefusal = 400

// replyRefusalWords is refusalWords for a reply. It too has nothing of the request in it.
func (m message) replyRefusalWords(code api.Code) string {
	switch code {
	case api.CodeEnded, api.CodeNotFound:
		return "That card has closed, so the agent did not get your reply."
	case api.CodePaused:
		return m.whatIsPaused() + " is paused, so the agent did not get your reply. Send /resume, then send it again."
	case api.CodeCallerAway:
		return "The agent is disconnected, so it did not get your reply. Send it again shortly."
	}
	return m.refusalWords(code) + ". Your reply changed nothing."
}
