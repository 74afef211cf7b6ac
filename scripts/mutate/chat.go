package main

// slackTest is a test of internal/chat/slack, which must fail.
func slackTest(name string) []check {
	return []check{{pkg: "./internal/chat/slack", test: "^" + name + "$", says: "--- FAIL: " + name, label: name}}
}

// script is one of cmd/assent's, which must miss some words that it expects.
func script(name, words string) []check {
	return []check{{pkg: "./cmd/assent", test: "^TestScripts$/^" + name + "$", says: "no match for `" + words + "`", label: name + ".txtar"}}
}

func chatMutations() []mutation {
	return []mutation{
		{
			name: "a bot's post on Slack is obeyed", file: "internal/chat/slack/message.go",
			guard: `case e.BotID != "" || `, broken: "case ",
			caughtBy: slackTest("TestAWorkflowOrABotCommandsNothing"),
		},
		{
			name: "a presser's team on Slack is ignored", file: "internal/chat/slack/press.go",
			guard: "userOf(in.User.TeamID, ", broken: `userOf("T0HOME", `,
			caughtBy: script("slack_outsider", "Not authorized"),
		},
		{
			name: "Approve is offered before Slack shows the file", file: "internal/chat/slack/files.go",
			guard: `case ts != "":`, broken: `case ts != "" || look == shareLooks:`,
			caughtBy: script("slack_long_call", "Approve appears once"),
		},
		{
			name: "a card approves what it did not show whole", file: "internal/gate/press.go",
			guard: "return card.Whole && ", broken: "return ",
			caughtBy: []check{gateTest("TestATapIsCheckedInOrder")},
		},
	}
}
