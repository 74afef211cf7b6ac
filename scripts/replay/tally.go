package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assent/assent/api"
)

// result is what became of one call.
type result struct {
	request    api.Request
	carded     bool
	forSession string // what its card offered
}

// cause says why a call cost a tap. It is empty if it cost none.
func (r result) cause(c call, home string) string {
	switch {
	case r.carded && len(r.request.Rules) > 0:
		return "rule " + strings.Join(r.request.Rules, ", ")
	case r.carded:
		return "no rule"
	case r.request.Reason == api.ReasonSandbox && needsMore(c, home) != "":
		return "would leave the sandbox: " + needsMore(c, home)
	}
	return ""
}

type tally struct {
	calls, taps, confined, refused int
	risky, riskyUnasked            int
	causes                         map[string]int
}

func (t *tally) add(c call, r result, cause string) {
	t.calls++
	ran := r.request.Status == api.StatusApproved
	if cause != "" {
		t.taps++
		t.causes[cause]++
	}
	if r.request.Reason == api.ReasonSandbox {
		t.confined++
	}
	if !ran {
		t.refused++
	}
	if c.Risk == "high" {
		t.risky++
	}
	if c.Risk == "high" && ran && !r.carded {
		t.riskyUnasked++
	}
}

func (t *tally) String() string {
	var text strings.Builder
	row := func(count int, what string) {
		fmt.Fprintf(&text, "%7.2f %6d  %s\n", 100*float64(count)/float64(max(t.calls, 1)), count, what)
	}
	text.WriteString("PER 100   TAPS  CAUSE\n")
	mostFirst := func(a, b string) int { return cmp.Or(t.causes[b]-t.causes[a], strings.Compare(a, b)) }
	for _, cause := range slices.SortedFunc(maps.Keys(t.causes), mostFirst) {
		row(t.causes[cause], cause)
	}
	row(t.taps, "in all")
	fmt.Fprintf(&text, "\n%d calls: %d confined, %d refused. Of %d labelled high risk, %d ran with no card.\n",
		t.calls, t.confined, t.refused, t.risky, t.riskyUnasked)
	return text.String()
}
