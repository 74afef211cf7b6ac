package policy

import (
	"fmt"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy/secretfile"
	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// Judge gives a call the strictest result among its parts. The order of the rules does not matter.
//
// A call is confined whole or not at all. So one that could be is first judged as it would run in
// the sandbox, and if that does not decide it, again as it would run outside.
func (p *Policy) Judge(c Call) Verdict {
	at := placeOf(c, p.userHome)
	parts := partsOf(c, at)
	_, isShell := toolcall.Shell(c.Tool, c.Args)
	outside := judgement{policy: p, call: c, at: at, isShell: isShell, parts: parts}
	if !isShell || !c.Sandbox.Ready || c.Sandbox.Leave {
		return outside.run()
	}
	inside := judgement{policy: p, call: c, at: at, isShell: true, confined: true, parts: withoutHiddenSecrets(parts)}
	confined := inside.run()
	if confined.Effect == Sandbox && !inside.isAllowedOutside() {
		return confined
	}
	free := outside.run()
	if confined.Effect == Sandbox && free.Effect != Allow {
		return confined
	}
	return free
}

// withoutHiddenSecrets copies the parts, less the secrets that a search would not find in the sandbox.
func withoutHiddenSecrets(parts []part) []part {
	parts = slices.Clone(parts)
	for i, p := range parts {
		parts[i].files = slices.DeleteFunc(slices.Clone(p.files), func(f file) bool { return f.found && !f.Search.InHistory })
	}
	return parts
}

type judgement struct {
	policy    *Policy
	call      Call
	at        place
	isShell   bool
	confined  bool
	parts     []part
	variables map[string]any // of conditions, once one is evaluated
	notes     []note
}

// note is a reason, worth giving if the verdict is no stricter than the effect that it explains.
type note struct {
	explains Effect
	text     string
}

func (j *judgement) note(explains Effect, text string) {
	n := note{explains, text}
	if !slices.Contains(j.notes, n) {
		j.notes = append(j.notes, n)
	}
}

func (j *judgement) run() Verdict {
	j.applyBuiltins()
	tool, agent, project := spellingOf(j.call.Tool), spellingOf(j.call.Agent), spellingOf(j.call.Project)
	for _, r := range j.policy.rules {
		if r.matchesName(r.tools, tool) && r.matchesName(r.agents, agent) && r.matchesName(r.projects, project) {
			j.apply(r)
		}
	}
	return j.verdict()
}

func (j *judgement) applyBuiltins() {
	hookFiles := treeGlobs(j.call.Protected)
	for i := range j.parts {
		p := &j.parts[i]
		for _, f := range j.policy.builtins.brokenBy(p, j.at, hookFiles) {
			if f.unsure && j.confined { // the sandbox keeps that file from it
				continue
			}
			p.matched = append(p.matched, f)
			j.note(f.effect, f.rule.note)
		}
	}
}

// apply records the rule on every part that it matches.
func (j *judgement) apply(r *rule) {
	holds := r.when == nil
	for i := range j.parts {
		p := &j.parts[i]
		m := j.matchRule(r, p)
		// What cannot be read must not be a way round a quorum.
		hidden := m == no && p.Unreadable != "" && r.setsAuthority()
		p.mayHideRule = p.mayHideRule || (p.Unreadable != "" && r.restricts() && r.guesses())
		if m == no && !hidden {
			continue
		}
		holds = holds || j.conditionHolds(r) // it is evaluated once, and only if the rest matches
		if !holds {
			return
		}
		if m != yes && !r.guesses() && !j.mustGuess(r, p, m) {
			p.guesses = append(p.guesses, r)
			continue
		}
		j.recordMatch(r, p, m)
	}
}

func (j *judgement) matchRule(r *rule, p *part) certainty {
	switch {
	case r.restricts():
		return r.catches(p, j.at)
	case r.covers(p, j.at):
		return yes
	}
	return no
}

// mustGuess reports whether a rule that does not guess applies all the same. That keeps a variable, as in
// `git $X`, from carrying a push past the rule outside the sandbox.
func (j *judgement) mustGuess(r *rule, p *part, m certainty) bool {
	return !j.confined && m == possibly && p.Does != shell.Look && r.forbidsGrants() && r.catchesCommand(p) == possibly
}

func (j *judgement) recordMatch(r *rule, p *part, m certainty) {
	effect := r.Effect
	switch {
	case m == perhaps:
		effect = Ask
		j.note(Ask, fmt.Sprintf("a path is only known when the command runs, so rule %s may apply", r.Name))
	case m == possibly && p.dynamic:
		j.note(effect, fmt.Sprintf("the command has a variable or a glob, so rule %s may apply", r.Name))
	case r.Confine && j.confined:
		effect = Sandbox
	}
	if effect == Ask {
		sure := m >= possibly && (len(r.commands) == 0 || (p.Literal && r.matchesCommandExactly(p)))
		p.sure = p.sure || sure
		p.unsure = p.unsure || (!sure && len(r.Approvers) > 0)
	}
	p.matched = append(p.matched, ruleMatch{rule: r, effect: effect, unsure: m != yes})
}

// conditionHolds evaluates a rule's condition. One that fails holds for the rules that restrict, and no others.
func (j *judgement) conditionHolds(r *rule) bool {
	if j.variables == nil {
		j.variables = variablesOf(j.call)
	}
	holds, failure := r.when.evaluate(j.variables)
	if failure == "" {
		return holds
	}
	explains, counts := Deny, "not matched"
	if r.restricts() {
		explains, counts = r.Effect, "matched"
	}
	j.note(explains, fmt.Sprintf("the condition of rule %s failed (%s), so it counts as %s", r.Name, failure, counts))
	return r.restricts()
}

// defaultEffect is the effect of a part that no rule matches.
func (j *judgement) defaultEffect() Effect {
	if !j.call.Hook {
		return j.effectForCall(j.policy.effect)
	}
	// Where no sandbox was ever meant to be, the agent's own permissions are all that there is.
	unconfinable := !j.isShell || j.call.Sandbox == (api.Sandbox{})
	if j.policy.hookEffect == Sandbox && unconfinable && j.call.CanPass {
		return j.effectForCall(Pass)
	}
	if j.policy.hookEffect == Sandbox && j.readsOnlyWhatTheSandboxShows() {
		return j.effectForCall(Allow)
	}
	if j.policy.hookEffect == Sandbox && !j.confined {
		return stricter(j.effectForCall(Sandbox), j.effectForCall(j.policy.effect))
	}
	return j.effectForCall(j.policy.hookEffect)
}

// readsOnlyWhatTheSandboxShows recognises an agent's own tool for reading files, where a confined
// command could read the same ones unasked.
func (j *judgement) readsOnlyWhatTheSandboxShows() bool {
	if !j.call.Sandbox.Ready || !toolcall.ReadsFiles(j.call.Tool) || j.policy.effect == Deny {
		return false
	}
	withheld := append([]string{"/proc", "/sys", "/dev", "/run", "/var/run"}, j.at.temps...)
	for _, p := range j.parts {
		for _, f := range p.files {
			isWithheld := inAny(withheld, f.Path) && !inAny(j.at.homes, f.Path)
			if shell.HasWildcard(f.Path) || isWithheld || secretfile.Is(f.Path) {
				return false
			}
		}
	}
	return true
}

// effectForCall gives Pass, Sandbox and a default the meaning that they have for this call.
func (j *judgement) effectForCall(e Effect) Effect {
	if e == Pass && !j.call.CanPass {
		e = j.policy.effect
	}
	if j.call.Ask || (e == Sandbox && !j.confined) {
		e = stricter(e, Ask)
	}
	return e
}
