package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/redact"
)

// Ballot is one attempt to decide a request.
type Ballot struct {
	RequestID string
	Decision  api.Decision
	Comment   string
	// Stop, with a denial, also denies the rest of the agent's session.
	Stop bool
	// Change says which call an approval is for: the revision that was shown, with any edit laid over it.
	Change api.Edit
	Who    directory.Caller
	// Press is set when the attempt comes from a chat.
	Press *Press
}

// Decide authorises a ballot afresh and records it. The request that it returns is still pending
// if it needs more votes. A refusal leaves the request as it was, and is recorded in the audit.
//
// To deny a question is to skip it. No decision answers one.
func (g *Gate) Decide(ctx context.Context, b Ballot) (*approval.Request, error) {
	if err := b.check(); err != nil {
		return nil, err
	}
	b.Comment, _ = redact.Text(b.Comment)
	return g.act(ctx, Attempt{RequestID: b.RequestID, Who: b.Who, Press: b.Press}, b.Decision, func(a *acting) error {
		if b.Decision.Approves() {
			return g.approve(a, b)
		}
		return g.deny(a, b)
	})
}

func (b Ballot) check() error {
	switch {
	case !b.Decision.Approves() && b.Decision != api.Deny:
		return approval.Refuse(api.CodeInvalid, `decision must be "approve_once", "approve_session", "approve_always" or "deny"`)
	case b.Stop && b.Decision != api.Deny:
		return approval.Refuse(api.CodeInvalid, `stop goes only with the decision "deny"`)
	case len(b.Change.Edit) > 0 && b.Decision != api.ApproveOnce:
		return approval.Refuse(api.CodeInvalid, `edit goes only with the decision "approve_once"`)
	}
	return approval.CheckText("comment", b.Comment, approval.MaxComment)
}

func (g *Gate) deny(a *acting, b Ballot) error {
	r := a.request
	switch {
	case b.Stop && a.person.Guest:
		return refusal(r, api.CodeNotOffered, "Only an enrolled person can stop a session.")
	case b.Stop && r.Session == "":
		return refusal(r, api.CodeNotOffered, "This request names no session to stop. Deny it, and pause the gate if the agent goes on.")
	}
	r.Conclude(api.Deny, api.ReasonPerson, a.actor, a.tx.Now)
	r.Comment = b.Comment
	if err := a.save(r.StateEntry(a.actor, a.tx.Now)); err != nil {
		return err
	}
	return g.followDenial(a, b.Stop)
}

// approve makes the ballot's edit, if it has one, and then casts its vote. There is none to cast if the
// rules leave the edited call to other people, or if the gate has looked up for it what the person has not seen.
func (g *Gate) approve(a *acting, b Ballot) error {
	r := a.request
	if r.IsQuestion() {
		return refusal(r, api.CodeNotOffered, "This is a question, so there is nothing to approve. Answer it, or deny it to skip it.")
	}
	if err := cmp.Or(a.checkShown(), a.checkOffered(b.Decision)); err != nil {
		return err
	}
	if err := g.checkTimely(a); err != nil {
		return err
	}
	edited, err := g.edit(a, b.Change)
	if err != nil {
		return err
	}
	sameFacts := a.request.Premise == r.Premise && slices.Equal(a.request.Facts, r.Facts)
	if sameFacts && a.request.MayDecide(a.person) {
		if err := g.vote(a, b); err != nil {
			return err
		}
	}
	if edited && a.request.Pending() {
		return g.replaceCards(a.tx, a.request)
	}
	return nil
}

// checkOffered refuses a standing approval that the person cannot give on this request.
func (a *acting) checkOffered(decision api.Decision) error {
	r := a.request
	switch {
	case decision == api.ApproveAlways && (!r.Grantable() || !r.MayGrant(a.person)):
		return refusal(r, api.CodeNotOffered, "Always is not on offer for this request. Approve it once.")
	case decision == api.ApproveSession && (r.ForSession(a.tx.Directory()) == "" || !r.MayGrant(a.person)):
		return refusal(r, api.CodeNotOffered, "“For this session” is not on offer for this request. Approve it once.")
	}
	return nil
}

func (g *Gate) vote(a *acting, b Ballot) error {
	r, tx, dir := a.request, a.tx, a.tx.Directory()
	counted := r.HasVoted(a.person) && !r.MustVoteAgain(a.person)
	if counted && !r.Carried(dir) {
		return nil // one person is one vote
	}
	if !counted {
		r.CastVote(a.person, api.Vote{Person: a.person.Name, Actor: a.actor.Label, Surface: a.actor.Surface, At: tx.Now, Comment: b.Comment})
	}
	if !r.Carried(dir) {
		entry := r.Entry(approval.EventVoted, a.actor, tx.Now)
		entry.Decision, entry.Detail = b.Decision, b.Comment
		return a.save(entry)
	}
	r.Conclude(b.Decision, api.ReasonPerson, a.actor, tx.Now)
	r.Comment = b.Comment
	entry := r.StateEntry(a.actor, tx.Now) // with this ballot's words alone: earlier ones have their own entries
	r.CloseVotes(dir)
	if err := a.save(entry); err != nil {
		return err
	}
	return g.followApproval(a, b.Decision)
}

// followApproval gives the grant that came with an approval, or starts what was waiting for it.
func (g *Gate) followApproval(a *acting, decision api.Decision) error {
	switch decision {
	case api.ApproveAlways:
		return g.grantAlways(a.tx, a.request, a.actor)
	case api.ApproveSession:
		return g.grantSession(a.tx, a.request, a.actor)
	case api.ApproveOnce:
		if a.request.Staged() {
			return g.applyIfLocal(a.tx, a.request)
		}
		return g.claimForWaiter(a.tx, a.request)
	case api.Deny:
	}
	return nil
}

// save stores what the person did to the request, which they have evidently seen.
func (a *acting) save(entry api.AuditEntry) error {
	a.request.Seen = true
	entry.Chat = a.chat()
	return a.tx.SaveRequest(a.request, entry)
}
