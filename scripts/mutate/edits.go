package main

func editAndQuestionMutations() []mutation {
	unapproved, oneAnswer := chaos("no run of arguments that nobody approved"), chaos("a question has one answer")
	return []mutation{
		{
			name: "an approval holds for an edit that it was not shown", file: "internal/gate/edit_args.go",
			guard: "if len(change.Edit) == 0 && shownAsItStands {", broken: "if len(change.Edit) == 0 {",
			caughtBy: []check{linearizability(), unapproved},
		},
		{
			name: "votes outlive an edit", file: "internal/gate/edit.go",
			guard: "r.DropVotes(dir)", broken: "",
			caughtBy: []check{linearizability(), unapproved},
		},
		{
			name: "an edit escapes a deny rule", file: "internal/gate/edit.go",
			guard: "return nil, errEditDenied(before, verdict)", broken: "verdict.Requirements = before.Requirements",
			caughtBy: []check{linearizability(), chaos("only the entitled decide")},
		},
		{
			name: "an edit escapes a stricter rule", file: "internal/gate/edit.go",
			guard: "r.Requirements, r.Notes = verdict.Requirements, verdict.Notes", broken: "",
			caughtBy: []check{linearizability()},
		},
		{
			name: "a caller is not told of an edit", file: "internal/approval/wire.go",
			guard: "wire.Edit, wire.OriginalArgs = []byte(r.Edit.Fields), ", broken: "wire.OriginalArgs = ",
			caughtBy: []check{unapproved},
		},
		{
			name: "an answered question takes another answer", file: "internal/gate/attempt.go",
			guard: "case !r.Pending():", broken: "case !r.Pending() && r.Status != api.StatusAnswered:",
			caughtBy: []check{linearizability(), oneAnswer},
		},
		{
			name: "a press answers a question with another choice", file: "internal/gate/question.go",
			guard: "r.Question.Choices[choice]", broken: "r.Question.Choices[(choice+1)%len(r.Question.Choices)]",
			caughtBy: []check{oneAnswer},
		},
		{
			name: "a question can be approved", file: "internal/gate/decide.go",
			guard: "if r.IsQuestion() {", broken: "if false {",
			caughtBy: []check{linearizability(), oneAnswer},
		},
	}
}
