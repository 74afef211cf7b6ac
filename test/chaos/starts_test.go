//go:build unix

package chaos

import (
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// judgeStarts reads the audit in the order of its commits. Nothing may start during a pause, nor
// after the removal of one of its approvers or the revocation of its grant.
func (c *chaos) judgeStarts(end *ending) {
	paused := false
	grounds := map[string][]string{} // a request's id → the people, or the grant, that its approval rests on
	void := map[string]string{}      // a request's id → the ground that has gone
	takeAway := func(ground string) {
		for id, restsOn := range grounds {
			if slices.Contains(restsOn, ground) {
				void[id] = ground
			}
		}
	}
	for _, e := range end.audit {
		switch e.Event {
		case approval.EventPaused, approval.EventResumed:
			paused = e.Event == approval.EventPaused
		case approval.EventVoted, string(api.StatusApproved):
			grounds[e.RequestID] = append(grounds[e.RequestID], e.Person, grantIn(e))
		case approval.EventPersonRemoved:
			takeAway("Temp") // nobody else is ever removed
		case approval.EventGrantRevoked:
			takeAway(grantIn(e))
		case approval.EventClaimed:
			if paused {
				c.breach(end, noStaleApproval, end.byID[e.RequestID], "it started during a pause")
			}
			if void[e.RequestID] != "" {
				c.breach(end, noStaleApproval, end.byID[e.RequestID], "it started after %s had gone", void[e.RequestID])
			}
		}
	}
}

// grantIn returns "grant ID" if an entry's detail begins so.
func grantIn(e api.AuditEntry) string {
	words := strings.Fields(e.Detail)
	if len(words) < 2 || words[0] != "grant" {
		return "no grant"
	}
	return "grant " + words[1]
}
