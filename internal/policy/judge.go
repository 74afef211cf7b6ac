package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/toolcall"
)

// Judge gives a call the strictest result among its parts. The order of the rules does not matter.
func (p *Policy) Judge(c Call) Verdict {
	j := judgement{policy: p, call: c, root: workingDirectory(cmp.Or(c.Root, c.Cwd))}
	j.parts = p.split(c, workingDirectory(c.Cwd), j.root)
	j.facts.call = &j.call
	hookFiles := trees(c.Protected, p.userHome)
	for i := range j.parts {
		for _, r := range p.builtins.check(&j.parts[i], hookFiles) {
			j.parts[i].matched = append(j.parts[i].matched, finding{r, Deny})
			j.note(Deny, builtinNote(r.Name))
		}
	}
	tool, agent, project := spellingOf(c.Tool), spellingOf(c.Agent), spellingOf(c.Project)
	for _, r := range p.rules {
		if r.matchesName(r.tools, tool) && r.matchesName(r.agents, agent) && r.matchesName(r.projects, project) {
			j.apply(r)
		}
	}
	return j.verdict()
}

type judgement struct {
	policy *Policy
	call   Call
	root   string
	parts  []part
	facts  facts
	notes  []note
}

// note is a reason, worth giving if the verdict is no stricter than the effect that it explains.
type note struct {
	explains Effect
	text     string
}

func (j *judgement) note(explains Effect, text string) {
	if n := (note{explains, text}); !slices.Contains(j.notes, n) {
		j.notes = append(j.notes, n)
	}
}

// apply records the rule on every part that it matches.
func (j *judgement) apply(r *rule) {
	evaluated := r.when == nil
	for i := range j.parts {
		p := &j.parts[i]
		m := no
		if r.guards() {
			m = r.catches(p, j.root)
		} else if r.covers(p, j.root) {
			m = yes
		}
		// What cannot be read must not be a way round a quorum.
		if m == no && (p.Unreadable == "" || !r.setsAuthority()) {
			continue
		}
		if !evaluated && !j.holds(r) {
			return
		}
		evaluated = true
		effect := r.Effect
		if m == perhaps {
			effect = Ask
			j.note(Ask, fmt.Sprintf("a path is only known when the command runs, so rule %s may apply", r.Name))
		} else if r.guards() && p.dynamic && len(r.commands) > 0 && m == yes && !r.spells(p) {
			j.note(effect, fmt.Sprintf("the command has a variable or a glob, so rule %s may apply", r.Name))
		}
		if effect == Ask {
			sure := m == yes && (len(r.commands) == 0 || (p.Literal && r.spells(p)))
			p.sure = p.sure || sure
			p.unsure = p.unsure || (!sure && len(r.Approvers) > 0)
		}
		p.matched = append(p.matched, finding{r, effect})
	}
}

// holds evaluates a rule's condition. One that fails holds for the rules that guard, and no others.
func (j *judgement) holds(r *rule) bool {
	holds, failure := r.when.evaluate(&j.facts)
	if failure == "" {
		return holds
	}
	explains, counts := Deny, "not matched"
	if r.guards() {
		explains, counts = r.Effect, "matched"
	}
	j.note(explains, fmt.Sprintf("the condition of rule %s failed (%s), so it counts as %s", r.Name, failure, counts))
	return r.guards()
}

// settle gives Pass, and a default, the meaning that they have for this call.
func (j *judgement) settle(e Effect) Effect {
	_, isShell := toolcall.Shell(j.call.Tool, j.call.Args)
	if e == Sandbox && !isShell || e == Sandbox && j.call.Sandbox == (api.Sandbox{}) {
		e = Pass
	}
	if e == Pass && !j.call.CanPass {
		e = j.policy.effect
	}
	if e == Sandbox && (!isShell || !j.call.Sandbox.Ready || j.call.Sandbox.Leave) {
		e = Ask
	}
	if j.call.Ask {
		e = stricter(e, Ask)
	}
	return e
}

func (j *judgement) verdict() Verdict {
	fallback := j.policy.effect
	if j.call.Hook {
		fallback = j.policy.hookEffect
	}
	fallback = j.settle(fallback)

	var v Verdict
	var asking []*rule
	defaultAuthority := false
	for i := range j.parts {
		p := &j.parts[i]
		result := j.conclude(p, fallback)
		for _, f := range p.matched {
			if f.effect == Ask && !slices.Contains(asking, f.rule) {
				asking = append(asking, f.rule)
			}
		}
		undecided := len(result.Rules) == 0 || result.Effect == Pass
		v.ByDefault = v.ByDefault || len(result.Rules) == 0
		defaultAuthority = defaultAuthority || (undecided && result.Effect != Allow) || p.Unreadable != "" ||
			(p.unsure && !p.sure && fallback != Allow)
		v.Effect = stricter(v.Effect, result.Effect)
		v.Parts = append(v.Parts, result)
	}
	for _, result := range v.Parts {
		if result.Effect == v.Effect {
			v.Rules = append(v.Rules, result.Rules...)
		}
	}
	slices.Sort(v.Rules)
	v.Rules = slices.Compact(v.Rules)
	if v.Effect == Ask || v.Effect == Deny {
		v.ByDefault = len(v.Rules) == 0
	}
	for _, n := range j.notes {
		if v.Effect != Deny || n.explains == Deny || v.ByDefault {
			v.Notes = append(v.Notes, n.text)
		}
	}
	slices.Sort(v.Notes)
	if v.Effect == Ask {
		v.require(asking, defaultAuthority)
		v.withholdGrantsFromUnseenInput(j.call)
	}
	return v
}

// conclude gives a part the strictest effect among its rules, or the default.
func (j *judgement) conclude(p *part, fallback Effect) Part {
	result := Part{Text: approval.Shorten(p.Text, approval.MaxSummary), Rules: []string{}}
	for _, f := range p.matched {
		if f.effect == Pass {
			result.Effect = stricter(result.Effect, j.settle(Pass))
		} else {
			result.Effect = stricter(result.Effect, f.effect)
		}
	}
	// A deny rule that only might apply must not soften a default of deny.
	softened := !slices.ContainsFunc(p.matched, func(f finding) bool {
		return f.effect == f.rule.Effect && (p.Unreadable == "" || !f.rule.setsAuthority())
	})
	if softened {
		result.Effect = stricter(result.Effect, fallback)
	}
	if p.Unreadable != "" {
		result.Effect = stricter(result.Effect, Ask)
		j.note(Ask, p.Unreadable)
	}
	for _, f := range p.matched {
		if f.effect == result.Effect {
			result.Rules = append(result.Rules, f.rule.Name)
		}
	}
	slices.Sort(result.Rules)
	return result
}

// withholdGrantsFromUnseenInput keeps "Always" from a command whose next input could be anything.
func (v *Verdict) withholdGrantsFromUnseenInput(c Call) {
	call, _ := toolcall.Shell(c.Tool, c.Args)
	if !call.UnseenInput {
		return
	}
	for i := range v.Requirements {
		v.Requirements[i].NoAlways = true
	}
}

func (v *Verdict) require(rules []*rule, defaultAuthority bool) {
	if defaultAuthority {
		v.Requirements, v.DefaultExpiry = []approval.Requirement{{}}, true
	}
	slices.SortFunc(rules, func(a, b *rule) int { return strings.Compare(a.Name, b.Name) })
	for _, r := range rules {
		q := r.requirement()
		q.NoAlways = q.NoAlways || r.Effect == Deny // a grant never beats a deny rule
		v.Requirements = append(v.Requirements, q)
		if r.Expires == 0 {
			v.DefaultExpiry = true
		} else if v.Expires == 0 || r.Expires < v.Expires {
			v.Expires = r.Expires
		}
	}
}
