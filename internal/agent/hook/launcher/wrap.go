package launcher

import (
	"crypto/rand"
	"path/filepath"
	"strings"
)

// Wrapped is a command of Codex's or Gemini's, rewritten to start through the launcher.
type Wrapped struct {
	Launcher string
	// ID makes the command's ticket its own.
	ID      string
	Command string
	// ShowParts repeats the command's parts after the launcher, where they never run. Both agents
	// apply the user's own rules to the rewritten text, so a rule that denies a part must find it there.
	ShowParts bool
}

// Wrap gives a command a new ID.
func Wrap(launcher, command string, showParts bool) Wrapped {
	return Wrapped{Launcher: launcher, ID: rand.Text()[:12], Command: command, ShowParts: showParts}
}

// Argument is what the launcher is given, and the key to the command's ticket.
func (w Wrapped) Argument() string { return w.ID + " " + w.Command }

// CommandOf is the command in a launcher's Argument.
func CommandOf(argument string) string {
	_, command, _ := strings.Cut(argument, " ")
	return command
}

// Spelling is how a rewritten command names the launcher. Gemini refuses a command with a path that
// it has seen in a tool's output, so with the usual spelling one `find` would end the session's work.
func Spelling(launcher string) string {
	return filepath.Dir(launcher) + "/./" + filepath.Base(launcher)
}

// String is the rewritten command. All that came from the model is quoted in it.
func (w Wrapped) String() string {
	text := JoinQuoted([]string{"exec", Spelling(w.Launcher), w.Argument()}, quote)
	if !w.ShowParts {
		return text
	}
	text += "; exit 126"
	for _, words := range Parts(w.Command) {
		text += "; " + JoinQuoted(words, quote)
	}
	return text
}

// Unwrap reads back exactly what String writes, and nothing that only resembles it.
func Unwrap(launcher, text string) (w Wrapped, isWrapped bool) {
	if !strings.HasPrefix(text, "exec ") {
		return Wrapped{}, false
	}
	parts := Parts(text)
	if len(parts) == 0 || len(parts[0]) != 3 {
		return Wrapped{}, false
	}
	id, command, _ := strings.Cut(parts[0][2], " ")
	w = Wrapped{Launcher: launcher, ID: id, Command: command, ShowParts: len(parts) > 1}
	if w.String() != text {
		return Wrapped{}, false
	}
	return w, true
}
