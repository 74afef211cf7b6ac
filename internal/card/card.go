// Package card is a request as people see it: a card for a chat, a document when that is too small,
// and text for a terminal. It does no I/O, and is told the time.
//
// It takes text that is already masked, and escapes it. Whatever an agent wrote is set off from the
// gate's own words, and whatever is cut is marked.
package card

import (
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// Message is a card, ready to send.
type Message struct {
	Text    string
	Spans   []Span
	Buttons [][]Button
}

// Room on a card, in UTF-16 units unless it counts spans.
const (
	maxUnits = 4096
	maxSpans = 100

	// Kept free for the longest footer, so that a request that fits once fits in every state.
	footerUnits = 1200
	footerSpans = 24
	// The most of that which a pending card's last lines take: who can decide, and to tap again.
	waitingUnits = 560

	nameRoom   = approval.MaxName
	remarkRoom = 700 // the most for a comment or a result

	// A card whose request is in a document shows only the start of each part.
	previewLabel  = 120
	previewBlock  = 400
	previewBlocks = 3
)

// Render returns what a copy of the request's card must show now.
func Render(c approval.Card, r *approval.Request, dir *approval.Directory, now time.Time) Message {
	wire := r.Wire(dir)
	t := &Text{}
	bare, approvable := call{agent: r.Agent, tool: r.Tool, staged: r.Staged()}, false
	switch {
	case r.LostItsPerson(c.Chat, dir):
		bare.title(t, false, previewLabel)
		t.line("🚫 This account is no longer enrolled, so this card is closed.")
		return Message{Text: t.String(), Spans: t.Spans()}
	case c.Moved && r.Pending():
		bare.title(t, true, previewLabel)
		t.line("⬇️ Still pending. Use the newer copy of this card, below.")
		return Message{Text: t.String(), Spans: t.Spans()}
	case c.Brief:
		bare.title(t, r.Pending(), previewLabel)
		if r.Pending() {
			t.line("⏳ ").Bold("pending").Plain(" · This chat sees no details, and can only deny")
		} else {
			status(t, r.Status)
		}
	default:
		call := callOf(r)
		if approvable = call.fits(r); approvable {
			call.body(t, r.Pending(), uncut, uncut, uncut)
		} else {
			call.body(t, r.Pending(), previewLabel, previewBlock, previewBlocks)
			tooLong(t, c, r)
			approvable = c.DocumentID != 0
		}
		if t.paragraph(); r.Pending() {
			sessionOffer(t, wire)
			tallies(t, r, dir)
			stillNeeded(t, wire, min(remarkRoom, maxUnits-t.units-waitingUnits))
			waiting(t, wire, now, nameRoom)
		} else {
			ending(t, wire, r.Detail)
		}
	}
	if !r.Pending() {
		return Message{Text: t.String(), Spans: t.Spans()}
	}
	if r.TapAgain {
		t.line("🔄 The gate was away, and an earlier tap may be lost. If you tapped, tap again.")
	}
	return Message{Text: t.String(), Spans: t.Spans(), Buttons: buttons(wire, approvable)}
}

// NeedsDocument reports whether the request is too long for a card, so that Document must reach a
// chat before Approve is offered there. The answer is the same in every state of the request.
func NeedsDocument(r *approval.Request) bool {
	return overlong(r.Args) || !callOf(r).fits(r)
}

// overlong spares reading arguments that cannot fit: JSON spends at most six bytes on a unit.
func overlong(args []byte) bool { return len(args) > 6*maxUnits }

func (c call) fits(r *approval.Request) bool {
	if overlong(r.Args) {
		return false
	}
	var t Text
	c.body(&t, true, uncut, uncut, uncut)
	return t.units <= maxUnits-footerUnits && len(t.Spans()) <= maxSpans-footerSpans
}

// title is longest while the request is pending.
func (c call) title(t *Text, pending bool, room int) {
	if pending {
		t.Plain("🔐 ")
	}
	if inert(c.agent) {
		t.Bold(c.agent)
	} else {
		t.codeWithin(c.agent, room)
	}
	switch {
	case c.staged && pending:
		t.Plain(" proposes ")
	case c.staged:
		t.Plain(" proposed ")
	case pending:
		t.Plain(" wants to run ")
	default:
		t.Plain(" asked to run ")
	}
	t.codeWithin(c.tool, room)
}

// body writes the call, giving each label and each block so much room, and showing so many blocks.
func (c call) body(t *Text, pending bool, labelRoom, blockRoom, mostBlocks int) {
	c.title(t, pending, labelRoom)
	next := t.line
	if c.project != "" {
		next("project ").codeWithin(c.project, labelRoom)
		next = t.aside
	}
	if c.initiator != "" {
		next("asked by ").nameWithin(c.initiator, labelRoom)
	}

	for _, b := range c.blocks[:min(len(c.blocks), mostBlocks)] {
		if b.kind != commandBlock {
			c.caption(t, b, labelRoom)
		}
		t.drawnWithin(b.text, blockRoom, b.draw)
	}
	switch {
	case len(c.blocks) == 0:
		t.line("No arguments")
	case len(c.blocks) > mostBlocks:
		t.line("✂️ and " + count(len(c.blocks)-mostBlocks, "more "+c.blocks[mostBlocks].noun()))
	}
	mostNotes := 1
	if mostBlocks == uncut {
		c.findings(t)
		mostNotes = uncut
	}

	next = t.line
	if c.cwd != "" {
		next("in ").codeWithin(c.cwd, labelRoom)
		next = t.aside
	}
	if len(c.rules) > 0 {
		next(plural(len(c.rules), "rule")+" ").codeWithin(c.ruleList(), labelRoom)
	}
	c.reasons(t, mostNotes, labelRoom)
	if c.summary != "" {
		t.line(summaryCaption).remark(c.summary, min(blockRoom, 2*labelRoom))
	}
	c.notices(t)
}

func tooLong(t *Text, c approval.Card, r *approval.Request) {
	verb, button := "approve", "Approve"
	if r.Staged() {
		verb, button = "confirm", "Confirm"
	}
	t.line("📎 ").Bold("Too long for a card.")
	switch {
	case c.DocumentID != 0 && r.Pending():
		t.Plain(" Before you " + verb + ", read the whole request in ").Code(documentName(r.ID))
	case c.DocumentID != 0:
		t.Plain(" The whole request is in ").Code(documentName(r.ID))
	case r.Pending():
		t.Plain(" " + button + " appears once the whole request is here as a file. In a terminal: ").Code("assent show " + r.ID)
	default:
		t.Plain(" See the whole request with ").Code("assent show " + r.ID)
	}
}

// How many of those who approved a card names, while it is pending and in its verdict.
const (
	mostVoters    = 3
	mostApprovers = 6
)

// tallies shows how far each requirement is met, once it is clear that one tap is not enough.
func tallies(t *Text, r *approval.Request, dir *approval.Directory) {
	const mostLines = 3
	shown := slices.DeleteFunc(slices.Clone(r.Requirements), func(q approval.Requirement) bool {
		return q.Needs() == 1 && len(r.Votes) == 0
	})
	for _, q := range shown[:min(len(shown), mostLines)] {
		t.line("🗳 ").Bold(fmt.Sprintf("%d of %d", min(r.Tally(q, dir), q.Needs()), q.Needs())).Plain(" " + plural(q.Needs(), "approval"))
		if q.Rule != "" && len(r.Requirements) > 1 {
			t.Plain(" for ").codeWithin(q.Rule, nameRoom)
		}
	}
	if len(shown) > mostLines {
		t.line("and " + count(len(shown)-mostLines, "more requirement"))
	}
	// A vote that no longer counts is not named either.
	counted := slices.DeleteFunc(slices.Clone(r.Votes), func(v api.Vote) bool {
		p, enrolled := dir.Person(v.Person)
		if r.Guest != 0 && v.Person == r.Initiator {
			p, enrolled = r.GuestPerson(), true
		}
		return !enrolled || v.At.Before(p.CreatedAt) || !r.MayDecide(p)
	})
	if len(counted) > 0 {
		voters(t.line("Votes so far: "), counted, mostVoters, nameRoom)
	}
}

// ending writes a closed card's footer. Its remarks share the room that the request has left.
func ending(t *Text, r api.Request, detail string) {
	verdict(t, r, mostApprovers, nameRoom)
	const ownWords = 200 // the outcome, the captions, and the marks of cuts
	room := min(remarkRoom, (maxUnits-t.units-ownWords)/2)
	if r.Comment != "" {
		t.line("Comment:").remark(r.Comment, room)
	} else if needsDetail(r) {
		t.preWithin(detail, room)
	}
	outcome(t, r)
	if r.Result != "" {
		t.line(resultCaption(r)).remark(r.Result, room)
	}
}

func resultCaption(r api.Request) string {
	switch {
	case r.Kind != api.KindStaged:
		return "The agent reported:"
	case r.Outcome == api.OutcomeFailed:
		return "Error:"
	}
	return "Result:"
}
