package gate

import (
	"cmp"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
)

// SetPolicy replaces the rules. Open requests keep their requirements, and must also meet the new
// rules before they start.
func (g *Gate) SetPolicy(p *policy.Policy) { g.policy.Store(p) }

// callOf completes a call from a request and its real arguments.
func callOf(r *approval.Request, args []byte, c policy.Call) policy.Call {
	c.Tool, c.Args, c.Annotations = r.Tool, args, r.Annotations
	c.Agent, c.Project, c.Initiator, c.Cwd, c.Root = r.Agent, r.Project, r.Initiator, r.Cwd, r.Hook.Root
	if c.Protected == nil {
		c.Protected = r.Hook.Protected
	}
	c.Now = cmp.Or(r.JudgedAt, r.CreatedAt)
	c.Program, c.Sandbox, c.Disk = r.Origin.Program, r.Hook.Sandbox, r.Hook.Disk
	return c
}

// judge applies the rules to a draft. How says whether it comes from a hook.
func (g *Gate) judge(d *draft, how policy.Call) {
	how.Ask = d.in.Ask
	switch {
	case how.Hook && how.CanPass:
		d.request.JudgedAs = approval.JudgedAsHookWithPrompts
	case how.Hook:
		d.request.JudgedAs = approval.JudgedAsHook
	}
	d.rules, d.how, d.request.JudgedAt = g.policy.Load(), how, g.now()
	d.accept(d.rules.Judge(callOf(d.request, d.args, how)), g.standardLife(d.request))
}

// standardLife is how long a request waits for people, unless a rule or its caller says otherwise.
func (g *Gate) standardLife(r *approval.Request) time.Duration {
	switch {
	case r.Staged():
		return g.config.StagedExpires
	case r.Detached:
		return g.config.DetachedExpires
	}
	return g.config.Expires
}

// verdictAt is what the rules would have made of a judged draft at another time.
func (d *draft) verdictAt(t time.Time) policy.Verdict {
	r := d.request
	if !d.rules.DependsOnTime(r.Tool, r.Agent, r.Project) {
		return d.verdict
	}
	return d.rules.Judge(callOf(asOf(r, t), d.args, d.how))
}

func (d *draft) accept(verdict policy.Verdict, standardLife time.Duration) {
	r := d.request
	d.verdict = verdict
	d.effect, d.life, r.Notes = verdict.Effect, standardLife, verdict.Notes
	switch {
	case verdict.Effect == policy.Ask:
		r.Requirements, d.life = verdict.Requirements, verdict.Lifetime(standardLife)
	case !verdict.ByDefault:
		r.DecidingRules = verdict.Rules
	}
	if d.in.ExpiresIn > 0 {
		d.life = min(d.life, time.Duration(d.in.ExpiresIn))
	}
}

// askVerdict is the gate's own verdict that a person must be asked, whatever the rules say.
func askVerdict(who approval.Requirement) policy.Verdict {
	return policy.Verdict{Effect: policy.Ask, Requirements: []approval.Requirement{who}, DefaultExpiry: true}
}

// defaultAuthority is who decides a request that no rule assigns.
func (g *Gate) defaultAuthority(r *approval.Request) approval.Requirement {
	return g.policy.Load().WithDefaultApprovers(approval.Requirement{}, r.Initiator)
}

// now is the gate's time, as exactly as the store keeps one.
func (g *Gate) now() time.Time { return g.clock.Now().UTC().Truncate(time.Microsecond) }

// asOf is a copy of a request that the rules would judge at another time.
func asOf(r *approval.Request, t time.Time) *approval.Request {
	moved := r.Clone()
	moved.JudgedAt = t
	return moved
}

// askOf puts a draft to people without consulting the rules.
func (d *draft) askOf(who approval.Requirement, life time.Duration) { d.accept(askVerdict(who), life) }

// decideByPolicy ends a request that the rules or the default decide. Only Allow and Sandbox approve.
func decideByPolicy(r *approval.Request, effect policy.Effect, now time.Time) {
	decision, reason, surface := api.Deny, api.ReasonDefault, approval.SurfaceDefault
	if effect == policy.Allow || effect == policy.Sandbox {
		decision = api.ApproveOnce
	}
	if effect == policy.Sandbox {
		reason, surface = api.ReasonSandbox, approval.SurfaceSandbox
	} else if len(r.DecidingRules) > 0 {
		reason, surface = api.ReasonRule, approval.SurfaceRule
	}
	r.Conclude(decision, reason, approval.Actor{Surface: surface}, now)
	if len(r.DecidingRules) > 0 {
		r.Detail = approval.NameRules(r.DecidingRules)
	}
}

// judgeAgain applies rules to a stored request, as they would have judged it when it was made or last edited.
func judgeAgain(rules *policy.Policy, r *approval.Request, args []byte) policy.Verdict {
	how := policy.Call{
		Hook:    r.JudgedAs == approval.JudgedAsHook || r.JudgedAs == approval.JudgedAsHookWithPrompts,
		CanPass: r.JudgedAs == approval.JudgedAsHookWithPrompts,
		Ask:     r.Staged(),
	}
	return rules.Judge(callOf(r, args, how))
}

// judgeOutsideSandbox is judgeAgain for a call that would not be confined, as none is that people approve.
func judgeOutsideSandbox(rules *policy.Policy, r *approval.Request, args []byte) policy.Verdict {
	asked := callOf(r, args, policy.Call{Hook: true, CanPass: true, Ask: true})
	asked.Sandbox.Leave = true
	return rules.Judge(asked)
}

// JudgeNow says what the rules in force would make of a past request. It reads the masked
// arguments, so the answer is good for advice, and never for a decision.
func (g *Gate) JudgeNow(r *approval.Request) policy.Verdict {
	return judgeAgain(g.policy.Load(), asOf(r, g.now()), r.Args)
}

// judgeProposal is judge for a request that always needs a person.
func (g *Gate) judgeProposal(d *draft) {
	d.request.JudgedAt = g.now()
	verdict := g.policy.Load().Judge(callOf(d.request, d.args, policy.Call{Ask: true}))
	if verdict.Effect != policy.Deny && verdict.Effect != policy.Ask {
		verdict = askVerdict(g.defaultAuthority(d.request))
	}
	d.accept(verdict, g.standardLife(d.request))
}
