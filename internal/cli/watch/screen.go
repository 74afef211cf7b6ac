package watch

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/redact"
)

// stillPeriod is how long a request must stand on screen, with no stray key, before a key decides it.
const stillPeriod = 750 * time.Millisecond

// screen is the state of `watch` on a terminal. It does no I/O, and holds one rule: a key decides
// only a request that the person has seen.
//
//   - One request is shown, and only the person's own key replaces it. If it ends meanwhile, its
//     ending stays until they press Enter.
//   - Keys count once it has been drawn and the keyboard has been still for a moment, so typing
//     ahead, a held key and a paste decide nothing.
//   - Approving also needs its every line to have been on screen.
type screen struct {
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
func (s *screen) open() bool { return s.shown != nil && s.waiting.index(s.shown.ID) >= 0 }

// acceptsKeys reports whether the still period is over.
func (s *screen) acceptsKeys(now time.Time) bool {
	return !s.stillSince.IsZero() && now.Sub(s.stillSince) >= stillPeriod
}

func (s *screen) whollyRead() bool { return s.text != nil && s.read >= len(s.text) }

// show puts up the request at an index of the queue, wrapping around, or none if it is empty.
func (s *screen) show(index int) {
	s.shown, s.view = nil, view{}
	if len(s.waiting) > 0 {
		s.shown = new(s.waiting[index%len(s.waiting)])
	}
}

func (s *screen) apply(u update) {
	s.state = u
	if u.request == nil {
		return
	}
	s.waiting.put(*u.request, s.person)
	if s.shown == nil {
		s.show(0)
	} else if s.shown.ID == u.request.ID {
		s.shown, s.text = u.request, nil
	}
}

// drawn records that the last frame has reached the terminal.
func (s *screen) drawn(now time.Time) {
	if s.shown != nil && s.stillSince.IsZero() {
		s.stillSince = now
	}
}

// decided takes the gate's reply to a decision on the shown request.
func (s *screen) decided(r api.Request, err error) {
	if err != nil {
		s.notice, s.stillSince = redact.Line(err.Error()), time.Time{}
		return
	}
	s.notice = "Last decision · " + DescribeDecision(r)
	s.waiting.put(r, s.person)
	s.show(0)
}

// press handles a key, and returns the person's answer to the shown request if the key gives one.
func (s *screen) press(p press) (answer api.Verdict, quit bool) {
	const ctrlC, ctrlD = "\x03", "\x04"
	switch {
	case strings.Contains(p.keys, ctrlC), !s.commenting && (p.keys == "q" || p.keys == ctrlD):
		return answer, true
	case s.commenting:
		return s.edit(p), false
	case s.shown == nil:
		return answer, false
	}
	moved := s.move(p.keys)
	if moved {
		return answer, false
	}
	if !s.open() || !s.acceptsKeys(p.at) {
		s.restartStillPeriod(p.at)
		return answer, false
	}
	switch {
	case p.keys == "y" && s.whollyRead():
		answer.Decision = api.ApproveOnce
	case p.keys == "f" && s.whollyRead() && s.shown.ForSession != "":
		answer.Decision = api.ApproveSession
	case p.keys == "a" && s.whollyRead() && s.shown.Always != "":
		answer.Decision = api.ApproveAlways
	case p.keys == "n":
		answer.Decision = api.Deny
	case p.keys == "s" && s.shown.Session != "":
		answer.Decision, answer.Stop = api.Deny, true
	case p.keys == "c":
		s.commenting = true
	default:
		s.restartStillPeriod(p.at)
	}
	return answer, false
}

// restartStillPeriod starts the wait for a still keyboard again.
func (s *screen) restartStillPeriod(at time.Time) {
	if !s.stillSince.IsZero() && at.After(s.stillSince) {
		s.stillSince = at
	}
}

// move handles the keys that change what is on screen.
func (s *screen) move(keys string) (moved bool) {
	switch keys {
	case " ", "\x1b[6~":
		s.top += s.page
	case "\x1b[5~":
		s.top -= s.page
	case "\x1b[B":
		s.top++
	case "\x1b[A":
		s.top--
	case "\t":
		s.show(s.waiting.index(s.shown.ID) + 1)
	case "\r", "\n":
		if s.open() {
			return false
		}
		s.show(0)
	default:
		return false
	}
	return true
}

// edit takes a key of a denial's comment. It goes on even if the request has ended meanwhile, so
// that the rest of the comment is not taken for commands.
func (s *screen) edit(p press) (answer api.Verdict) {
	typed, entered := strings.CutSuffix(strings.ReplaceAll(p.keys, "\n", "\r"), "\r")
	switch {
	case typed == "\x1b":
		s.commenting, s.comment = false, ""
		s.restartStillPeriod(p.at)
	case typed == "\x7f" || typed == "\b":
		_, size := utf8.DecodeLastRuneInString(s.comment)
		s.comment = s.comment[:len(s.comment)-size]
	case !strings.HasPrefix(typed, "\x1b"):
		s.comment += strings.ReplaceAll(typed, "\r", " ")
		s.commenting = !entered
		if entered && s.open() {
			return api.Verdict{Decision: api.Deny, Comment: strings.ToValidUTF8(strings.TrimSpace(s.comment), "")}
		}
	}
	return answer
}
