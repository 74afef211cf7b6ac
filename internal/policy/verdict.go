package policy

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/toolcall"
)

// verdict puts together what the rules made of each part.
func (j *judgement) verdict() Verdict {
	fallback := j.defaultEffect()
	var v Verdict
	defaultAuthority := false
	for i := range j.parts {
		p := &j.parts[i]
		result := j.judgePart(p, fallback)
		undecided := len(result.Rules) == 0 || result.Effect == Pass
		v.ByDefault = v.ByDefault || len(result.Rules) == 0
		defaultAuthority = defaultAuthority || (undecided && result.Effect != Allow) || p.Unreadable != "" ||
			(p.unsure && !p.sure && fallback != Allow)
		v.Effect = stricter(v.Effect, result.Effect)
		v.Parts = append(v.Parts, result)
	}
	// A command that only looks may ride along with one that a rule lets out, but not leave by itself.
	if v.Effect == Allow && j.call.Sandbox.Leave && !v.ByDefault && !j.isAllowedOutside() {
		v.Effect, defaultAuthority = Ask, true
	}
	for _, result := range v.Parts {
		if result.Effect == v.Effect {
			v.Rules = append(v.Rules, result.Rules...)
		}
	}
	v.Rules = sortedSet(v.Rules)
	if v.Effect == Ask || v.Effect == Deny {
		v.ByDefault = len(v.Rules) == 0
	}
	if v.Effect == Ask {
		j.completeAsk(&v, defaultAuthority)
	}
	for _, n := range j.notes {
		if v.Effect != Deny || n.explains == Deny || v.ByDefault {
			v.Notes = append(v.Notes, n.text)
		}
	}
	slices.Sort(v.Notes)
	return v
}

// isAllowedOutside reports whether a rule allows some part outside the sandbox.
func (j *judgement) isAllowedOutside() bool {
	letsOut := func(f ruleMatch) bool { return f.rule.Effect == Allow && !f.rule.Confine }
	return slices.ContainsFunc(j.parts, func(p part) bool { return slices.ContainsFunc(p.matched, letsOut) })
}

// judgePart gives a part the strictest effect among its rules, or the default.
func (j *judgement) judgePart(p *part, fallback Effect) Part {
	result := Part{Text: approval.Shorten(p.Text, approval.MaxSummary), Rules: []string{}}
	if j.usesOtherGitSettings(p) {
		p.matched = slices.DeleteFunc(p.matched, func(f ruleMatch) bool { return f.rule.Confine })
	}
	for _, f := range p.matched {
		effect := f.effect
		if effect == Pass || f.rule.Effect == Sandbox {
			effect = j.effectForCall(effect)
		}
		result.Effect = stricter(result.Effect, effect)
	}
	// A deny rule that only might apply must not soften a default of deny.
	isDecidedByRule := slices.ContainsFunc(p.matched, func(f ruleMatch) bool {
		return (f.effect == f.rule.Effect || f.rule.Confine) && (p.Unreadable == "" || !f.rule.setsAuthority())
	})
	if !isDecidedByRule {
		result.Effect = stricter(result.Effect, fallback)
	}
	result.Effect = stricter(result.Effect, j.mildestEffect(p))
	if result.Effect == Allow && len(p.guesses) > 0 {
		result.Effect = j.effectOfGuesses(p)
	}
	for _, f := range p.matched {
		if f.effect == result.Effect {
			result.Rules = append(result.Rules, f.rule.Name)
		}
	}
	slices.Sort(result.Rules)
	return result
}

// usesOtherGitSettings recognises Git outside the sandbox, in a folder where a confined command could
// have made a repository. Even `git status` runs what that repository's settings name.
func (j *judgement) usesOtherGitSettings(p *part) bool {
	if j.confined || !j.call.Sandbox.Ready || len(p.Words) == 0 || p.Words[0].Text != "git" {
		return false
	}
	return slices.ContainsFunc(p.RunsIn(), func(dir string) bool { return !slices.Contains(j.at.roots, dir) })
}

// mildestEffect is the mildest effect that a part may have, given how much is known of it.
func (j *judgement) mildestEffect(p *part) Effect {
	switch {
	case p.Unreadable == "" && !p.unseen:
		return Allow
	case j.confined && !p.mayHideRule: // it can do no more than a script could
		return Sandbox
	case p.Unreadable != "":
		j.note(Ask, p.Unreadable)
	default:
		j.note(Ask, "the hook could not tell which files the call would touch")
	}
	return Ask
}

// effectOfGuesses is the effect of a part that is allowed, but that rules which do not guess might describe.
func (j *judgement) effectOfGuesses(p *part) Effect {
	if j.confined {
		return Sandbox
	}
	for _, r := range p.guesses {
		p.matched = append(p.matched, ruleMatch{rule: r, effect: Ask, unsure: true})
	}
	p.guesses = nil
	return Ask
}

// completeAsk says who must approve a call, and what a standing approval of it would cover.
func (j *judgement) completeAsk(v *Verdict, defaultAuthority bool) {
	if j.isShell && j.call.Sandbox.Fault != "" && v.ByDefault {
		j.note(Ask, "the sandbox does not work: "+j.call.Sandbox.Fault)
	}
	var asking []ruleMatch
	mayHideMore := false
	for _, p := range j.parts {
		asking = append(asking, slices.DeleteFunc(slices.Clone(p.matched), func(f ruleMatch) bool { return f.effect != Ask })...)
		mayHideMore = mayHideMore || p.unseen || (p.hasUnknownWord() && slices.ContainsFunc(p.guesses, (*rule).forbidsGrants))
	}
	v.setRequirements(asking, defaultAuthority || len(asking) == 0)
	for i, q := range v.Requirements {
		v.Requirements[i] = j.policy.WithDefaultApprovers(q, j.call.Initiator)
	}
	// The next input of the same command, or the next value of its variable, could be anything.
	call, _ := toolcall.Shell(j.call.Tool, j.call.Args)
	if call.UnseenInput || mayHideMore {
		for i := range v.Requirements {
			v.Requirements[i].NoAlways = true
		}
	}
	v.Kinds = j.kinds(v.Parts)
	if !j.isShell {
		v.Files, v.SingledOut = j.touchedFiles()
	}
}

func (v *Verdict) setRequirements(asking []ruleMatch, defaultAuthority bool) {
	if defaultAuthority {
		v.Requirements, v.DefaultExpiry = []approval.Requirement{{}}, true
	}
	slices.SortStableFunc(asking, func(a, b ruleMatch) int { return strings.Compare(a.rule.Name, b.rule.Name) })
	for i, f := range asking {
		r := f.rule
		if i > 0 && asking[i-1].rule == r {
			last := &v.Requirements[len(v.Requirements)-1]
			last.Unsure = last.Unsure && f.unsure
			continue
		}
		q := r.requirement()
		q.Unsure = f.unsure
		q.NoAlways = q.NoAlways || r.Effect == Deny // a grant never beats a deny rule
		v.Requirements = append(v.Requirements, q)
		if r.Expires == 0 {
			v.DefaultExpiry = true
		} else if v.Expires == 0 || r.Expires < v.Expires {
			v.Expires = r.Expires
		}
	}
}

// touchedFiles lists all that a file tool touches, and reports whether an ask rule matched one by its path.
func (j *judgement) touchedFiles() (paths []string, singledOut bool) {
	for _, p := range j.parts {
		for _, f := range p.files {
			paths = append(paths, DiskPath(f.File))
		}
		singledOut = singledOut || slices.ContainsFunc(p.matched, func(f ruleMatch) bool { return f.effect == Ask && len(f.rule.paths) > 0 })
	}
	return sortedSet(paths), singledOut
}

// sortedSet returns the names in order, each once.
func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
