package gate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
)

// Edit changes a pending call, and approves nothing. The edited call is judged from the start, and
// gets new cards. A refusal leaves the request as it was.
func (g *Gate) Edit(ctx context.Context, attempt Attempt, change api.Edit) (*approval.Request, error) {
	if len(change.Edit) == 0 {
		return nil, approval.Refuse(api.CodeInvalid, `edit is missing; name the arguments to replace, as in {"amount": 90}`)
	}
	return g.act(ctx, attempt, "", func(a *acting) error {
		if err := a.checkShown(); err != nil {
			return err
		}
		if err := g.checkTimely(a); err != nil {
			return err
		}
		edited, err := g.edit(a, change)
		if err != nil {
			return err
		}
		if !edited {
			return errBadEdit(a.request, "That edit changes nothing. Change a value, or decide the call as it is.")
		}
		return g.replaceCards(a.tx, a.request)
	})
}

// edit makes a change to the call that its person was shown, and reports whether that changed
// anything. With no edit in it, it only checks that they were shown the call as it stands.
func (g *Gate) edit(a *acting, change api.Edit) (edited bool, err error) {
	r := a.request
	if len(change.Edit) > 0 {
		if err := a.checkMayEdit(); err != nil {
			return false, err
		}
	}
	args, err := argsAfter(r, change)
	if err != nil {
		return false, err
	}
	if sameJSON(args, r.Args) {
		return false, nil
	}
	revised, err := g.revise(a, args)
	if err != nil {
		return false, err
	}
	entry := revised.Entry(approval.EventEdited, a.actor, a.tx.Now)
	entry.Chat, entry.Detail = a.chat(), describeEdit(r.Args, args)
	a.request = revised
	return true, a.tx.ReviseRequest(revised, entry)
}

func (a *acting) checkMayEdit() error {
	switch r := a.request; {
	case !r.Editable:
		return refusal(r, api.CodeNotOffered, "This request cannot be edited, since its caller could not run an edit. Deny it, and say what to change.")
	case a.person.Guest:
		return refusal(r, api.CodeNotOffered, "Only an enrolled person can edit a call. Deny it, and say what to change.")
	}
	return nil
}

// revise returns the request as it would be with other masked arguments, judged as a new call is.
// It keeps all that a hook found: an edit can be undone, and the hook does not look again at its own call.
func (g *Gate) revise(a *acting, args []byte) (*approval.Request, error) {
	before, dir := a.request, a.tx.Directory()
	r := before.Clone()
	r.DropVotes(dir)
	r.Args, r.Seen, r.TapAgain = args, true, false
	r.Edit = approval.Edit{Revision: before.Edit.Revision + 1, By: a.person.Name}
	if fields := changedFields(before.AskedArgs(), args); len(fields) > 0 {
		r.Edit.Fields, r.Edit.Original = string(api.Object(fields)), string(before.AskedArgs())
	}
	r.JudgedAt = a.tx.Now
	r.WithdrawSessionOffer()

	// The gate has a caller's arguments only masked, so its claim is judged once more.
	judged := args
	if r.Staged() {
		var err error
		judged, err = g.prepareAgain(a.tx, before, r)
		if err != nil {
			return nil, err
		}
	}
	verdict := g.judgeEdited(r, judged, before.Deciders(dir))
	if verdict.Effect != policy.Ask {
		return nil, errEditDenied(before, verdict)
	}
	r.Requirements, r.Notes = verdict.Requirements, verdict.Notes
	expiry := a.tx.Now.Add(verdict.Lifetime(g.standardLife(r))).Truncate(time.Microsecond)
	if verdict.Expires > 0 && expiry.Before(r.ExpiresAt) {
		r.ExpiresAt = expiry
	}
	if before.HeldBy != "" { // nobody had been asked, so no silence has begun
		r.Escalations = nil
	}
	r.PlanEscalations(a.tx.Now)
	if reason, detail := r.Obstacle(dir); reason != "" {
		return nil, errBadEdit(before, "Nobody could approve the edited call, so the request is as it was. "+detail)
	}
	return r, nil
}

// judgeEdited returns a verdict that denies an edited call or asks about it: no edit runs unconfirmed.
// Deciders are those who could decide the call before.
func (g *Gate) judgeEdited(r *approval.Request, args []byte, deciders []approval.Person) policy.Verdict {
	rules := g.policy.Load()
	verdict := judgeAgain(rules, r, args)
	if verdict.Effect == policy.Sandbox || verdict.Effect == policy.Pass {
		verdict = judgeOutsideSandbox(rules, r, args)
		verdict.Notes = nil // which would say that the agent asked to leave
	}
	switch {
	case verdict.Effect != policy.Allow:
		return verdict
	case r.Staged():
		return askVerdict(g.defaultAuthority(r))
	}
	// The agent could run this unasked, so any one of them may confirm it.
	var names []string
	for _, person := range deciders {
		name := person.Name
		if person.Guest {
			name = approval.Initiator
		}
		names = append(names, name)
	}
	return askVerdict(approval.Requirement{Approvers: names})
}

// prepareAgain validates an edited proposal, and returns the arguments that its action would get.
func (g *Gate) prepareAgain(tx *store.Tx, before, r *approval.Request) ([]byte, error) {
	if !g.hasActionFor(r) {
		return nil, errBadEdit(before, "This proposal's action is no longer configured, so it cannot be edited.")
	}
	args := r.Args
	if len(r.Payload) > 0 {
		withSecrets, err := api.ApplyEdit(r.Payload, api.Object(changedFields(before.Args, r.Args)))
		if err != nil {
			return nil, fmt.Errorf("lay an edit over a proposal: %w", err)
		}
		args, r.Payload = withSecrets, withSecrets
	}
	// An edit stays in its project, on which the token, the rules and the chats were all checked.
	proposed := Proposed{Args: args, Project: r.Project}
	if r.Project != "" {
		proposed.Allowed = []string{r.Project}
	}
	plan, err := g.action(r.Tool).Prepare(tx.Reader, proposed)
	switch {
	case approval.CodeOf(err) != "" && r.Masked > 0: // its words could quote a secret
		return nil, errBadEdit(before, "The edited proposal is not valid. Check it against the action's schema.")
	case approval.CodeOf(err) != "":
		return nil, errBadEdit(before, "The edited proposal is not valid: "+err.Error())
	case err != nil:
		return nil, err
	case plan.Project != "" && plan.Project != r.Project:
		return nil, errBadEdit(before, "That edit would move the proposal to another project. Cancel it, and say what to propose.")
	}
	r.Facts, r.Premise = plan.Facts, plan.Premise
	return args, nil
}

// replaceCards closes the cards of a call that has been edited, and sends new ones to those who may
// decide it now. A card that changed where it stood could be tapped before it was read.
func (g *Gate) replaceCards(tx *store.Tx, r *approval.Request) error {
	cards, err := tx.CardsOf(r.ID)
	if err != nil {
		return err
	}
	if err := markMoved(tx, cards); err != nil {
		return err
	}
	routes := r.Routes(tx.Directory(), g.config.Chats)
	r.Routed, r.HeldBy = r.Routed || len(routes) > 0, ""
	if err := tx.SaveRequest(r); err != nil {
		return err
	}
	return addCards(tx, r, routes, 0)
}

func errBadEdit(r *approval.Request, why string) error { return refusal(r, api.CodeInvalid, why) }

func errEditDenied(r *approval.Request, verdict policy.Verdict) error {
	by := "the default"
	if len(verdict.Rules) > 0 {
		by = approval.NameRules(verdict.Rules)
	}
	why := append([]string{"The edited call is denied by " + by + ", so the request is as it was."}, verdict.Notes...)
	return errBadEdit(r, strings.Join(why, " "))
}

func errEditedSince(r *approval.Request) error {
	return refusal(r, api.CodeEdited, fmt.Sprintf("%s has edited this call since you were shown it. Read it again, and decide its revision %d.",
		r.Edit.By, r.Edit.Revision))
}
