package cli

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/redact"
)

// settle is how long a request must stand on screen, with no stray key, before a key decides it.
const settle = 750 * time.Millisecond

// desk is the state of `watch` on a terminal. It does no I/O, and holds one rule: a key decides
// only a request that the person has seen.
//
//   - One request is shown, and only the person's own key replaces it. If it ends meanwhile, its
//     ending stays until they press Enter.
//   - Keys count once it has been drawn and the keyboard has been still for a moment, so typing
//     ahead, a held key and a paste decide nothing.
//   - Approving also needs its every line to have been on screen.
type desk struct {
	person  string
	state   update
	waiting queue
	notice  string // safe to print

	shown *api.Request
	view
}

// view is what the person has done with the shown request.
type view struct {
	stillSince time.Time // zero until the request has been drawn
	commenting bool
	comment    string

	text        []string // the request's lines, as of describedAt
	describedAt time.Time

	width, page int // of the last frame
	top         int // the first line on screen
	read        int // how many lines from the start have been on screen
}

// open reports whether the shown request still waits for this person.
func (d *desk) open() bool { return d.shown != nil && d.waiting.index(d.shown.ID) >= 0 }

func (d *desk) settled(now time.Time) bool {
	return !d.stillSince.IsZero() && now.Sub(d.stillSince) >= settle
}

func (d *desk) whollyRead() bool { return d.text != nil && d.read >= len(d.text) }

// show puts up the request at an index of the queue, wrapping around, or none if it is empty.
func (d *desk) show(index int) {
	if d.shown, d.view = nil, (view{}); len(d.waiting) > 0 {
		d.shown = new(d.waiting[index%len(d.waiting)])
	}
}

func (d *desk) apply(u update) {
	if d.state = u; u.request == nil {
		return
	}
	d.waiting.put(*u.request, d.person)
	if d.shown == nil {
		d.show(0)
	} else if d.shown.ID == u.request.ID {
		d.shown, d.text = u.request, nil
	}
}

// drawn records that the last frame has reached the terminal.
func (d *desk) drawn(now time.Time) {
	if d.shown != nil && d.stillSince.IsZero() {
		d.stillSince = now
	}
}

// decided takes the gate's answer to a verdict on the shown request.
func (d *desk) decided(r api.Request, err error) {
	if err != nil {
		d.notice, d.stillSince = redact.Line(err.Error()), time.Time{}
		return
	}
	d.notice = "Last decision · " + decided(r)
	d.waiting.put(r, d.person)
	d.show(0)
}

// press returns a verdict on the shown request, if the key gives one.
func (d *desk) press(p press) (verdict api.Verdict, quit bool) {
	const ctrlC, ctrlD = "\x03", "\x04"
	switch {
	case strings.Contains(p.keys, ctrlC), !d.commenting && (p.keys == "q" || p.keys == ctrlD):
		return verdict, true
	case d.commenting:
		return d.edit(p), false
	case d.shown == nil:
		return verdict, false
	}
	if d.move(p.keys) {
		return verdict, false
	}
	if !d.open() || !d.settled(p.at) {
		d.stir(p.at)
		return verdict, false
	}
	switch {
	case p.keys == "y" && d.whollyRead():
		verdict.Decision = api.ApproveOnce
	case p.keys == "f" && d.whollyRead() && d.shown.ForSession != "":
		verdict.Decision = api.ApproveSession
	case p.keys == "a" && d.whollyRead() && d.shown.Always != "":
		verdict.Decision = api.ApproveAlways
	case p.keys == "n":
		verdict.Decision = api.Deny
	case p.keys == "s" && d.shown.Session != "":
		verdict.Decision, verdict.Stop = api.Deny, true
	case p.keys == "c":
		d.commenting = true
	default:
		d.stir(p.at)
	}
	return verdict, false
}

// stir starts the wait for a still keyboard again.
func (d *desk) stir(at time.Time) {
	if !d.stillSince.IsZero() && at.After(d.stillSince) {
		d.stillSince = at
	}
}

// move handles the keys that change what is on screen.
func (d *desk) move(keys string) (moved bool) {
	switch keys {
	case " ", "\x1b[6~":
		d.top += d.page
	case "\x1b[5~":
		d.top -= d.page
	case "\x1b[B":
		d.top++
	case "\x1b[A":
		d.top--
	case "\t":
		d.show(d.waiting.index(d.shown.ID) + 1)
	case "\r", "\n":
		if d.open() {
			return false
		}
		d.show(0)
	default:
		return false
	}
	return true
}

// edit takes a key of a denial's comment. It goes on even if the request has ended meanwhile, so
// that the rest of the comment is not taken for commands.
func (d *desk) edit(p press) (verdict api.Verdict) {
	switch typed, entered := strings.CutSuffix(strings.ReplaceAll(p.keys, "\n", "\r"), "\r"); {
	case typed == "\x1b":
		d.commenting, d.comment = false, ""
		d.stir(p.at)
	case typed == "\x7f" || typed == "\b":
		_, size := utf8.DecodeLastRuneInString(d.comment)
		d.comment = d.comment[:len(d.comment)-size]
	case !strings.HasPrefix(typed, "\x1b"):
		d.comment += strings.ReplaceAll(typed, "\r", " ")
		if d.commenting = !entered; entered && d.open() {
			return api.Verdict{Decision: api.Deny, Comment: strings.ToValidUTF8(strings.TrimSpace(d.comment), "")}
		}
	}
	return verdict
}
