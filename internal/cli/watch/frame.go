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
		s.view = view{commenting: s.commenting, comment: s.comment}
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
			s.text = strings.Split(strings.TrimSuffix(card.Describe(*s.shown, now, width), "\n"), "\n")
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
	switch {
	case !s.state.connected:
		return "NOT CONNECTED, trying again · " + who
	case s.state.pausedBy != "":
		return "PAUSED by " + redact.Line(s.state.pausedBy) + " · " + who
	}
	return who
}

// keyHelp says what the keys do now.
func (s *screen) keyHelp(width int, now time.Time) string {
	switch {
	case s.shown == nil:
		return "q quit"
	case s.commenting:
		const prompt = "Why? (Enter denies, Esc goes back) "
		return prompt + tail(redact.Line(s.comment)+"_", width-len(prompt))
	case !s.open():
		return "This request has ended. Press Enter to go on."
	case !s.acceptsKeys(now):
		return "Read it first…"
	}
	approve, deny, next := "y approve", "deny", ""
	if s.shown.Kind == api.KindStaged {
		approve, deny = "y confirm", "cancel"
	}
	comment, stop := "c "+deny+" with comment", ""
	if s.shown.Session != "" {
		comment, stop = "c comment", "s stop session"
	}
	var forSession, always string
	if s.shown.ForSession != "" {
		forSession, stop = "f session", "s stop"
	}
	if s.shown.Always != "" {
		always = "a always"
	}
	if !s.whollyRead() {
		approve = fmt.Sprintf("Space for more (%d lines unread)", len(s.text)-s.read)
		forSession, always = "", ""
	}
	if len(s.waiting) > 1 {
		next = "Tab next"
	}
	keys := []string{approve, forSession, always, "n " + deny, comment, stop, next, "q quit"}
	if _, rest := cut(console.Joined(" · ", keys...), width); rest != "" {
		return console.Joined("  ", keys...)
	}
	return console.Joined(" · ", keys...)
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
