package gate

import (
	"errors"
	"fmt"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
)

// checkStart is the one check before an approved request runs, whoever runs it. It returns why the
// request may not start as things stand now, or no reason if it may. Args are its real arguments,
// with or without its edit.
//
// It changes nothing. An approval can outlast a pause, but no other reason.
func (g *Gate) checkStart(tx *store.Tx, r *approval.Request, args []byte) (api.Reason, error) {
	dir := tx.Directory()
	haltedFor, _ := halted(r, dir)
	if haltedFor != "" {
		return haltedFor, nil
	}
	if r.TokenRevoked(dir, tx.Now) {
		return api.ReasonTokenRevoked, nil
	}
	reason, err := checkApproval(tx, r)
	if err != nil {
		return "", err
	}
	if reason != "" {
		return reason, nil
	}
	args, err = argsToRun(r, args)
	if err != nil {
		return "", err
	}
	return g.checkRules(tx, r, args)
}

// checkApproval says why the grant or the votes that approved a request no longer meet its requirements.
func checkApproval(tx *store.Tx, r *approval.Request) (api.Reason, error) {
	dir := tx.Directory()
	switch {
	case !r.ApprovedByPeople():
		return "", nil
	case r.GrantID != "":
		return checkGrants(tx, r)
	case !r.Carried(dir):
		return api.ReasonApproverGone, nil
	case r.InitiatorUnknown(dir):
		return api.ReasonUnknownInitiator, nil
	}
	return "", nil
}

// checkGrants needs the very grants that approved the request: a later one does not revive it.
func checkGrants(tx *store.Tx, r *approval.Request) (api.Reason, error) {
	var grants []approval.Grant
	for _, ref := range r.RestsOn() {
		grant, err := tx.Grant(ref.ID)
		if errors.Is(err, store.ErrNotFound) {
			return api.ReasonGrantRevoked, nil
		}
		if err != nil {
			return "", fmt.Errorf("read a grant behind an approval: %w", err)
		}
		grants = append(grants, grant)
	}
	if len(r.CoveringGrants(grants, tx.Directory(), tx.Now)) == 0 {
		return api.ReasonGrantRevoked, nil
	}
	if r.InitiatorUnknown(tx.Directory()) {
		return api.ReasonUnknownInitiator, nil
	}
	return "", nil
}

// checkRules says why the rules in force would not be content with a request's approval. Who must
// approve goes by the time at which it was asked, so a later hour undoes no person's approval, unless
// the rules deny the call by then. What the rules alone allowed, they must allow at its start too, and
// a grant must cover a detached call then, or an agent could lay in approvals by day for the night.
func (g *Gate) checkRules(tx *store.Tx, r *approval.Request, args []byte) (api.Reason, error) {
	rules := g.policy.Load()
	alreadyJudged := r.Edit.Revision == 0 && g.callers.rules(r.ID) == rules // by these rules, with these very arguments
	if !alreadyJudged {
		reason, err := g.checkVerdict(tx, r, args, rules)
		if err != nil {
			return "", err
		}
		if reason != "" {
			return reason, nil
		}
	}
	switch {
	case !rules.DependsOnTime(r.Tool, r.Agent, r.Project):
		return "", nil
	case !r.ApprovedByPeople(), r.Detached && r.GrantID != "":
		return g.checkVerdict(tx, asOf(r, tx.Now), args, rules)
	case judgeAgain(rules, asOf(r, tx.Now), args).Effect == policy.Deny:
		return api.ReasonRule, nil
	}
	return "", nil
}

// checkVerdict judges a request again, and says why its approval would not do for that verdict.
func (g *Gate) checkVerdict(tx *store.Tx, r *approval.Request, args []byte, rules *policy.Policy) (api.Reason, error) {
	verdict := judgeAgain(rules, r, args)
	switch {
	case verdict.Effect == policy.Deny:
		return api.ReasonRule, nil
	case r.Reason == api.ReasonSandbox && verdict.Effect == policy.Sandbox:
		return "", nil
	case r.Reason == api.ReasonRule && verdict.ByDefault: // a default allows less than the rule did
		return api.ReasonRulesChanged, nil
	case verdict.Effect == policy.Allow:
		return "", nil
	case !r.ApprovedByPeople(): // it was allowed, and no longer is
		return api.ReasonRulesChanged, nil
	case verdict.Effect == policy.Pass || verdict.Effect == policy.Sandbox:
		return g.checkKinds(tx, r, args, rules)
	}
	return g.checkAskedAnew(tx, r, args, verdict)
}

// checkKinds is for a call that the rules no longer ask about, and do not allow either. A person's
// approval of the whole call stands. Session grants approved only some of its parts, and the rules
// may have ceased to allow the rest.
func (g *Gate) checkKinds(tx *store.Tx, r *approval.Request, args []byte, rules *policy.Policy) (api.Reason, error) {
	if r.GrantID == "" {
		return "", nil
	}
	grant, err := tx.Grant(r.GrantID)
	if err != nil {
		return "", fmt.Errorf("read a grant behind an approval: %w", err)
	}
	if grant.Scope.Kind != approval.ScopeSession {
		return "", nil
	}
	return g.checkAskedAnew(tx, r, args, judgeOutsideSandbox(rules, r, args))
}

// checkAskedAnew says whether a request's approval would do for a new verdict on it.
func (g *Gate) checkAskedAnew(tx *store.Tx, r *approval.Request, args []byte, verdict policy.Verdict) (api.Reason, error) {
	askedAnew := r.Clone()
	askedAnew.Requirements = verdict.Requirements
	if r.GrantID != "" {
		if err := g.setScopes(askedAnew, args, verdict); err != nil {
			return "", err
		}
	}
	reason, err := checkApproval(tx, askedAnew)
	if reason != "" {
		return api.ReasonRulesChanged, nil
	}
	return "", err
}

// endUnstarted records that an approved request will not run.
func endUnstarted(tx *store.Tx, r *approval.Request, reason api.Reason) error {
	r.Withdraw(api.StatusCancelled, reason, tx.Now)
	return tx.SaveTransition(r)
}
