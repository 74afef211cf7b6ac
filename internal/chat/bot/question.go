package bot

import (
	"context"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
)

// choose answers with a choice, or ticks it if the question takes several.
func (p press) choose(ctx context.Context, tap card.Tap) (string, error) {
	r, err := p.Gate.Choose(ctx, p.attempt(tap), tap.Number)
	if err != nil {
		return "", err
	}
	if !r.Pending() {
		return answerSent, nil
	}
	person := p.person
	if p.stranger {
		person = r.GuestPerson()
	}
	if slices.Contains(r.Ticks, approval.Tick{Person: person.Name, Choice: tap.Number}) {
		return answerTicked, nil
	}
	return answerUnticked, nil
}

func (p press) sendTicked(ctx context.Context, tap card.Tap) (string, error) {
	_, err := p.Gate.Answer(ctx, p.attempt(tap), nil)
	if approval.CodeOf(err) == api.CodeInvalid {
		return answerNoTicks, nil
	}
	return answerSent, err
}

// typeAnswer asks for an answer in words, or takes the one that a dialog has brought.
func (p press) typeAnswer(ctx context.Context, tap card.Tap) (string, error) {
	if p.raw.Form != nil {
		r, err := p.Gate.Answer(ctx, p.attempt(tap), []string{p.typed()})
		if err != nil {
			return "", p.keepDialogOpen(wordsInput, err)
		}
		return answerConfirmation(r), nil
	}
	r, err := p.Gate.AuthoriseAnswer(ctx, p.attempt(tap))
	if err != nil {
		return "", err
	}
	if !p.service.HasDialogs() {
		return answerHowToAnswer, nil
	}
	title, label := "Answer the agent", "Your answer"
	if r.Question.TurnEnded {
		title, label = "Reply to the agent", "Its next instruction"
	}
	return p.openDialog(ctx, chat.Dialog{Title: title, Submit: "Send", Inputs: []chat.Input{{ID: wordsInput, Label: label, Hint: everyoneReads}}})
}

// answerQuestion takes a message as the answer to the question that it replies to.
func (m message) answerQuestion(ctx context.Context) error {
	r, err := m.Gate.Answer(ctx, m.attempt(), []string{m.raw.Typed})
	if approval.CodeOf(err) == api.CodeNotYours {
		m.sayInReply(m.notYours(answerNotYourQuestion) + ". Your reply changed nothing.")
		return nil
	}
	if err != nil {
		return m.refuseReply(err)
	}
	m.sayInReply(answerConfirmation(r) + ".")
	return nil
}

func answerConfirmation(r *approval.Request) string {
	if r.Question.TurnEnded {
		return answerInstructed
	}
	return answerSent
}
