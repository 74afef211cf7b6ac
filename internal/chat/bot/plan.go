package bot

import (
	"context"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
)

// changePlan asks what should change in a plan, or denies it with the comment that a dialog has brought.
func (p press) changePlan(ctx context.Context, tap card.Tap) (string, error) {
	if p.raw.Form != nil {
		return p.returnPlan(ctx, tap)
	}
	r, _, err := p.Gate.Authorise(ctx, p.attempt(tap))
	switch {
	case err != nil:
		return "", err
	case !r.IsPlan():
		return answerInvalid, nil
	case !p.service.HasDialogs():
		return answerHowToChange, nil
	}
	comment := chat.Input{ID: wordsInput, Label: "What should change?", Hint: everyoneReads}
	return p.openDialog(ctx, chat.Dialog{Title: "Change the plan", Submit: "Send", Inputs: []chat.Input{comment}})
}

func (p press) returnPlan(ctx context.Context, tap card.Tap) (string, error) {
	if p.typed() == "" {
		p.raw.Form.Reject(wordsInput, "Say what should change, or go back and leave the plan as it is.")
		return "", nil
	}
	_, err := p.Gate.Decide(ctx, ballotOf(p.attempt(tap), api.Deny, p.typed()))
	if err != nil {
		return "", p.keepDialogOpen(wordsInput, err)
	}
	return answerPlanReturned, nil
}

// returnPlan denies the plan that a message replies to, with the message as the comment.
func (m message) returnPlan(ctx context.Context) error {
	_, err := m.Gate.Decide(ctx, ballotOf(m.attempt(), api.Deny, strings.TrimSpace(m.raw.Typed)))
	if err != nil {
		return m.refuseReply(err)
	}
	m.sayInReply(answerPlanReturned + ".")
	return nil
}
