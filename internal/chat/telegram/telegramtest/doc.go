// Package telegramtest is a strict emulator of the Telegram Bot API: an HTTP server on loopback for
// the bot, and Go methods for the people who talk to it.
//
//	tg, err := telegramtest.Start(telegramtest.Options{})
//	defer tg.Close()
//	// Point the bot at tg.URL() with tg.Token().
//	ana := tg.NewUser(111, "Ana", "ana")
//	chat := tg.Private(ana)
//	chat.Say(ana, "/pending")
//	card, err := chat.WaitMessage(ctx, telegramtest.HasButton("Approve"))
//	tap, err := tg.Tap(ana, card, "Approve")
//	toast, err := tap.Wait(ctx)
//
// People act through [Chat] and [Server.Tap]. Tests observe through snapshots ([Chat.Messages],
// [Server.Calls]) and the Wait methods, which wake on events and describe the current state when
// their context ends. [Server.Inject] makes calls fail or stall. [Render] applies Telegram's text
// rules with no server. All methods are safe for concurrent use. Those that set a scene panic when
// asked for an impossible one, such as a reply to a message that never existed.
//
// # What surprises people
//
//   - Privacy mode is on. In a group the bot hears "/cmd@"+[BotUsername] and replies to itself, but a
//     bare "/cmd" only if it was the last bot to post there. See [Chat.SetAdmin].
//   - Rate limits are on, and follow the clock: under a fake clock that stands still, the sixth
//     message or edit in a chat gets 429. See [Options].
//   - A tap can be answered once, within 15 seconds, and leaves the queue after 150.
//
// # Where it differs from Telegram
//
// It refuses parse_mode, and documents that are not uploads. It delivers to a webhook only through
// [Options].WebhookTo, one update at a time, and lets later ones pass one that waits for a retry.
// Where Telegram's rule is unpublished it takes the stricter reading: sends and edits
// share one budget, a chat that refuses sends refuses edits too, and any dotted name that ends in
// two or more letters is a link.
package telegramtest
