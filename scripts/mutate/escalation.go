package main

func escalationMutations() []mutation {
	return []mutation{
		{
			name: "an escalation admits whoever is listed", file: "internal/approval/escalation.go",
			guard: "!p.Guest && !q.bars(p, r) &&", broken: "!p.Guest &&",
			caughtBy: []check{gateTest("TestAnEscalationKeepsTheQuorumAndEveryBar")},
		},
		{
			name: "an escalation makes an earlier vote count", file: "internal/approval/authority.go",
			guard: " && !r.votedTooEarly(q, p)", broken: "",
			caughtBy: []check{gateTest("TestAVoteForOneRuleDoesNotComeToCountForAnother")},
		},
		{
			name: "an escalation lets its people give grants", file: "internal/approval/grant.go",
			guard: "&& !onlyByEscalation", broken: "&& (!onlyByEscalation || true)",
			caughtBy: []check{gateTest("TestAnEscalationGivesNoGrantAndWakesNone")},
		},
	}
}
