package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
)

const (
	narrowest, shortest = 40, 10
	// frameRows are those around the request: a header, two rules, the keys and two for a notice.
	frameRows = 6
)

// frame returns the screen's lines, and counts those of the request as read.
func (d *desk) frame(width, height int, now time.Time) []string {
	if width < narrowest || height < shortest {
		d.view = view{commenting: d.commenting, comment: d.comment}
		return []string{"Enlarge this window."}
	}
	width -= 2 // for terminals that draw a symbol wider than it is counted
	if width != d.width {
		d.top, d.read, d.text = 0, 0, nil // the lines fold differently
	}
	d.width, d.page = width, height-frameRows

	body := []string{"Nothing is waiting. Requests appear here as they come."}
	if d.shown != nil {
		if second := now.Truncate(time.Second); d.text == nil || !second.Equal(d.describedAt) { // it can be megabytes
			d.text = strings.Split(strings.TrimSuffix(card.DescribeFolded(*d.shown, now, width), "\n"), "\n")
			d.describedAt = second
		}
		// No line can be skipped, however many keys came between two frames.
		d.top = max(min(d.top, d.read, len(d.text)-d.page), 0)
		body = d.text[d.top:min(d.top+d.page, len(d.text))]
		d.read = max(d.read, d.top+len(body))
	}
	rule := strings.Repeat("─", width)
	notice, rest := cut(d.notice, width)
	lines := append([]string{"\x1b[1m" + clip(d.header(), width) + "\x1b[0m", rule}, body...)
	return append(lines, rule, clip(d.keys(width, now), width), notice, clip(rest, width))
}

func (d *desk) header() string {
	who := fmt.Sprintf("Watching as %s · %d waiting", redact.Line(d.person), len(d.waiting))
	switch {
	case !d.state.connected:
		return "NOT CONNECTED, trying again · " + who
	case d.state.pausedBy != "":
		return "PAUSED by " + redact.Line(d.state.pausedBy) + " · " + who
	}
	return who
}

// keys says what the keys do now.
func (d *desk) keys(width int, now time.Time) string {
	switch {
	case d.shown == nil:
		return "q quit"
	case d.commenting:
		const prompt = "Why? (Enter denies, Esc goes back) "
		return prompt + tail(redact.Line(d.comment)+"_", width-len(prompt))
	case !d.open():
		return "This request has ended. Press Enter to go on."
	case !d.settled(now):
		return "Read it first…"
	}
	approve, deny, next := "y approve", "deny", ""
	if d.shown.Kind == api.KindStaged {
		approve, deny = "y confirm", "cancel"
	}
	comment, stop := "c "+deny+" with comment", ""
	if d.shown.Session != "" {
		comment, stop = "c comment", "s stop session"
	}
	var forSession, always string
	if d.shown.ForSession != "" {
		forSession, stop = "f session", "s stop"
	}
	if d.shown.Always != "" {
		always = "a always"
	}
	if !d.whollyRead() {
		approve = fmt.Sprintf("Space for more (%d lines unread)", len(d.text)-d.read)
		forSession, always = "", ""
	}
	if len(d.waiting) > 1 {
		next = "Tab next"
	}
	keys := []string{approve, forSession, always, "n " + deny, comment, stop, next, "q quit"}
	if _, rest := cut(joined(" · ", keys...), width); rest != "" {
		return joined("  ", keys...)
	}
	return joined(" · ", keys...)
}

// cut splits text where it has certainly not passed so many columns.
func cut(text string, columns int) (head, rest string) {
	const firstWide = '\u1100'
	for i, c := range text {
		if columns--; c >= firstWide {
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

func clip(text string, columns int) string {
	if head, rest := cut(text, columns); rest != "" {
		return head + "…"
	}
	return text
}
