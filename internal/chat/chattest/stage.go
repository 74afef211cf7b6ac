package chattest

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
)

// Who is one of the suite's people. Ana and Ben are enrolled, and Cy is not.
type Who string

// The people.
const (
	Ana Who = "Ana"
	Ben Who = "Ben"
	Cy  Who = "Cy"
)

// Shown is a message of the bot's, as people see it.
type Shown struct {
	ID      string
	Text    string
	Buttons []card.Button
	// Live lists what the service made tappable, notifying or previewed in it.
	Live []string
	File []byte
	// Raw is the service's own record, for its Stage.
	Raw any
}

// Button finds the first button whose label has this part.
func (m Shown) Button(label string) (card.Button, bool) {
	i := slices.IndexFunc(m.Buttons, func(b card.Button) bool { return strings.Contains(b.Label, label) })
	if i < 0 {
		return card.Button{}, false
	}
	return m.Buttons[i], true
}

// Stage is one chat service's server, with Ana, Ben and Cy in one group. It fails the test if a
// wait lasts too long.
type Stage interface {
	Kind() chat.Kind
	Settings() chat.Settings
	Account(Who) approval.Account
	Group() approval.Place
	// AwaitListening returns once a press would reach a bot that has just been started.
	AwaitListening()

	// Await returns a message of the bot's that everyone in a place sees, once there is one that matches.
	Await(in approval.Place, match func(Shown) bool) Shown
	// Press sends any data as a press on a message, and returns what the presser is told. Again
	// has the service deliver that press once more, and returns when it has been handled.
	Press(who Who, on Shown, data string) (answer string, again func())
	// Command gives a command, written as "/name args", and waits for an answer that has want in it.
	Command(who Who, in approval.Place, command, want string) Shown
	// Talk says something to the agent, and returns the place of that conversation.
	Talk(who Who, in approval.Place, text string) approval.Place
	// Reply says something in reply to a message, and waits for an answer that has want in it. Again is as for Press.
	Reply(who Who, on Shown, text, want string) (answer Shown, again func())
	// DenyWithReason denies a card in the service's way, and returns once the person is told the result.
	DenyWithReason(who Who, on Shown, reason string)

	// RemoveBot takes the bot out of the group.
	RemoveBot()
	// LoseNextSend lets the next message through, and keeps the bot from hearing that.
	LoseNextSend()
	// RefuseFiles keeps every file from arriving until allow is called.
	RefuseFiles() (allow func())
}

// DialogStage is the Stage of a service that has dialogs.
type DialogStage interface {
	Stage
	// OpenDialog presses a button, and returns the dialog that it opens.
	OpenDialog(who Who, on Shown, label string) Dialog
}

// Dialog is an open dialog, as its person sees it.
type Dialog struct {
	// Text is all that it shows, with what its inputs hold. Live is as in Shown.
	Text string
	Live []string
	// Submit types into the first input whose label has this part, and returns what the person is
	// told, in the dialog or after it.
	Submit func(label, text string) (answer string)
}
