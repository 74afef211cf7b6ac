package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// endSession follows a hook's word that its agent's session has ended. It ends the grants that the
// same token and program were given for that session, and their offers of more. The session
// is no longer listed, and waits for no reply.
func (g *Gate) endSession(ctx context.Context, token approval.Token, event api.HookEvent) error {
	if err := token.RequireAgent(); err != nil {
		return err
	}
	if event.Call.Session == "" {
		return approval.Refuse(api.CodeInvalid, "call.session is missing; name the session that has ended")
	}
	if err := approval.CheckLabel("session", event.Call.Session, approval.MaxLabel); err != nil {
		return err
	}
	event = withStorableLabels(event) // as its requests and grants have them
	return g.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Directory().CheckToken(token.ID, tx.Now); err != nil {
			return err
		}
		grants, err := tx.SessionGrants(token.Agent, event.Call.Session)
		if err != nil {
			return fmt.Errorf("list a session's grants: %w", err)
		}
		for _, grant := range grants {
			if grant.TokenID != token.ID || grant.Program != event.Origin.Program {
				continue
			}
			if err := tx.RevokeGrantFor(grant, approval.Actor{}, api.ReasonSessionEnded); err != nil {
				return fmt.Errorf("end a session's grant: %w", err)
			}
		}
		if err := tx.DeleteAgentSession(g.sessionID(token, event.Call.Session)); err != nil {
			return fmt.Errorf("forget an ended session: %w", err)
		}
		if err := g.endReplyWaits(tx, token, event.Call.Session, api.ReasonSessionEnded, ""); err != nil {
			return err
		}
		return g.withdrawOffers(tx, token, event)
	})
}

// withdrawOffers keeps a card that an ended session left behind from giving a grant that nothing would end.
func (g *Gate) withdrawOffers(tx *store.Tx, token approval.Token, end api.HookEvent) error {
	chore := approval.Chore{
		Kind: approval.ChoreWithdrawOffers, Agent: token.Agent, Session: end.Call.Session, TokenID: token.ID, Program: end.Origin.Program,
	}
	// An agent names its own program. With a chore for each name, it could fill the directory.
	underAnotherName := func(c approval.Chore) bool {
		return c.Kind == chore.Kind && c.TokenID == chore.TokenID && c.Session == chore.Session && c.Program != chore.Program
	}
	if slices.ContainsFunc(tx.Directory().Chores, underAnotherName) {
		chore.Program, chore.AnyProgram = "", true
	}
	return g.beginChore(tx, chore)
}

// revokeStoppedSession ends every grant that a stop holds. Resuming it brings none back.
func revokeStoppedSession(tx *store.Tx, stop api.StoppedSession, by approval.Actor) error {
	grants, err := tx.SessionGrants(stop.Agent, stop.Session)
	if err != nil {
		return fmt.Errorf("list a session's grants: %w", err)
	}
	for _, grant := range grants {
		if !stop.Holds(grant.Project) {
			continue
		}
		if err := tx.RevokeGrantFor(grant, by, api.ReasonSessionStopped); err != nil {
			return fmt.Errorf("end a session's grant: %w", err)
		}
	}
	return nil
}
