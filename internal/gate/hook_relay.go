package gate

import (
	"context"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
)

// hookRelay decides a proxy's call. If the agent's hook has just had the same call approved, the
// proxy takes that request over, and reports on it in the hook's place.
//
// The two are matched by what the gate itself saw, and by no id that the agent could choose.
func (g *Gate) hookRelay(ctx context.Context, token approval.Token, d *draft, event api.HookEvent) (*approval.Request, error) {
	g.judge(d, policy.Call{Protected: event.Protected})
	// Most calls have no hook before them, and need not take the writers' turn twice.
	candidates, err := g.store.Read(ctx).RunningWithArgs(d.request, g.clock.Now().Add(-stageWindow))
	if err != nil {
		return nil, err
	}
	if d.effect == policy.Deny || len(candidates) == 0 {
		return g.submitAndClaim(ctx, token, d)
	}
	var taken *approval.Request
	err = g.store.Write(ctx, func(tx *store.Tx) (err error) {
		taken, err = g.takeFromHook(tx, token, d)
		return err
	})
	if err != nil {
		return nil, err
	}
	if taken != nil {
		return taken, nil
	}
	return g.submitAndClaim(ctx, token, d)
}

// takeFromHook returns the hook's request for a relayed call, or nil if there is none that serves.
func (g *Gate) takeFromHook(tx *store.Tx, token approval.Token, d *draft) (*approval.Request, error) {
	call := d.request
	repeated, err := hasOwnRequest(tx, call)
	if err != nil {
		return nil, err
	}
	haltedFor, _ := halted(call, tx.Directory())
	if repeated || haltedFor != "" {
		return nil, nil
	}
	hooked, err := earlierStage(tx, token, call, func(r *approval.Request) bool { return isRelayOf(call, r) })
	if hooked == nil {
		return nil, err
	}
	reason, err := g.checkStart(tx, hooked, d.args)
	if err != nil {
		return nil, err
	}
	if reason != "" {
		return nil, endUnstarted(tx, hooked, reason)
	}
	enough, err := meetsRulesFor(tx, hooked, d)
	if !enough {
		return nil, err
	}
	return hooked, advance(tx, hooked, call)
}

// isRelayOf reports whether a proxy's call is the one that a hook asked about. Each has a session
// of its own, and a proxy knows a project only if it was given one.
func isRelayOf(call, hooked *approval.Request) bool {
	sameProject := call.Project == "" || call.Project == hooked.Project
	return sameProject && call.Initiator == hooked.Initiator && call.Fingerprint == hooked.RunFingerprint() &&
		isAgentsName(hooked.Tool, call.Tool)
}

// isAgentsName reports whether an agent could call an MCP tool by this name. Claude writes an
// underscore for each dot, and Codex for each hyphen too.
func isAgentsName(name, tool string) bool {
	withoutDots := strings.ReplaceAll(tool, ".", "_")
	return name == tool || name == withoutDots || name == strings.ReplaceAll(withoutDots, "-", "_")
}

// meetsRulesFor reports whether a request's approval is all that the rules ask of a draft. They
// may ask more of the proxy's view of a call, which has the server's annotations.
func meetsRulesFor(tx *store.Tx, approved *approval.Request, d *draft) (bool, error) {
	if approved.Confined() {
		return false, nil
	}
	if d.effect == policy.Allow {
		return true, nil
	}
	if !approved.ApprovedByPeople() {
		return false, nil
	}
	verdict := d.verdictAt(approved.JudgedAt) // who must approve goes by the hour of asking
	if verdict.Effect != policy.Ask {
		return verdict.Effect == policy.Allow, nil
	}
	askedAnew := approved.Clone()
	askedAnew.Requirements = verdict.Requirements
	reason, err := checkApproval(tx, askedAnew)
	if err != nil {
		return false, err
	}
	return reason == "", nil
}
