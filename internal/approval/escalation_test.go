package approval

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/assent/assent/api"
)

// drawEscalating makes some people, and a request of theirs with up to three rules.
func drawEscalating(random *rand.Rand, start time.Time) (*Request, *Directory) {
	dir := &Directory{}
	entries := []string{Anyone, "group:g0", "group:g1"}
	for i := range 6 {
		person := Person{Name: fmt.Sprint("p", i), Groups: []string{fmt.Sprint("g", random.IntN(3))}}
		person.Role = []api.Role{api.RoleApprover, api.RoleApprover, api.RoleApprover, api.RoleAuditor}[random.IntN(4)]
		person.Projects = [][]string{nil, nil, {"shop"}, {"blog"}}[random.IntN(4)]
		dir.People = append(dir.People, person)
		entries = append(entries, person.Name)
	}
	some := func() []string {
		return []string{entries[random.IntN(len(entries))], entries[random.IntN(len(entries))]}
	}
	r := &Request{
		Call:  Call{Kind: api.KindParked, Project: "shop", Initiator: []string{"", "p0", "p0"}[random.IntN(3)], ExpiresAt: start.Add(time.Hour)},
		State: State{Status: api.StatusPending},
	}
	for i := range 1 + random.IntN(3) {
		r.Requirements = append(r.Requirements, Requirement{
			Rule: fmt.Sprint("r", i), Approvers: some(), Quorum: random.IntN(4), ExcludeInitiator: random.IntN(3) == 0,
			EscalateAfter: api.Duration(time.Duration(1+random.IntN(8)) * time.Minute), EscalateTo: some(),
		})
	}
	r.PlanEscalations(start)
	return r, dir
}

// listed is the test's own reading of who a list lets decide for a rule.
func listed(list []string, q Requirement, r *Request, p Person) bool {
	named := slices.Contains(list, Anyone) || slices.Contains(list, p.Name) || slices.Contains(list, "group:"+p.Groups[0])
	excluded := q.ExcludeInitiator && (r.Initiator == "" || r.Initiator == p.Name)
	return named && !excluded && p.Role != api.RoleAuditor && !slices.Contains(p.Projects, "blog")
}

func TestEscalationAgreesWithAPlainModel(t *testing.T) {
	start := time.Date(2030, time.March, 4, 12, 0, 0, 0, time.UTC)
	carriedByEscalation := 0
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		r, dir := drawEscalating(random, start)
		escalated, counted := map[string]bool{}, map[string][]string{} // by rule
		admitted := func(q Requirement, p Person) bool {
			return listed(q.Approvers, q, r, p) || (escalated[q.Rule] && listed(q.EscalateTo, q, r, p))
		}
		unmet := func(q Requirement) bool { return len(counted[q.Rule]) < max(q.Quorum, 1) }
		for waited := time.Duration(0); waited < 12*time.Minute && !r.Carried(dir); waited += time.Minute {
			due := 0
			for _, q := range r.Requirements {
				if !escalated[q.Rule] && unmet(q) && waited >= time.Duration(q.EscalateAfter) {
					escalated[q.Rule] = true
					due++
				}
			}
			entries, _ := r.Escalate(start.Add(waited), dir)
			if len(entries) != due || !r.Pending() || r.Carried(dir) {
				t.Fatalf("seed %d, after %s: %d rules escalated, want %d; carried: %t", seed, waited, len(entries), due, r.Carried(dir))
			}

			p := dir.People[random.IntN(len(dir.People))]
			may := slices.ContainsFunc(r.Requirements, func(q Requirement) bool { return admitted(q, p) })
			mayGrant := !slices.ContainsFunc(r.Requirements, func(q Requirement) bool { return q.Quorum > 1 || !listed(q.Approvers, q, r, p) })
			if r.MayDecide(p) != may || r.MayGrant(p) != mayGrant {
				t.Fatalf("seed %d, after %s: %s may decide %t and grant %t, want %t and %t", seed, waited, p.Name, r.MayDecide(p), r.MayGrant(p), may, mayGrant)
			}
			if may {
				r.CastVote(p, api.Vote{Person: p.Name, At: start.Add(waited)})
			}
			for _, q := range r.Requirements {
				if admitted(q, p) && !slices.Contains(counted[q.Rule], p.Name) {
					counted[q.Rule] = append(counted[q.Rule], p.Name)
				}
			}
			if r.Carried(dir) == slices.ContainsFunc(r.Requirements, unmet) {
				t.Fatalf("seed %d, after %s: carried is %t with the votes %v", seed, waited, r.Carried(dir), counted)
			}
		}
		if r.Carried(dir) && len(escalated) > 0 {
			carriedByEscalation++
		}
	}
	if carriedByEscalation < 100 {
		t.Errorf("only %d requests were carried after an escalation, which is too few to show much", carriedByEscalation)
	}
}
