package gate

import (
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
)

// JudgeNow says what the rules in force would make of a past request. It reads the masked
// arguments, so the answer is good for advice, and never for a decision.
func (g *Gate) JudgeNow(r *approval.Request) policy.Verdict {
	return judgeAgain(g.policy.Load(), r, r.Args)
}
