package main

// slackTest is a test of internal/chat/slack, which must fail.
func slackTest(name string) []check {
	return []check{{pkg: "./internal/chat/slack", test: "^" + name + "$", says: "--- FAIL: " + name, label: name}}
}

func chatMutations() []mutation {
	return []mutation{
		{
			name: "a bot's post on Slack is obeyed", file: "internal/chat/slack/message.go",
			guard: `case e.BotID != "" || e.Subtype != "":`, broken: `case e.Subtype != "":`,
			caughtBy: slackTest("TestAWorkflowOrABotCommandsNothing"),
		},
		{
			name: "a presser's team on Slack is ignored", file: "internal/chat/slack/press.go",
			guard: "userOf(in.User.TeamID, ", broken: `userOf("T0HOME", `,
			caughtBy: []check{{
				pkg: "./cmd/assent", test: "^TestScripts$/^slack_outsider$",
				says: "no match for `Not authorized`", label: "an outsider passes for a member with the same id",
			}},
		},
		{
			name: "Approve is offered before Slack shows the file", file: "internal/chat/slack/files.go",
			guard: `case ts != "":`, broken: `case ts != "" || look == shareLooks:`,
			caughtBy: slackTest("TestAFileThatSlackIsSlowToShowIsUploadedOnce"),
		},
		{
			name: "a card approves what it did not show whole", file: "internal/gate/press.go",
			guard: "return card.Whole && ", broken: "return ",
			caughtBy: []check{gateTest("TestATapIsCheckedInOrder")},
		},
	}
}
