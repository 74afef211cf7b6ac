package gate

import (
	"cmp"
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// noLastMessage stands for the text of an agent that sent none, since a question needs one.
const noLastMessage = "(no message)"

// askForReply puts a finished agent's last message to its owner as a question, if they have said
// that they are away. It returns nil if the agent is not to wait.
func (g *Gate) askForReply(ctx context.Context, e turnEvent, from *approval.Request, key string) (*approval.Request, error) {
	dir, err := g.store.Directory(ctx)
	if err != nil {
		return nil, err
	}
	owner, _ := dir.OwnerFor(from.Initiator, from.Project)
	haltedFor, _ := halted(from, dir)
	if !owner.Away || haltedFor != "" {
		return nil, nil
	}
	// A reply instructs the agent, so it takes the same authority as an answer to its question.
	if needed := g.defaultAuthority(from); needed.DefaultApprovers && !owner.IsAmong(needed.Approvers) {
		return nil, nil
	}
	question := approval.Question{Text: approval.ShortenMiddle(cmp.Or(e.notice.Text, noLastMessage), api.MaxQuestion), TurnEnded: true}
	d, err := g.draftHookQuestion(ctx, e.token, question, e.HookEvent, key)
	if err != nil {
		return nil, err
	}
	d.request.PrivateTo = owner.Name
	d.askOf(approval.Requirement{Approvers: []string{owner.Name}}, g.config.ReplyWindow)
	r, err := g.submit(ctx, e.token, d, func(tx *store.Tx, r *approval.Request) error {
		repeated := r.ID != d.request.ID
		if repeated || !r.Pending() {
			return nil
		}
		return g.applyTurnEvent(tx, e, from, func(e turnEvent) error { return g.startReplyWait(e, r) })
	})
	if approval.CodeOf(err) == api.CodeTooMany {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// It is answered only if this event repeats one whose reply was lost.
	if r.Pending() || r.Status == api.StatusAnswered {
		return r, nil
	}
	return nil, nil
}

// startReplyWait makes a new question the session's one wait, and its one message.
func (g *Gate) startReplyWait(e turnEvent, question *approval.Request) error {
	s := e.session
	s.Enter(api.AgentFinished, e.tx.Now)
	s.QuestionID, s.Told = question.ID, g.finishedNews(e)
	if !e.owner.Away { // they have come back since the directory was read
		question.Withdraw(api.StatusCancelled, api.ReasonOwnerHere, e.tx.Now)
		return e.tx.SaveTransition(question)
	}
	return g.endReplyWaits(e.tx, e.token, s.Session, api.ReasonNewTurn, question.ID)
}

// keepLastMessage leaves a notice in the inbox of an owner who let a wait for their reply lapse, and
// so may never have seen it. It does nothing for any other request.
func keepLastMessage(tx *store.Tx, r *approval.Request) error {
	if !r.Question.TurnEnded {
		return nil
	}
	owner, enrolled := tx.Directory().Person(r.PrivateTo)
	if !enrolled || !r.ReadableBy(owner) {
		return nil
	}
	return tx.AddNotice(approval.Notice{
		Kind: approval.OutgoingFinished, Person: owner.Name,
		Agent: r.Agent, Origin: r.Origin, Project: r.Project, Session: r.Session, Text: r.Question.Text,
	})
}

// endReplyWaits cancels the questions with which a session waits for a reply, but for the one with the id keep.
func (g *Gate) endReplyWaits(tx *store.Tx, token approval.Token, session string, reason api.Reason, keep string) error {
	ids, err := tx.ReplyWaits(token.Agent, session)
	if err != nil {
		return err
	}
	pending, err := g.ownPending(tx, token, ids)
	if err != nil {
		return err
	}
	for _, r := range pending {
		if !r.Question.TurnEnded || r.ID == keep {
			continue
		}
		r.Withdraw(api.StatusCancelled, reason, tx.Now)
		if err := tx.SaveTransition(r); err != nil {
			return err
		}
	}
	return nil
}
