package main

func detachedMutations() []mutation {
	return []mutation{
		{
			name: "every request is detached", file: "internal/approval/request.go",
			guard: "return r.Unstarted() && !r.Detached", broken: "return false",
			caughtBy: []check{gateTest("TestOnlyADetachedRequestOutlivesItsCaller")},
		},
		{
			name: "the key that made a detached request can claim it", file: "internal/gate/claim.go",
			guard: `case r.Detached && c.key != "" && c.key == r.IdempotencyKey:`, broken: "case false:",
			caughtBy: []check{gateTest("TestTheKeyOfADetachedRequestFindsItAndCannotClaimIt")},
		},
	}
}
