package main

func auditMutations() []mutation {
	auditTest := func(name string) []check {
		return []check{{pkg: "./internal/audit", test: "^" + name + "$/^sqlite$", says: "--- FAIL: " + name + "/sqlite", label: name}}
	}
	return []mutation{
		{
			name: "the chain leaves out who acted", file: "internal/audit/record.go",
			guard: `{"person", e.Person},`, broken: "",
			caughtBy: auditTest("TestAChangeToAnyStoredFieldIsFound"),
		},
		{
			name: "the gate's next entry vouches for an edited request", file: "internal/audit/verify.go",
			guard: "if !e.Found.Equal(r.recorded.Sum()) {", broken: "if false {",
			caughtBy: auditTest("TestTheGateDoesNotVouchForAnEditedRequest"),
		},
		{
			name: "a removal can pose as retention", file: "internal/audit/verify.go",
			guard: "case v.unaccounted != nil:", broken: "case false:",
			caughtBy: auditTest("TestARemovalCannotPoseAsRetention"),
		},
	}
}
