package policy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Outline identifies a set of rules, without saying what they hold. Comments, layout and the order
// of the rules make no difference to it.
type Outline struct {
	// Rules has a digest of each rule, by its name.
	Rules      map[string]string `json:"rules"`
	Effect     Effect            `json:"effect"`
	HookEffect Effect            `json:"hook_effect"`
	Approvers  []string          `json:"approvers,omitempty"`
}

// Outline returns the outline of the policy's own rules and defaults.
func (p *Policy) Outline() Outline {
	outline := Outline{Rules: map[string]string{}, Effect: p.effect, HookEffect: p.hookEffect, Approvers: sortedSet(p.approvers)}
	for _, r := range p.rules {
		outline.Rules[r.Name] = fmt.Sprintf("%s-%x", r.Effect, hashOf(r.Rule))
	}
	return outline
}

// Digest is a short text that differs for outlines that differ.
func (o Outline) Digest() string {
	text := fmt.Appendf(nil, "%q %q %q", o.Rules, o.Effect, o.HookEffect) // a map prints in the order of its keys
	for _, approver := range o.Approvers {
		text = fmt.Appendf(text, " %q", approver)
	}
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%x", sum[:8])
}

// Changes names what differs from an earlier outline, such as "added push; removed keep". It is
// empty if nothing does.
func (o Outline) Changes(earlier Outline) string {
	var added, changed, removed []string
	for _, name := range slices.Sorted(maps.Keys(o.Rules)) {
		digest, existed := earlier.Rules[name]
		if !existed {
			added = append(added, name)
		} else if digest != o.Rules[name] {
			changed = append(changed, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(earlier.Rules)) {
		if _, kept := o.Rules[name]; !kept {
			removed = append(removed, name)
		}
	}

	var changes []string
	list := func(verb string, names []string) {
		if len(names) > 0 {
			changes = append(changes, verb+" "+strings.Join(names, ", "))
		}
	}
	list("added", added)
	list("changed", changed)
	list("removed", removed)
	if o.Effect != earlier.Effect {
		changes = append(changes, fmt.Sprintf("defaults.effect is now %s", o.Effect))
	}
	if o.HookEffect != earlier.HookEffect {
		changes = append(changes, fmt.Sprintf("defaults.hook_effect is now %s", o.HookEffect))
	}
	if !slices.Equal(o.Approvers, earlier.Approvers) {
		changes = append(changes, "defaults.approvers is now "+cmp.Or(strings.Join(o.Approvers, ", "), "unset"))
	}
	return strings.Join(changes, "; ")
}
