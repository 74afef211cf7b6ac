package main

import (
	"slices"
	"strings"
)

// mutation replaces the one place in a file that reads as guard.
type mutation struct {
	name, file, guard, broken string
	caughtBy                  []check
}

// check is a test that must fail under a mutation, and what it must then print.
type check struct {
	pkg   string
	test  string // as -run selects it
	says  string
	label string // for the report
}

// proof is a test of test/chaos, which must report an invariant as broken.
func proof(test, invariant string) check {
	return check{pkg: "./test/chaos", test: test, says: "broken: " + invariant + ":", label: invariant}
}

func chaos(invariant string) check { return proof("^TestChaos$/^sqlite$", invariant) }

func linearizability() check { return proof("AreLinearizable$/^sqlite$", "linearizability") }

// gateTest is a test of internal/gate, which must fail on SQLite.
func gateTest(name string) check {
	return check{pkg: "./internal/gate", test: "^" + name + "$/^sqlite$", says: "--- FAIL: " + name + "/sqlite", label: name}
}

func mutations() []mutation {
	staleApproval := chaos("no start on an approval that has ceased to hold")
	return slices.Concat(detachedMutations(), callbackMutations(), sandboxMutations(), chatMutations(), editAndQuestionMutations(), auditMutations(), escalationMutations(), projectMutations(), []mutation{
		{
			name: "a running request can be claimed again", file: "internal/gate/claim.go",
			guard: "case repeated && r.Outcome == api.OutcomeRunning:", broken: "case sameArgs && r.Outcome == api.OutcomeRunning:",
			caughtBy: []check{chaos("no run twice"), linearizability()},
		},
		{
			name: "any enrolled presser may decide", file: "internal/gate/attempt.go",
			guard: "case !r.MayDecide(a.person):", broken: "case false:",
			caughtBy: []check{chaos("only the entitled decide")},
		},
		{
			name: "any presser passes for the owner of a private chat", file: "internal/gate/attempt.go",
			guard:    "\tvar a *acting\n",
			broken:   "\tvar a *acting\nif p := attempt.Press; p != nil && p.Chat.ID[0] != '-' && p.Chat.ID[0] != 'C' { attempt.Who.Account.ID = p.Chat.ID }\n",
			caughtBy: []check{chaos("no run without a valid approval")},
		},
		{
			name: "a start ignores the pause", file: "internal/gate/start.go",
			guard: `if haltedFor != "" {`, broken: "if haltedFor == api.ReasonSessionStopped {",
			caughtBy: []check{staleApproval},
		},
		{
			name: "a start ignores a stopped session", file: "internal/gate/start.go",
			guard: `if haltedFor != "" {`, broken: "if haltedFor == api.ReasonPaused {",
			caughtBy: []check{gateTest("TestARepeatedClaimDoesNotStartDuringAPauseOrAStop")},
		},
		{
			name: "a start does not count the votes again", file: "internal/gate/start.go",
			guard: "case !r.Carried(dir):", broken: "case len(r.Votes) < r.Requirements[0].Needs():",
			caughtBy: []check{staleApproval},
		},
		{
			name: "a start does not look for its grant", file: "internal/gate/start.go",
			guard: "return checkGrants(tx, r)", broken: `return "", nil`,
			caughtBy: []check{staleApproval},
		},
		{
			name: "a start ignores a new deny rule", file: "internal/gate/start.go",
			guard: "policy.Deny:\n\t\treturn api.ReasonRule, nil\n\tcase", broken: "policy.Deny:\n\t\treturn \"\", nil\n\tcase",
			caughtBy: []check{staleApproval},
		},
		{
			name: "a start ignores a stricter rule", file: "internal/gate/start.go",
			guard: "askedAnew.Requirements = verdict.Requirements", broken: "",
			caughtBy: []check{staleApproval},
		},
		{
			name: "a repeated claim skips the check", file: "internal/gate/claim.go",
			guard: "return g.takeAgain(tx, r, c)", broken: "return nil",
			caughtBy: []check{staleApproval},
		},
		{
			name: "a grant covers any initiator", file: "internal/approval/grant.go",
			guard: "&& sameInitiator", broken: "&& (sameInitiator || true)",
			caughtBy: []check{gateTest("TestAGrantNeverCoversAnotherInitiator")},
		},
		{
			name: "a grant covers what its giver could not approve", file: "internal/approval/grant.go",
			guard: "!r.MayGrant(giver)", broken: `giver.Name == ""`,
			caughtBy: []check{gateTest("TestAGrantCoversOnlyWhatItsGiverCouldApproveAlone")},
		},
	})
}

// named returns the mutations whose names hold the text.
func named(text string) []mutation {
	var found []mutation
	for _, m := range mutations() {
		if strings.Contains(m.name, text) {
			found = append(found, m)
		}
	}
	return found
}
