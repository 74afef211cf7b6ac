package card

import (
	"strings"

	"github.com/assent/assent/api"
)

// ruling is which rules a request met.
type ruling struct {
	sure, unsure []string
	none         string // the gate's words, if there are none to name
}

func rulingOf(r api.Request) ruling {
	rules := ruling{sure: r.Rules, unsure: r.UnsureRules}
	halted := r.Status == api.StatusDenied && (r.Reason == api.ReasonPaused || r.Reason == api.ReasonSessionStopped)
	switch {
	case len(r.Rules)+len(r.UnsureRules) > 0:
	case r.Kind == api.KindQuestion: // on which the rules have no say
	case halted: // which beats every rule, so one that matched is not on record
	case len(r.Notes) > 0: // the gate has a reason of its own, and an allow rule may have matched
		rules.none = "no rule asks for this"
	default:
		rules.none = "no rule matched"
	}
	return rules
}

// Rules says which rules apply to a request, which only may, or that none matched, as a safe line.
func Rules(r api.Request) string {
	line := &factLine{Text: &Text{}}
	rulingOf(r).write(line, uncut)
	return line.String()
}

// write gives each list of names so much room.
func (r ruling) write(line *factLine, room int) {
	if len(r.sure) > 0 {
		line.fact(plural(len(r.sure), "rule")+" ").codeWithin(strings.Join(r.sure, ", "), room)
	}
	if len(r.unsure) > 0 {
		line.fact(plural(len(r.unsure), "rule")+" ").codeWithin(strings.Join(r.unsure, ", "), room).Plain(" may apply")
	}
	if r.none != "" {
		line.fact(r.none)
	}
}
