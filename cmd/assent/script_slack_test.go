//go:build unix

package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/assent/assent/internal/chat/slack/slacktest"
)

// workspace is a script's Slack emulator. Its users are ana (UANA), ben (UBEN) and stranger
// (USTRANGER) of the team T0HOME, and outsider (UOUTSIDER) of T0OTHER. A chat is a user's direct
// messages, or the channel ops (COPS), which the two teams share.
type workspace struct {
	*slacktest.Server
	ts         *testscript.TestScript
	kept       map[string]slacktest.Message
	closeRival func()
}

// scriptTB makes a failed wait fail the script, at its line.
type scriptTB struct {
	slacktest.TB
	ts *testscript.TestScript
}

func (s scriptTB) Fatalf(format string, args ...any) { s.ts.Fatalf(format, args...) }

func slackCommands() commands {
	verbs := map[string]struct {
		form string
		run  func(*workspace, []string)
	}{
		"commands":     {"USER CHAT TEXT", (*workspace).command},
		"says":         {"USER TEXT", (*workspace).say},
		"message":      {"CHAT PATTERN NAME", (*workspace).awaitMessage},
		"presses":      {"USER NAME LABEL", (*workspace).press},
		"lacks":        {"SCOPE", (*workspace).lackScope},
		"bot":          {"joins|leaves", (*workspace).moveBot},
		"rival":        {"connects|leaves", (*workspace).moveRival},
		"files":        {"wait|show", (*workspace).delayFiles},
		"connected":    {"", (*workspace).awaitSocket},
		"disconnected": {"", (*workspace).awaitNoSocket},
	}
	return commands{
		// workspace starts a Slack emulator, names it in assent.toml, and sets $XOXB and $XAPP to
		// its tokens. The gate is not given them until a script says so.
		"workspace": func(ts *testscript.TestScript, _ bool, _ []string) {
			server := slacktest.New(worldOf(ts).tb)
			for _, name := range []string{"ana", "ben", "stranger"} {
				server.AddUser(memberID(name), name)
			}
			server.AddChannel(opsChannel, slacktest.Shared)
			server.AddOutsider("T0OTHER", memberID("outsider"), "outsider")
			worldOf(ts).slack = &workspace{Server: server, ts: ts, kept: map[string]slacktest.Message{}}
			configure(ts, "slack.api_url", strconv.Quote(server.URL()))
			ts.Setenv("XOXB", slacktest.BotToken)
			ts.Setenv("XAPP", slacktest.AppToken)
		},
		// slack VERB [ARG…] acts in the workspace. The methods of workspace describe the verbs.
		"slack": func(ts *testscript.TestScript, neg bool, args []string) {
			usage(ts, !neg && len(args) > 0 && worldOf(ts).slack != nil, "slack VERB [ARG…], after workspace")
			verb, known := verbs[args[0]]
			usage(ts, known && len(args[1:]) == len(strings.Fields(verb.form)), "slack "+args[0]+" "+verb.form)
			verb.run(worldOf(ts).slack, args[1:])
		},
	}
}

const opsChannel = "COPS"

func memberID(name string) string { return "U" + strings.ToUpper(name) }

func (w *workspace) channelID(chat string) string {
	if chat == "ops" {
		return opsChannel
	}
	return w.DM(memberID(chat))
}

func (w *workspace) tb() slacktest.TB { return scriptTB{worldOf(w.ts).tb, w.ts} }

// command types a slash command, such as "/assent help", and makes the private answer stdout.
func (w *workspace) command(args []string) {
	user := memberID(args[0])
	text, isOurs := strings.CutPrefix(args[2], "/assent ")
	usage(w.ts, isOurs, "slack commands USER CHAT '/assent …'")
	w.printAnswer(user, func() *slacktest.Delivery { return w.Command(user, w.channelID(args[1]), text) })
}

// press presses a button of a kept message, and makes the private answer stdout.
func (w *workspace) press(args []string) {
	user := memberID(args[0])
	w.printAnswer(user, func() *slacktest.Delivery { return w.Press(user, w.kept[args[1]], args[2]) })
}

func (w *workspace) printAnswer(user string, act func() *slacktest.Delivery) {
	earlier := len(w.Ephemerals(user))
	act().AwaitAck(w.tb())
	w.Await(w.tb(), "an answer", func() bool { return len(w.Ephemerals(user)) > earlier })
	_, _ = fmt.Fprintln(w.ts.Stdout(), w.Ephemerals(user)[earlier].Text)
}

// say sends the bot a direct message.
func (w *workspace) say(args []string) { w.Say(memberID(args[0]), args[1]).AwaitAck(w.tb()) }

// awaitMessage waits until a message of the bot's matches, keeps it under a name, and makes it
// stdout. Its buttons follow its text, as [label].
func (w *workspace) awaitMessage(args []string) {
	wanted := pattern(w.ts, "(?s)"+args[1])
	message := w.AwaitMessage(w.tb(), w.channelID(args[0]), func(m slacktest.Message) bool { return wanted.MatchString(renderSlack(m)) })
	w.kept[args[2]] = message
	_, _ = fmt.Fprint(w.ts.Stdout(), renderSlack(message))
}

// lackScope leaves the bot token every scope but one. With "nothing" it has them all.
func (w *workspace) lackScope(args []string) {
	w.SetScopes(slices.DeleteFunc(slacktest.DefaultScopes(), func(scope string) bool { return scope == args[0] })...)
}

// moveBot invites the bot to the channel, or removes it.
func (w *workspace) moveBot(args []string) {
	if args[0] == "joins" {
		w.InviteBot(opsChannel)
		return
	}
	w.RemoveBot(opsChannel)
}

// moveRival starts or stops another program that has the app's token.
func (w *workspace) moveRival(args []string) {
	if args[0] == "connects" {
		w.closeRival = w.OpenRivalSocket()
		return
	}
	w.closeRival()
}

// delayFiles keeps uploaded files out of sight, or shows them.
func (w *workspace) delayFiles(args []string) {
	if args[0] == "wait" {
		w.HoldShares()
		return
	}
	w.ReleaseShares()
}

// awaitSocket waits until the app has a socket open. Slack loses a press while it has none.
func (w *workspace) awaitSocket([]string) {
	w.Await(w.tb(), "a socket", func() bool { return w.Sockets() > 0 })
}

// awaitNoSocket waits until Slack has seen the app's last socket close.
func (w *workspace) awaitNoSocket([]string) {
	w.Await(w.tb(), "the sockets to close", func() bool { return w.Sockets() == 0 })
}

func renderSlack(m slacktest.Message) string {
	text := m.Text + "\n"
	for _, button := range m.Buttons {
		text += "[" + button.Label + "]\n"
	}
	return text
}
