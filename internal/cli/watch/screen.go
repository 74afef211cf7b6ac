package watch

import (
	"slices"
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
//     ending stays until they press Enter. So does a call that someone edits.
//   - Keys count once it has been drawn and the keyboard has been still for a moment, so typing
//     ahead, a held key and a paste decide nothing.
//   - Approving and answering also need its every line to have been on screen.
type screen struct {
	person  string
	state   update
	waiting queue
	ended   ownEndings
	notice  string // safe to print

	shown *api.Request
	view
}

// view is what the person has done with the shown request.
type view struct {
	stillSince time.Time // zero until the request has been drawn
	draft
	ticked []string // of a question's choices

	text        []string // the request's lines, as of describedAt
	describedAt time.Time

	width, page int // of the last frame
	top         int // the first line on screen
	read        int // how many lines from the start have been on screen
}

// draft is the text that the person types.
type draft struct {
	typing purpose
	typed  string
}

// purpose is what typed text is for.
type purpose int

const (
	nothing purpose = iota
	aComment
	anAnswer
)

// open reports whether the shown request still waits for this person, as it is shown.
func (s *screen) open() bool {
	return s.shown != nil && s.waiting.index(s.shown.ID) >= 0 && !s.outdated()
}

// outdated reports whether the shown call waits for this person with an edit that they have not seen.
func (s *screen) outdated() bool {
	at := s.waiting.index(s.shown.ID)
	return at >= 0 && s.waiting[at].Revision != s.shown.Revision
}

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
	isNews := s.ended.admit(*u.request)
	if !isNews {
		return
	}
	u.request = new(offeredTo(s.person, *u.request))
	s.waiting.put(*u.request, s.person)
	switch {
	case s.shown == nil:
		s.show(0)
	case s.shown.ID != u.request.ID, s.outdated():
	case s.shown.Revision != u.request.Revision: // it was edited, and no longer waits for this person
		s.shown, s.view = u.request, view{draft: s.draft}
	default:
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
	s.ended.add(r)
	s.waiting.put(r, s.person)
	s.show(0)
}

// press handles a key, and returns the person's reply to the shown request if the key gives one.
func (s *screen) press(p press) (_ reply, quit bool) {
	const ctrlC, ctrlD = "\x03", "\x04"
	switch {
	case strings.Contains(p.keys, ctrlC), s.typing == nothing && (p.keys == "q" || p.keys == ctrlD):
		return reply{}, true
	case s.typing != nothing:
		return s.typeKey(p), false
	case s.shown == nil:
		return reply{}, false
	}
	moved := s.move(p.keys)
	if moved {
		return reply{}, false
	}
	if !s.open() || !s.acceptsKeys(p.at) {
		s.restartStillPeriod(p.at)
		return reply{}, false
	}
	if s.shown.Kind == api.KindQuestion && s.whollyRead() {
		answer, handled := s.pressOnQuestion(p.keys)
		if handled {
			return reply{answer: answer}, false
		}
	}
	return reply{Verdict: s.verdictOf(p)}, false
}

// verdictOf handles a key that decides the shown request. An approval names the revision that is on screen.
func (s *screen) verdictOf(p press) api.Verdict {
	mayApprove := s.whollyRead() && s.shown.Kind != api.KindQuestion
	switch {
	case p.keys == "y" && mayApprove:
		return api.Verdict{Decision: api.ApproveOnce, Revision: s.shown.Revision}
	case p.keys == "f" && mayApprove && s.shown.ForSession != "":
		return api.Verdict{Decision: api.ApproveSession, Revision: s.shown.Revision}
	case p.keys == "a" && mayApprove && s.shown.Always != "":
		return api.Verdict{Decision: api.ApproveAlways, Revision: s.shown.Revision}
	case p.keys == "n":
		return api.Verdict{Decision: api.Deny}
	case p.keys == "s" && s.shown.Session != "":
		return api.Verdict{Decision: api.Deny, Stop: true}
	case p.keys == "c":
		s.typing = aComment
	default:
		s.restartStillPeriod(p.at)
	}
	return api.Verdict{}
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
		s.show(max(s.waiting.index(s.shown.ID), 0)) // the same call, if it has been edited
	default:
		return false
	}
	return true
}

// typeKey takes a key of a denial's comment, or of an answer. It goes on even if the request has ended
// meanwhile, so that the rest of the text is not taken for commands.
func (s *screen) typeKey(p press) reply {
	keys, entered := strings.CutSuffix(strings.ReplaceAll(p.keys, "\n", "\r"), "\r")
	switch {
	case keys == "\x1b":
		s.draft = draft{}
		s.restartStillPeriod(p.at)
	case keys == "\x7f" || keys == "\b":
		_, size := utf8.DecodeLastRuneInString(s.typed)
		s.typed = s.typed[:len(s.typed)-size]
	case !strings.HasPrefix(keys, "\x1b"):
		s.typed += strings.ReplaceAll(keys, "\r", " ")
		if entered {
			return s.finishTyping()
		}
	}
	return reply{}
}

// finishTyping keeps the text, so that it is still there if the gate refuses it.
func (s *screen) finishTyping() reply {
	typedFor := s.typing
	s.typing = nothing
	text := strings.ToValidUTF8(strings.TrimSpace(s.typed), "")
	switch {
	case !s.open():
		return reply{}
	case typedFor == aComment:
		return reply{Verdict: api.Verdict{Decision: api.Deny, Comment: text}}
	case text == "":
		return reply{}
	}
	return reply{answer: append(slices.Clone(s.ticked), text)}
}
