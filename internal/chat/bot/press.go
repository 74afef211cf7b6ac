package bot

import (
	"context"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/gate"
)

// press is one press of a button.
type press struct {
	event
	raw chat.Press
}

// Pressed implements chat.Host.
func (b *bot) Pressed(ctx context.Context, raw chat.Press) error {
	p := press{event: event{bot: b, id: raw.Event, from: raw.From, chat: raw.Chat}, raw: raw}
	if err := p.identify(ctx); err != nil {
		return err
	}
	words, err := p.handle(ctx)
	code := approval.CodeOf(err)
	if code != "" && code != approval.CodeRepeated {
		words, err = p.refusalWords(code), nil
	}
	if err == nil && words != "" {
		turnsAway := words == answerStranger || words == answerInvalid
		b.queueAnswer(turnsAway, func(ctx context.Context) error { return raw.Answer(ctx, words, isAlert(words)) })
	}
	return faultOf(err)
}

// handle does what the button asks for. Like each handler of a press, it returns what to tell the
// presser, or a refusal whose code says that.
func (p press) handle(ctx context.Context) (string, error) {
	tap, isTap := card.ParseButton(p.raw.Data)
	grantID, isRevocation := strings.CutPrefix(p.raw.Data, revokePrefix)
	sessionID, isSwitch := parseSessionButton(p.raw.Data)
	agentID, stopsAgent := strings.CutPrefix(p.raw.Data, stopAgentPrefix)
	instructions, closesInstructions := parseInstructionsButton(p.raw.Data)
	switch {
	case isTap:
		return p.onCard(ctx, tap)
	case isRevocation:
		return p.revoke(ctx, grantID)
	case isSwitch && p.agent != nil:
		return p.switchSession(ctx, sessionID)
	case stopsAgent:
		return p.stopAgent(ctx, agentID)
	case closesInstructions:
		return p.closeInstructions(ctx, instructions.requestID)
	}
	return answerInvalid, p.Gate.RefuseButton(ctx, p.caller(p.once()))
}

// onCard handles a card's button, and closes the card if the gate does not know its request.
func (p press) onCard(ctx context.Context, tap card.Tap) (string, error) {
	var words string
	var err error
	switch tap.Action {
	case card.Decide:
		words, err = p.decide(ctx, tap)
	case card.Choose:
		words, err = p.choose(ctx, tap)
	case card.SendTicked:
		words, err = p.sendTicked(ctx, tap)
	case card.TypeAnswer:
		words, err = p.typeAnswer(ctx, tap)
	case card.ChangePlan:
		words, err = p.changePlan(ctx, tap)
	case card.EditCall:
		words, err = p.edit(ctx, tap)
	}
	if approval.CodeOf(err) == api.CodeNotYours && tap.Kind == api.KindQuestion {
		return p.notYours(answerNotYourQuestion), nil
	}
	if approval.CodeOf(err) == api.CodeNotFound && p.attempt(tap).Press.IsCard {
		return answerEnded, p.closeOrphan(ctx, tap.RequestID)
	}
	return words, err
}

// attempt is the press, as the gate authorises it. It can be put to the gate only once.
func (p press) attempt(tap card.Tap) gate.Attempt {
	offer := card.ReadButtons(p.raw.On.Buttons)
	return gate.Attempt{RequestID: tap.RequestID, Who: p.caller(p.once()), Press: &gate.Press{
		Chat: p.chat, MessageID: p.raw.On.ID, Kind: tap.Kind, Late: p.raw.Late,
		IsCard: offer.RequestID == tap.RequestID, Whole: offer.Whole, Revision: offer.Revision,
	}}
}

func ballotOf(attempt gate.Attempt, decision api.Decision, comment string) gate.Ballot {
	return gate.Ballot{RequestID: attempt.RequestID, Who: attempt.Who, Press: attempt.Press, Decision: decision, Comment: comment}
}

// decide casts the press's ballot, or first asks for the reason of a denial.
func (p press) decide(ctx context.Context, tap card.Tap) (string, error) {
	if p.raw.WithReason {
		return p.askReason(ctx, tap)
	}
	ballot := ballotOf(p.attempt(tap), tap.Decision, p.typed())
	ballot.Change.Revision = tap.Revision()
	ballot.Stop = p.raw.Form != nil && p.raw.Form.Ticked[stopInput]
	r, err := p.Gate.Decide(ctx, ballot)
	switch {
	case err != nil:
		return "", p.keepDialogOpen(wordsInput, err)
	case r.Pending():
		return answerVoted, nil
	case ballot.Stop && p.person.Limited():
		return answerStoppedInProject, nil
	case ballot.Stop:
		return answerStopped, nil
	case r.Question.TurnEnded:
		return answerLetStop, nil
	case r.IsQuestion():
		return answerSkipped, nil
	}
	return answerDecided, nil
}

// closeOrphan takes the buttons off the card of a request that the database does not have. One that
// is only hidden from the presser keeps them, for the others in the chat.
func (p press) closeOrphan(ctx context.Context, requestID string) error {
	_, err := p.Gate.Request(ctx, requestID)
	if approval.CodeOf(err) != api.CodeNotFound {
		return err
	}
	recorded, err := p.requestOnRecord(ctx, p.chat, p.raw.On.ID)
	if err == nil && recorded == "" {
		p.delivery.Post(delivery.Reply{Chat: p.chat, Call: p.raw.RemoveButtons})
	}
	return err
}

// refreshList rewrites the list that the pressed button is really on. It makes the list when its
// turn comes, so that a late edit cannot bring an old one back. A list with no text changes nothing.
func (p press) refreshList(list func(context.Context) (card.Message, error)) {
	if !slices.Contains(p.raw.On.Buttons, p.raw.Data) {
		return
	}
	p.delivery.Post(delivery.Reply{Chat: p.chat, Call: func(ctx context.Context) error {
		fresh, err := list(ctx)
		if err != nil {
			return err
		}
		if fresh.Text == "" {
			return nil
		}
		return p.raw.Rewrite(ctx, fresh)
	}})
}

// refreshChatList is refreshList for a list of the chat's projects. Someone who has only some of those
// rewrites no list that others read: they would take rows out of it.
func (p press) refreshChatList(list func(event, context.Context) (card.Message, error)) {
	p.refreshList(func(ctx context.Context) (card.Message, error) {
		now := p.event
		if err := now.identify(ctx); err != nil {
			return card.Message{}, err
		}
		hasAllRows := approval.CoversAll(now.person.Projects, now.dir.Binding(now.chat).Projects)
		if now.stranger || (!hasAllRows && !p.raw.OnlyTheirs) {
			return card.Message{}, nil
		}
		return list(now, ctx)
	})
}
