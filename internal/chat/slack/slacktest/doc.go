// Package slacktest is a strict emulator of Slack: the Web API and Socket Mode on loopback for the
// app, and Go methods for the people who use it.
//
//	s := slacktest.New(t)
//	s.AddUser("UANA", "ana")
//	s.AddChannel("COPS")
//	// Point the app at s.URL(), with BotToken and AppToken.
//	s.Await(t, "a socket", func() bool { return s.Sockets() == 1 })
//	card := s.AwaitMessage(t, "COPS", slacktest.HasButton("Approve"))
//	s.Press("UANA", card, "Approve").AwaitAck(t)
//
// All methods are safe for concurrent use. They return snapshots, whose slices and maps are shared
// and must not be changed. An impossible scene, such as a press by an unknown user, fails the test.
// So does a malformed call, unless the test takes it with [Server.TakeViolations].
//
// # What surprises people
//
//   - Time stands still unless [Options] names a clock: nothing expires and no event is retried.
//   - A press or command with no socket open is lost. Wait for [Server.Sockets] first.
//   - The bot's own posts and edits in a DM come back to it as message events.
//   - After a press, a post to the response_url replaces the card unless replace_original is false.
//   - conversations.info on a DM needs im:read, which is not among the default scopes.
//
// # Where it differs from Slack
//
// It knows only the methods, blocks and elements that an approval card needs, and treats the others,
// and attachments, as malformed. A file is shared at once unless [Server.HoldShares] is in force.
// Where Slack's rule is unpublished it takes the stricter reading: lengths are in UTF-16 units, any
// dotted name in mrkdwn is a link, even inside backticks, and a link that an edit adds is previewed.
package slacktest
