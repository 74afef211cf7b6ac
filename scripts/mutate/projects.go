package main

// walk is the test that takes a limited person through every surface.
func walk(says string) []check {
	const name = "TestALimitedPersonMeetsNothingOfAnotherProject"
	return []check{{pkg: "./test/projects", test: "^" + name + "$/^approver$", says: says, label: name}}
}

func projectMutations() []mutation {
	return []mutation{
		{
			name: "a person's projects do not limit the requests that they read", file: "internal/approval/authority.go",
			guard: "if !p.Covers(r.Project) {", broken: "if false {",
			caughtBy: walk("exists"),
		},
		{
			name: "a person's projects do not limit the audit", file: "internal/query/events.go",
			guard: "filter.Projects = who.Projects", broken: "_ = who",
			caughtBy: walk("shows the marker"),
		},
		{
			name: "a person's projects do not limit their commands in a group", file: "internal/approval/directory.go",
			guard: "chat.Projects = Shared(chat.Projects, person.Projects)", broken: "_ = person",
			caughtBy: walk("shows the marker"),
		},
		{
			name: "an auditor may decide, whatever their projects", file: "internal/approval/person.go",
			guard: "return p.Role == api.RoleAuditor", broken: "return false",
			caughtBy: []check{gateTest("TestPeopleDecideOnlyInTheirProjectsAndAuditorsNowhere")},
		},
	}
}
