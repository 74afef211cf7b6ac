package gate

import (
	"errors"
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// followDenial remembers a person's denial for repeats of the call, and stops its session if asked.
func (g *Gate) followDenial(a *acting, stop bool) error {
	tx, r, by := a.tx, a.request, a.actor
	if err := g.rememberDenial(tx, r); err != nil {
		return err
	}
	if !stop {
		return nil
	}
	order := api.StoppedSession{
		Agent: r.Agent, Session: r.Session, By: by.Person, Since: tx.Now, Project: r.Project, RequestID: r.ID, ProjectOnly: a.person.Limited(),
	}
	entry := r.Entry(approval.EventSessionStopped, by, tx.Now)
	entry.Detail = r.Session
	if err := tx.AuditRequest(r, entry); err != nil {
		return err
	}
	return g.stopSession(tx, order, by)
}

// rememberDenial covers the agent's own call, and the edited one too if the gate has its real arguments.
func (g *Gate) rememberDenial(tx *store.Tx, r *approval.Request) error {
	if r.IsQuestion() {
		return nil
	}
	identities := []string{r.Identity}
	if r.Edited() && r.Masked == 0 {
		args, err := argsToRun(r, r.Args)
		if err != nil {
			return err
		}
		identity, _, err := g.identityWith(tx, r, args)
		if err != nil {
			return err
		}
		identities = append(identities, identity)
	}
	for _, identity := range identities {
		if err := tx.PutTicket(store.TicketDenied, identity+r.Origin.Program, r.ID, g.config.RepeatWindow); err != nil {
			return err
		}
	}
	return nil
}

// stopSession stores a stop, and ends the grants and the unstarted requests that it holds.
func (g *Gate) stopSession(tx *store.Tx, order api.StoppedSession, by approval.Actor) error {
	if err := tx.PutStop(order); err != nil {
		return err
	}
	if err := revokeStoppedSession(tx, order, by); err != nil {
		return err
	}
	return g.beginChore(tx, approval.Chore{
		Kind: approval.ChoreStopSession, Agent: order.Agent, Session: order.Session, Project: order.Project, ProjectOnly: order.ProjectOnly, By: by,
	})
}

// endStopped ends an unstarted request of a session that a person has stopped.
func endStopped(tx *store.Tx, r *approval.Request, by approval.Actor) error {
	if r.Pending() {
		r.Conclude(api.Deny, api.ReasonSessionStopped, by, tx.Now)
		r.Detail = stoppedDetail(by.Person)
	} else {
		r.Withdraw(api.StatusDenied, api.ReasonSessionStopped, tx.Now)
	}
	return tx.SaveRequest(r, r.StateEntry(by, tx.Now))
}

func stoppedDetail(person string) string {
	return person + " stopped this session, so every call in it is denied. Stop work, and tell the user."
}

// denyIfRepeat denies a new request that a person denied a moment ago, in their words. A denial
// to one coding agent does not answer another; one that names no program answers any.
func denyIfRepeat(tx *store.Tx, r *approval.Request) error {
	if r.IsQuestion() {
		return nil
	}
	id, err := tx.Ticket(store.TicketDenied, r.Identity+r.Origin.Program)
	if errors.Is(err, store.ErrNotFound) && r.Origin.Program != "" {
		id, err = tx.Ticket(store.TicketDenied, r.Identity)
	}
	var first *approval.Request
	if err == nil {
		first, err = tx.Request(id)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return fmt.Errorf("look for an earlier denial: %w", err)
	}
	by := first.DecidedBy
	by.Surface = approval.SurfaceRepeat
	r.Conclude(api.Deny, api.ReasonRepeat, by, tx.Now)
	r.Comment, r.Detail = first.Comment, "A repeat of "+first.ID+"."
	return nil
}
