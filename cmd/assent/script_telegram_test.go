//go:build unix

package main

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
)

// A user is ana (111), ben (222) or stranger (999). A chat is a user's private one, or "group" (-4001).
func telegramCommands() commands {
	return commands{
		// opens CHAT… lets the bot write in chats.
		"opens": func(ts *testscript.TestScript, _ bool, args []string) {
			for _, name := range args {
				chatOf(ts, name)
			}
		},
		// blocks USER blocks the bot.
		"blocks": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 1, "blocks USER")
			ts.Check(worldOf(ts).telegram.WaitConfirmed(waiting(ts), chatOf(ts, args[0]).RemoveBot(userOf(ts, args[0]))))
		},
		// promotes CHAT makes the bot an administrator, who hears everything there.
		"promotes": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 1, "promotes CHAT")
			chatOf(ts, args[0]).SetAdmin(userOf(ts, "ana"))
		},
		// stalls METHOD lets the bot's next such call take effect, and never answers it.
		"stalls": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 1, "stalls METHOD")
			worldOf(ts).telegram.Inject(telegramtest.Fault{Method: args[0], Times: 1, AfterEffect: true, Hold: true})
		},
		// says USER CHAT TEXT posts a message, and waits until the bot has handled it.
		"says": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 3, "says USER CHAT TEXT")
			said := chatOf(ts, args[1]).Say(userOf(ts, args[0]), args[2])
			ts.Check(worldOf(ts).telegram.WaitConfirmed(waiting(ts), said.Update))
		},
		// message CHAT PATTERN [NAME] waits until a message of the bot's matches, and makes it stdout.
		// Its buttons follow its text, as [label]. A name keeps it, as it is now, for taps.
		// The gate stores a card only after it shows: to kill a gate that knows of it, await msg=delivered.
		"message": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && (len(args) == 2 || len(args) == 3), "message CHAT PATTERN [NAME]")
			wanted := pattern(ts, "(?s)"+args[1])
			message, err := chatOf(ts, args[0]).WaitMessage(waiting(ts), func(m telegramtest.Message) bool {
				return m.FromBot() && wanted.MatchString(render(m))
			})
			ts.Check(err)
			if _, _ = fmt.Fprint(ts.Stdout(), render(message)); len(args) == 3 {
				worldOf(ts).messages[args[2]] = message
			}
		},
		// messages CHAT makes all of the bot's messages there stdout.
		"messages": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 1, "messages CHAT")
			out := ts.Stdout()
			for _, message := range chatOf(ts, args[0]).BotMessages() {
				_, _ = fmt.Fprint(out, render(message))
			}
		},
		// taps USER NAME LABEL presses a button of a kept message, and makes the toast stdout.
		"taps": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 3, "taps USER NAME LABEL")
			_, _ = fmt.Fprintln(ts.Stdout(), tap(ts, args))
		},
		// retaps is taps by someone who does as they are told when the toast says to tap again.
		"retaps": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) == 3, "retaps USER NAME LABEL")
			toast := tap(ts, args)
			for ctx := waiting(ts); strings.Contains(toast, "tap again") && ctx.Err() == nil; {
				toast = tap(ts, args)
			}
			_, _ = fmt.Fprintln(ts.Stdout(), toast)
		},
	}
}

func userOf(ts *testscript.TestScript, name string) telegramtest.User {
	id := map[string]int64{"ana": 111, "ben": 222, "stranger": 999}[name]
	if id == 0 {
		ts.Fatalf("there is no user %s", name)
	}
	return worldOf(ts).telegram.NewUser(id, strings.ToUpper(name[:1])+name[1:], name)
}

func chatOf(ts *testscript.TestScript, name string) *telegramtest.Chat {
	const groupID = -4001
	telegram := worldOf(ts).telegram
	if name != "group" {
		return telegram.Private(userOf(ts, name))
	}
	if group := telegram.Chat(groupID); group != nil {
		return group
	}
	return telegram.NewGroup(groupID, "Ops")
}

func tap(ts *testscript.TestScript, args []string) string {
	w := worldOf(ts)
	pressed, err := w.telegram.Tap(userOf(ts, args[0]), w.messages[args[1]], args[2])
	ts.Check(err)
	toast, err := pressed.Wait(waiting(ts))
	ts.Check(err)
	return toast.Text
}

func render(m telegramtest.Message) string {
	text := m.Text + "\n"
	for _, row := range m.Buttons {
		for _, button := range row {
			text += "[" + button.Text + "]\n"
		}
	}
	return text
}
