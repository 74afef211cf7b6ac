package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// turnReplyWait is how long after a turn's end its proposals' cards wait for its reply.
const turnReplyWait = time.Minute

// Turn is an agent's run in answer to one message.
type Turn struct {
	Speaker approval.Account // as the chat service reported
	Chat    approval.Place
	Session string
	Life    time.Duration
}

// BeginTurn makes a token whose every request is that person's, in that chat and within the
// projects that they share. It also dies with this node. Call EndTurn and then ReleaseTurn, however the turn ends.
func (g *Gate) BeginTurn(ctx context.Context, lead store.Guard, turn Turn) (token approval.Token, credential string, err error) {
	credential = secret.NewToken()
	err = g.store.WriteUnder(ctx, lead, func(tx *store.Tx) error {
		person, _, err := directory.Caller{Account: turn.Speaker}.Identify(tx)
		binding := tx.Directory().BindingFor(turn.Chat, person)
		switch {
		case err != nil:
			return err
		case !binding.Bound:
			return approval.Refuse(approval.CodeWrongChat, "This chat is not bound. Send /bind first.")
		case person.OnlyReads():
			return person.RequireWriter()
		case approval.CoversNothing(binding.Projects):
			return approval.Refuse(approval.CodeWrongChat, "This chat covers none of your projects.")
		case !tx.Directory().HasNode(g.node.ID()):
			return errors.New("this node holds no lease")
		}
		token = approval.Token{
			ID: secret.NewID(), Hash: secret.Hash(credential), Agent: approval.TurnAgent, Owner: person.Name, Projects: binding.Projects,
			Chat: turn.Chat, Session: turn.Session, Node: g.node.ID(), CreatedAt: tx.Now, ExpiresAt: tx.Now.Add(turn.Life),
		}
		return tx.AddToken(token)
	})
	return token, credential, err
}

// EndTurn makes a turn's token invalid, and cancels its parked requests. Its proposals stay.
func (g *Gate) EndTurn(ctx context.Context, lead store.Guard, tokenID string) error {
	return g.store.WriteUnder(ctx, lead, func(tx *store.Tx) error {
		err := g.eachOfTurn(tx, tokenID, func(r *approval.Request) error {
			if !r.NeedsCaller() {
				return nil
			}
			r.Withdraw(api.StatusCancelled, api.ReasonCallerCancelled, tx.Now)
			return tx.SaveTransition(r)
		})
		if err != nil {
			return err
		}
		return tx.ExpireToken(tokenID)
	})
}

// ReleaseTurn sends the cards of a turn's proposals, which have waited for its reply. If nobody
// calls it, as after a crash, the sweep does the same.
func (g *Gate) ReleaseTurn(ctx context.Context, lead store.Guard, tokenID string) error {
	return g.store.WriteUnder(ctx, lead, func(tx *store.Tx) error {
		if err := tx.DeleteToken(tokenID); err != nil {
			return err
		}
		return g.eachOfTurn(tx, tokenID, func(r *approval.Request) error { return g.tidy(tx, r) })
	})
}

// eachOfTurn visits only the first few of very many. Its callers end the token, so the review finds the rest.
func (g *Gate) eachOfTurn(tx *store.Tx, tokenID string, visit func(*approval.Request) error) error {
	ids, err := tx.OpenOfTurn(tokenID, store.Stride)
	if err != nil {
		return err
	}
	for _, id := range ids {
		r, err := g.current(tx, id)
		if err != nil {
			return err
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gate) finishAbandonedTurns(ctx context.Context, dir *approval.Directory) error {
	for _, token := range dir.Tokens {
		if token.IsTurn() && !token.Valid(g.clock.Now().Add(-turnReplyWait)) {
			if err := g.ReleaseTurn(ctx, store.Guard{}, token.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// abandoned reports whether a proposal's cards wait for a turn that is over.
func abandoned(r *approval.Request, dir *approval.Directory) bool {
	if r.HeldBy == "" {
		return false
	}
	_, going := dir.Token(r.HeldBy)
	return !going
}

// release routes a held proposal as things stand now, except to chats that have fetched it.
func (g *Gate) release(tx *store.Tx, r *approval.Request) error {
	cards, err := tx.CardsOf(r.ID)
	if err != nil {
		return err
	}
	if err := tx.RecallSeen(r); err != nil {
		return err
	}
	routes := r.Routes(tx.Directory(), g.config.Chats)
	r.HeldBy, r.Escalations = "", nil
	r.PlanEscalations(tx.Now) // the silence starts when people are asked
	if len(routes) == 0 && !r.Seen {
		r.End(api.StatusUndeliverable, api.ReasonChatNotAllowed, chatDetail(r.Chat, tx.Directory()), tx.Now)
		return tx.SaveTransition(r)
	}
	if err := tx.SaveRequest(r); err != nil {
		return err
	}
	return addCards(tx, r, slices.DeleteFunc(routes, func(route approval.Route) bool {
		return slices.ContainsFunc(cards, func(c approval.Card) bool { return c.Chat == route.Chat })
	}), 0)
}
