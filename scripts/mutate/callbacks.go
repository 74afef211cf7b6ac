package main

// callbackTest is a test of internal/callback, which must fail. Only some have a form for each database.
func callbackTest(name string) check {
	return check{pkg: "./internal/callback", test: "^" + name + "$/^sqlite$", says: "--- FAIL: " + name, label: name}
}

func callbackMutations() []mutation {
	return []mutation{
		{
			name: "a private request is called back", file: "internal/approval/callback.go",
			guard: `if !calledBack || r.PrivateTo != "" {`, broken: "if !calledBack {",
			caughtBy: []check{callbackTest("TestAPrivateRequestIsNeverCalledBack")},
		},
		{
			name: "a callback goes to a receiver that no longer covers it", file: "internal/callback/progress.go",
			guard: "if !to.Covers(c.Agent, c.Project) {", broken: "if false {",
			caughtBy: []check{callbackTest("TestWhatIsOwedFollowsTheSectionsName")},
		},
		{
			name: "a callback may go to an action's address, with its secret", file: "internal/callback/receiver.go",
			guard: "if bytes.Equal(key, actionKey) {", broken: "if bytes.Equal(key, actionKey) && false {",
			caughtBy: []check{callbackTest("TestASecretThatIsUnfitOrAnActionsIsRefused")},
		},
		{
			name: "a dead node keeps its callbacks", file: "internal/store/nodes.go",
			guard: "SET sender = '' WHERE", broken: "SET sender = sender WHERE",
			caughtBy: []check{callbackTest("TestAHangingReceiverHoldsUpNobody")},
		},
	}
}
