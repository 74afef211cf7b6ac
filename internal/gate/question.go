package gate

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// Ask stores a question, and returns it whatever its status. No rule or grant is consulted: it goes
// to its initiator, or with none, to defaults.approvers.
func (g *Gate) Ask(ctx context.Context, token approval.Token, in api.Question, key string) (*approval.Request, error) {
	where := api.Submission{
		Project: in.Project, Session: in.Session, Cwd: in.Cwd, ExpiresIn: in.ExpiresIn, Initiator: in.Initiator, Chat: in.Chat,
		Detached: in.Detached,
	}
	d, err := g.draftQuestion(ctx, token, questionOf(in), where, key)
	if err != nil {
		return nil, err
	}
	d.askOf(g.defaultAuthority(d.request), g.standardLife(d.request))
	return g.submit(ctx, token, d, nil)
}

func questionOf(in api.Question) approval.Question {
	return approval.Question{Text: in.Question, Choices: in.Choices, Multiple: in.Multiple, Other: in.Other}
}

// hookQuestion is Ask for a coding agent. A nil request leaves the question to the person at its keyboard.
func (g *Gate) hookQuestion(ctx context.Context, token approval.Token, event api.HookEvent, key string) (*approval.Request, error) {
	if event.Question == nil {
		return nil, approval.Refuse(api.CodeInvalid, "question is missing; send it beside the call")
	}
	d, err := g.draftHookQuestion(ctx, token, questionOf(*event.Question), event, key)
	if err != nil {
		return nil, err
	}
	d.askOf(g.defaultAuthority(d.request), g.config.Expires)
	dir, err := g.store.Directory(ctx)
	if err != nil {
		return nil, err
	}
	if keyboardMayAnswer(token, d.request, dir) {
		return nil, dir.CheckToken(token.ID, g.clock.Now())
	}
	return g.submit(ctx, token, d, nil)
}

// draftHookQuestion is draftQuestion with a hook's word on who asks, and where.
func (g *Gate) draftHookQuestion(
	ctx context.Context, token approval.Token, q approval.Question, event api.HookEvent, key string,
) (*draft, error) {
	event = withStorableLabels(event)
	d, err := g.draftQuestion(ctx, token, q, hookSubmission(token, event), key)
	if err != nil {
		return nil, err
	}
	d.request.Origin = event.Origin
	return d, nil
}

// draftQuestion checks a question and masks it. Where says who asks, and for how long. Follow it with askOf.
func (g *Gate) draftQuestion(ctx context.Context, token approval.Token, q approval.Question, where api.Submission, key string) (*draft, error) {
	if err := token.RequireAgent(); err != nil {
		return nil, err
	}
	if err := q.Check(); err != nil {
		return nil, err
	}
	masked, secrets := maskQuestion(q)
	// It is stored as arguments too, so that the history can search and export it like any request.
	args, err := json.Marshal(masked)
	if err != nil {
		return nil, fmt.Errorf("write a question as arguments: %w", err)
	}
	where.Tool, where.Args, where.Summary, where.Annotations, where.Editable = approval.QuestionTool, args, "", nil, false
	d, err := g.draft(ctx, token, where, key)
	if err != nil {
		return nil, err
	}
	r := d.request
	if err := json.Unmarshal(r.Args, &r.Question); err != nil {
		return nil, fmt.Errorf("read a masked question: %w", err)
	}
	r.Kind, r.Masked = api.KindQuestion, r.Masked+secrets
	if r.BodyFingerprint != "" {
		r.BodyFingerprint = g.fingerprintText(string(r.Kind), r.BodyFingerprint)
	}
	return d, r.Question.CheckDistinct()
}

func maskQuestion(q approval.Question) (masked approval.Question, secrets int) {
	masked = q
	masked.Choices = nil
	masked.Text, secrets = redact.Text(q.Text)
	for _, choice := range q.Choices {
		text, count := redact.Text(choice)
		masked.Choices = append(masked.Choices, text)
		secrets += count
	}
	return masked, secrets
}

// Answer ends a question with a person's answer: the texts of choices, or one that they typed. From
// a chat, the choices that they have ticked there are part of it, so it may have no texts of its own.
func (g *Gate) Answer(ctx context.Context, attempt Attempt, texts []string) (*approval.Request, error) {
	if err := approval.CheckAnswerSize(texts); err != nil {
		return nil, err
	}
	var masked []string
	for _, text := range texts {
		text, _ = redact.Text(text)
		masked = append(masked, text)
	}
	return g.actOnQuestion(ctx, attempt, func(a *acting) error {
		if a.Press == nil {
			return a.answer(masked)
		}
		return a.answer(append(a.request.TickedBy(a.person.Name), masked...))
	})
}

// Choose is a press on one of a question's choices. That answers it, unless it takes several: then
// it ticks the choice or takes the tick away, and the question is still pending.
func (g *Gate) Choose(ctx context.Context, attempt Attempt, choice int) (*approval.Request, error) {
	return g.actOnQuestion(ctx, attempt, func(a *acting) error {
		r := a.request
		if choice < 0 || choice >= len(r.Question.Choices) {
			return refusal(r, api.CodeNotOffered, "This question has no such choice.")
		}
		if !r.Question.Multiple {
			return a.answer([]string{r.Question.Choices[choice]})
		}
		r.Toggle(approval.Tick{Person: a.person.Name, Choice: choice})
		return saveAndRedraw(a.tx, r)
	})
}

func (g *Gate) actOnQuestion(ctx context.Context, attempt Attempt, do func(*acting) error) (*approval.Request, error) {
	return g.act(ctx, attempt, "", func(a *acting) error {
		if !a.request.IsQuestion() {
			return refusal(a.request, api.CodeNotOffered, "This is not a question, and no answer approves it. Approve it or deny it.")
		}
		if err := a.checkShown(); err != nil {
			return err
		}
		if err := g.checkTimely(a); err != nil {
			return err
		}
		return do(a)
	})
}

func (a *acting) answer(texts []string) error {
	answer, err := a.request.Question.ReadAnswer(texts)
	if err != nil {
		return err
	}
	a.request.GiveAnswer(answer, a.actor, a.tx.Now)
	return a.save(a.request.StateEntry(a.actor, a.tx.Now))
}
