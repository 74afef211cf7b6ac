package gate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// longTurn is how long a turn takes before whoever began it has probably looked away.
const longTurn = 2 * time.Minute

// turnEvent is a stage of a turn, with what its transaction knows of the session.
type turnEvent struct {
	api.HookEvent
	tx      *store.Tx
	token   approval.Token
	notice  approval.Notice // what its owner would be told
	session *approval.AgentSession
	owner   approval.Person // zero if it has none
	halted  bool            // by a pause, or a stop of the session
}

// hookTurn handles the stages of a coding agent's turn. A request is a wait for its next instruction.
func (g *Gate) hookTurn(ctx context.Context, token approval.Token, event api.HookEvent, key string) (*approval.Request, error) {
	from, err := g.hookSender(ctx, token, event, key)
	if err != nil {
		return nil, err
	}
	if token.IsTurn() { // its reply goes to its chat already
		return nil, nil
	}
	if from.Session == "" {
		return nil, approval.Refuse(api.CodeInvalid, "call.session is missing; name the session whose turn it is")
	}
	kind, handle := approval.OutgoingKind(""), g.turnStarted
	switch event.Stage {
	case api.HookTurnEnd:
		kind, handle = approval.OutgoingFinished, g.turnEnded
	case api.HookFailure:
		kind, handle = approval.OutgoingFailed, g.turnFailed
	case api.HookWaiting:
		kind, handle = approval.OutgoingWaiting, g.turnWaits
	}
	e := turnEvent{HookEvent: event, token: token, notice: newNotice(kind, from, event.Text)}
	if event.Stage == api.HookTurnEnd && event.NoReply == "" {
		wait, err := g.askForReply(ctx, e, from, key)
		if err != nil {
			return nil, err
		}
		if wait != nil {
			return wait, nil
		}
	}
	return nil, g.store.Write(ctx, func(tx *store.Tx) error { return g.applyTurnEvent(tx, e, from, handle) })
}

// applyTurnEvent completes an event from the transaction, has it handled, and stores its session.
func (g *Gate) applyTurnEvent(tx *store.Tx, e turnEvent, from *approval.Request, handle func(turnEvent) error) error {
	dir := tx.Directory()
	if err := dir.CheckToken(e.token.ID, tx.Now); err != nil {
		return err
	}
	_, repeated, err := firstNotice(tx, e.notice)
	if err != nil {
		return err
	}
	if repeated {
		return nil
	}
	session, _, err := g.loadSession(tx.Reader, dir, e.token, from)
	if err != nil {
		return err
	}
	haltedFor, _ := halted(from, dir)
	e.tx, e.session, e.halted = tx, &session, haltedFor != ""
	e.owner, _ = dir.OwnerFor(from.Initiator, from.Project)
	session.ToldHalted = session.ToldHalted && e.halted
	if err := handle(e); err != nil {
		return err
	}
	return tx.PutAgentSession(session)
}

func (g *Gate) turnStarted(e turnEvent) error {
	e.session.StartTurn(e.tx.Now)
	return g.endReplyWaits(e.tx, e.token, e.session.Session, api.ReasonNewTurn, "")
}

// turnEnded is for a turn that waits for no reply. Someone who has just watched it is told nothing.
func (g *Gate) turnEnded(e turnEvent) error {
	s := e.session
	s.Enter(api.AgentFinished, e.tx.Now)
	short := !s.TurnStartedAt.IsZero() && e.took() < longTurn
	unattended := e.Headless || e.owner.Away
	if short && !unattended {
		return nil
	}
	if e.owner.Away && e.NoReply != "" { // they expect to be asked for a reply
		e.notice.Text = noticeText(e.Text + "\n\n" + e.NoReply)
	}
	return g.tellOwner(e, g.finishedNews(e))
}

// finishedNews differs with the last message, since an agent whose hook does not report the start of
// a turn can finish two with nothing between.
func (g *Gate) finishedNews(e turnEvent) string { return g.fingerprintText(e.notice.Text) }

// turnFailed tells of the first in a row of failures, whatever their texts.
func (g *Gate) turnFailed(e turnEvent) error {
	e.session.Enter(api.AgentFailed, e.tx.Now)
	return g.tellOwner(e, string(approval.OutgoingFailed))
}

// turnWaits says nothing if the owner knows already that the agent is not working.
func (g *Gate) turnWaits(e turnEvent) error {
	s := e.session
	if s.Told != "" {
		return nil
	}
	ids, err := e.tx.UnstartedInSession(e.token.Agent, s.Session)
	if err != nil {
		return fmt.Errorf("list a session's requests: %w", err)
	}
	pending, err := g.ownPending(e.tx, e.token, ids)
	if err != nil {
		return err
	}
	if len(pending) > 0 {
		s.State, s.Since = cmp.Or(s.State, api.AgentWorking), cmp.Or(s.Since, e.tx.Now) // for a session that is new
		return nil
	}
	s.Enter(api.AgentWaiting, e.tx.Now)
	if e.owner.Here {
		return nil
	}
	return g.tellOwner(e, string(approval.OutgoingWaiting))
}

// took is how long the turn has lasted, or 0 if its start is unknown.
func (e turnEvent) took() time.Duration {
	if e.session.TurnStartedAt.IsZero() {
		return 0
	}
	return e.tx.Now.Sub(e.session.TurnStartedAt)
}

// tellOwner sends the event's notice, unless news, which stands for it, is what they were last told.
// Having nobody to tell, or being past the rate, is no reason to trouble the agent.
func (g *Gate) tellOwner(e turnEvent, news string) error {
	s := e.session
	if e.owner.Name == "" || s.Told == news || s.ToldHalted {
		return nil
	}
	notice := e.notice
	notice.Project, notice.Origin.Branch = s.Project, s.Branch
	_, err := g.sendNotice(e.tx, e.owner, notice, e.took())
	if approval.CodeOf(err) == api.CodeTooManyNotices {
		g.log.Warn("an agent is past the rate of notices, so its owner is not told", "agent", s.Agent, "stage", e.Stage)
		return nil
	}
	if err != nil {
		return err
	}
	s.Told, s.ToldHalted = news, e.halted
	return nil
}

// ownPending loads those of the listed requests that are pending, and that the token may act on.
func (g *Gate) ownPending(tx *store.Tx, token approval.Token, ids []string) ([]*approval.Request, error) {
	var pending []*approval.Request
	for _, id := range ids {
		r, err := g.current(tx, id)
		if err != nil {
			return nil, err
		}
		if r.Pending() && token.ActsOn(r, tx.Directory()) {
			pending = append(pending, r)
		}
	}
	return pending, nil
}
