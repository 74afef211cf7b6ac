package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
)

// Ballot is one attempt to decide a request.
type Ballot struct {
	RequestID string
	Decision  api.Decision
	Comment   string
	// Stop, with a denial, also denies the rest of the agent's session.
	Stop bool
	Who  directory.Caller
	// Press is set when the attempt comes from a chat.
	Press *Press
}

// Decide authorises a ballot afresh and records it. The request that it returns is still pending
// if it needs more votes. A refusal leaves the request as it was, and is recorded in the audit.
func (g *Gate) Decide(ctx context.Context, b Ballot) (*approval.Request, error) {
	if !slices.Contains([]api.Decision{api.ApproveOnce, api.ApproveSession, api.ApproveAlways, api.Deny}, b.Decision) {
		return nil, approval.Refuse(api.CodeInvalid, `decision must be "approve_once", "approve_session", "approve_always" or "deny"`)
	}
	if b.Stop && b.Decision != api.Deny {
		return nil, approval.Refuse(api.CodeInvalid, `stop goes only with the decision "deny"`)
	}
	if err := cmp.Or(
		approval.CheckText("comment", b.Comment, approval.MaxComment),
		approval.CheckLabel("actor", b.Who.Label, approval.MaxLabel),
		approval.CheckName("surface", b.Who.Surface),
	); err != nil {
		return nil, err
	}
	b.Comment, _ = redact.Text(b.Comment)

	var r *approval.Request
	err := g.store.WriteUnder(ctx, b.Who.Guard, func(tx *store.Tx) (err error) {
		r, err = g.current(tx, b.RequestID)
		if err != nil && approval.CodeOf(err) == "" {
			return err
		}
		person, actor, err := identifyFor(tx, b.Who, r)
		if err == nil {
			err = g.authorise(tx, r, person, b)
		}
		if no, refused := errors.AsType[*approval.Refusal](err); refused {
			return cmp.Or(auditRefusal(tx, r, actor, b, no.Code), err)
		} else if err != nil {
			return err
		}
		return g.record(tx, r, person, actor, b)
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// identifyFor is Identify, but also knows the guest of a request, which may be nil.
func identifyFor(tx *store.Tx, caller directory.Caller, r *approval.Request) (approval.Person, approval.Actor, error) {
	person, actor, err := caller.Identify(tx)
	isGuest := r != nil && !r.Guest.IsZero() && r.Guest == caller.Account
	if isGuest && approval.CodeOf(err) == approval.CodeNotEnrolled {
		return r.GuestPerson(), caller.As(r.Initiator), nil
	}
	return person, actor, err
}

// authorise makes its checks in a fixed order, which decides what a refused person is told.
func (g *Gate) authorise(tx *store.Tx, r *approval.Request, person approval.Person, b Ballot) error {
	if r == nil {
		return approval.ErrNoRequest()
	}
	dir := tx.Directory()
	var card approval.Card
	if b.Press != nil {
		var err error
		card, err = pressedCard(tx, r, *b.Press)
		if err != nil {
			return err
		}
	}
	approving := b.Decision != api.Deny
	switch {
	case !r.Pending():
		return refusal(r, api.CodeEnded, "This request has already ended. "+r.Message(dir))
	case b.Press != nil && !r.Binding(card.Chat, dir).Covers(r.Project):
		return errWrongChat()
	case !r.MayDecide(person):
		return refusal(r, api.CodeNotYours, "Only "+approval.OneOf(r.DeciderNames(dir))+" can decide this request.")
	case b.Press != nil && b.Press.Kind != "" && b.Press.Kind != r.Kind:
		return refusal(r, api.CodeNotOffered, "This request's card has no such button.")
	case approving && r.Staged() && !r.Chat.IsZero() && !r.Binding(dir.Current(r.Chat), dir).Covers(r.Project):
		return refusal(r, api.CodeNotOffered, "The chat that this was proposed in no longer covers its project.")
	case approving && b.Press != nil && !showsAll(card, dir):
		return refusal(r, api.CodeNotOffered, "This chat has not been shown the whole request, so it can only deny it.")
	case b.Decision == api.ApproveAlways && (!r.Grantable() || !r.MayGrant(person)):
		return refusal(r, api.CodeNotOffered, "Always is not on offer for this request. Approve it once.")
	case b.Decision == api.ApproveSession && (r.ForSession(dir) == "" || !r.MayGrant(person)):
		return refusal(r, api.CodeNotOffered, "“For this session” is not on offer for this request. Approve it once.")
	case b.Stop && person.Guest:
		return refusal(r, api.CodeNotOffered, "Only an enrolled person can stop a session.")
	case b.Stop && r.Session == "":
		return refusal(r, api.CodeNotOffered, "This request names no session to stop. Deny it, and pause the gate if the agent goes on.")
	case approving && b.Press != nil && b.Press.Late:
		return cmp.Or(askToTapAgain(tx, r), error(refusal(r, approval.CodeLate, "That tap arrived too late. Tap again.")))
	case approving && dir.Pause.On():
		return errPaused(r, dir.Pause)
	case approving && !r.Staged() && !g.callerHeard(r, dir):
		var err error
		if b.Press != nil { // a tap that waited out the outage is too old to be answered with a toast
			err = askToTapAgain(tx, r)
		}
		return cmp.Or(err, error(refusal(r, api.CodeCallerAway, "The agent has not reconnected since the gate started. Try again shortly.")))
	}
	return nil
}

func (g *Gate) record(tx *store.Tx, r *approval.Request, person approval.Person, actor approval.Actor, b Ballot) error {
	dir := tx.Directory()
	approving := b.Decision != api.Deny
	if approving && r.HasVoted(person) && !r.Carried(dir) {
		return nil // one person is one vote
	}
	if approving && !r.HasVoted(person) {
		r.Votes = append(r.Votes, api.Vote{Person: person.Name, Actor: actor.Label, Surface: actor.Surface, At: tx.Now, Comment: b.Comment})
	}
	r.Seen = true
	entry := r.Entry(approval.EventVoted, actor, tx.Now)
	entry.Decision, entry.Detail = b.Decision, b.Comment
	if !approving || r.Carried(dir) {
		r.Conclude(b.Decision, api.ReasonPerson, actor, tx.Now)
		r.Comment = b.Comment
		entry = r.StateEntry(actor, tx.Now) // with this ballot's words alone: earlier ones have their own entries
	}
	if r.Status == api.StatusApproved {
		r.CloseVotes(dir)
	}
	entry.Chat = b.chat()
	if err := tx.SaveRequest(r, entry); err != nil {
		return err
	}
	switch b.Decision {
	case api.ApproveAlways:
		return g.grantAlways(tx, r, actor)
	case api.ApproveSession:
		return g.grantSession(tx, r, actor)
	case api.Deny:
		return g.followDenial(tx, r, actor, b.Stop)
	}
	if r.Staged() {
		return g.applyIfLocal(tx, r)
	}
	return g.claimForWaiter(tx, r)
}

// RefuseButton records a press of a button whose data means nothing.
func (g *Gate) RefuseButton(ctx context.Context, who directory.Caller) error {
	return g.store.WriteUnder(ctx, who.Guard, func(tx *store.Tx) error {
		_, actor, _ := who.Identify(tx) // refused whoever it was
		return auditRefusal(tx, nil, actor, Ballot{Press: &Press{Chat: who.Chat}}, approval.CodeBadButton)
	})
}

// auditRefusal takes a nil request for an id that names none.
func auditRefusal(tx *store.Tx, r *approval.Request, actor approval.Actor, b Ballot, code api.Code) error {
	if r == nil {
		r = &approval.Request{}
	}
	entry := r.Entry(approval.EventDecisionRefused, actor, tx.Now)
	entry.Decision, entry.Reason, entry.Chat = b.Decision, string(code), b.chat()
	return tx.AuditRequest(r, entry)
}

func (b Ballot) chat() string {
	if b.Press == nil {
		return ""
	}
	return b.Press.Chat.String()
}
