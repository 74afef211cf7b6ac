package watch

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

const (
	narrowest, shortest = 40, 10
	// frameRows are those around the request: a header, two rules, the keys and two for a notice.
	frameRows = 6
)

// frame returns the screen's lines, and counts those of the request as read.
func (s *screen) frame(width, height int, now time.Time) []string {
	if width < narrowest || height < shortest {
		s.view = view{draft: s.draft}
		return []string{"Enlarge this window."}
	}
	width -= 2 // for terminals that draw a symbol wider than it is counted
	if width != s.width {
		s.top, s.read, s.text = 0, 0, nil // the lines fold differently
	}
	s.width, s.page = width, height-frameRows

	body := []string{"Nothing is waiting. Requests appear here as they come."}
	if s.shown != nil {
		if second := now.Truncate(time.Second); s.text == nil || !second.Equal(s.describedAt) { // it can be megabytes
			described := card.Describe(withNumberedChoices(*s.shown, s.ticked), now, width)
			s.text = strings.Split(strings.TrimSuffix(described, "\n"), "\n")
			s.describedAt = second
		}
		// No line can be skipped, however many keys came between two frames.
		s.top = max(min(s.top, s.read, len(s.text)-s.page), 0)
		body = s.text[s.top:min(s.top+s.page, len(s.text))]
		s.read = max(s.read, s.top+len(body))
	}
	rule := strings.Repeat("─", width)
	notice, rest := cut(s.notice, width)
	lines := append([]string{"\x1b[1m" + clip(s.header(), width) + "\x1b[0m", rule}, body...)
	return append(lines, rule, clip(s.keyHelp(width, now), width), notice, clip(rest, width))
}

func (s *screen) header() string {
	who := fmt.Sprintf("Watching as %s · %d waiting", redact.Line(s.person), len(s.waiting))
	if s.state.more {
		who += ", or more"
	}
	switch {
	case !s.state.connected:
		return "NOT CONNECTED, trying again · " + who
	case s.state.pausedBy != "":
		return "PAUSED by " + redact.Line(s.state.pausedBy) + " · " + who
	case s.state.pausedProjects != "":
		return "PAUSED: " + s.state.pausedProjects + " · " + who
	}
	return who
}

// keyHelp says what the keys do now.
func (s *screen) keyHelp(width int, now time.Time) string {
	switch {
	case s.shown == nil:
		return "q quit"
	case s.typing != nothing:
		prompt := s.prompt()
		return prompt + tail(redact.Line(s.typed)+"_", width-len(prompt))
	case s.outdated():
		return "This call has been edited. Press Enter to read it."
	case !s.open() && s.shown.Status == api.StatusPending:
		return "This request no longer waits for you. Press Enter to go on."
	case !s.open():
		return "This request has ended. Press Enter to go on."
	case !s.acceptsKeys(now):
		return "Read it first…"
	}
	keys := append(s.yesKeys(), s.noKeys()...)
	if len(s.waiting) > 1 {
		keys = append(keys, "Tab next")
	}
	keys = append(keys, "q quit")
	if _, rest := cut(console.Joined(" · ", keys...), width); rest != "" {
		return console.Joined("  ", keys...)
	}
	return console.Joined(" · ", keys...)
}

// prompt stands before the text that is being typed.
func (s *screen) prompt() string {
	switch {
	case s.typing == anAnswer:
		return "Answer (Enter sends, Esc goes back) "
	case s.shown.IsPlan():
		return "Change (Enter sends, Esc goes back) "
	case s.shown.Kind == api.KindQuestion:
		return "Why? (Enter skips, Esc goes back) "
	}
	return "Why? (Enter denies, Esc goes back) "
}

// yesKeys names the keys that approve or answer the shown request.
func (s *screen) yesKeys() []string {
	if !s.whollyRead() {
		return []string{fmt.Sprintf("Space for more (%d lines unread)", len(s.text)-s.read)}
	}
	keys := []string{"y approve"}
	switch s.shown.Kind {
	case api.KindQuestion:
		return s.answerKeys()
	case api.KindStaged:
		keys = []string{"y confirm"}
	case api.KindParked:
	}
	if s.shown.ForSession != "" {
		keys = append(keys, "f session")
	}
	if s.shown.Always != "" {
		keys = append(keys, "a always")
	}
	return keys
}

// noKeys names the keys that deny the shown request.
func (s *screen) noKeys() []string {
	deny := "deny"
	switch s.shown.Kind {
	case api.KindQuestion:
		deny = "skip"
	case api.KindStaged:
		deny = "cancel"
	case api.KindParked:
	}
	comment, stop := "c "+deny+" with comment", ""
	if s.shown.Session != "" {
		comment, stop = "c comment", "s stop session"
	}
	if s.shown.IsPlan() {
		comment = "c change it"
	}
	if s.shown.Kind == api.KindQuestion { // its own keys need the room
		comment = ""
	}
	if s.shown.ForSession != "" || s.shown.Multiple && stop != "" {
		stop = "s stop"
	}
	return []string{"n " + deny, comment, stop}
}

// cut splits text where it has certainly not passed so many columns.
func cut(text string, columns int) (head, rest string) {
	const firstWide = '\u1100'
	for i, c := range text {
		columns--
		if c >= firstWide {
			columns--
		}
		if columns < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// tail is the end of text that fits in so many columns.
func tail(text string, columns int) string {
	reversed := func(s string) string {
		runes := []rune(s)
		slices.Reverse(runes)
		return string(runes)
	}
	end, _ := cut(reversed(text), columns)
	return reversed(end)
}

// clip shortens text to so many columns, and marks the cut.
func clip(text string, columns int) string {
	if head, rest := cut(text, columns); rest != "" {
		return head + "…"
	}
	return text
}
