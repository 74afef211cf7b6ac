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

// Room on a card, in UTF-16 units unless it counts spans.
const (
	maxUnits = 4096
	maxSpans = 100
	// maxEscaped is for a service that counts each &, < and > as an entity, of up to entityUnits.
	maxEscaped  = 8000
	entityUnits = len("&amp;")

	// Kept free for the longest footer, so that a request that fits once fits in every state.
	footerUnits = 1200
	footerSpans = 24
	// The most of that which a pending card's last lines take: who can decide, and to tap again.
	waitingUnits = 560

	nameRoom   = approval.MaxName
	remarkRoom = 700 // the most for a comment or a result
	bareRoom   = 120 // for a name on a card that shows no details
)

// extent is how much of a call a card shows.
type extent struct {
	label, block, words int // room for each
	blocks, others      int // how many blocks, and how many of each other part that there may be several of
	names               int // how many files a line lists
}

var (
	// inFull leaves out nothing that the agent sent, and of the hook's findings only the end of a long list.
	inFull = extent{label: uncut, block: uncut, words: uncut, blocks: uncut, others: uncut, names: 5}
	// preview is the start of each part, for a card whose request is in a document.
	preview = extent{label: 64, block: 400, words: 160, blocks: 2, others: 1, names: 1}
)

// Render returns what a copy of the request's card must show now.
func Render(c approval.Card, r *approval.Request, dir *approval.Directory, now time.Time) Message {
	wire := withoutGrantsFor(c, r, r.Wire(dir), dir)
	var t *Text
	whole := false
	switch {
	case r.LostItsPerson(c.Chat, dir):
		t = bareTitle(r, false)
		t.line("🚫 This account is no longer enrolled, so this card is closed.")
		return t.Message()
	case c.Outdated(r) && r.Pending():
		t = titleBeforeEdits(c, r)
		t.line("✏️ This call has been edited, so this card is closed. Whoever may decide it now has a new one.")
		return t.Message()
	case c.Moved && r.Pending():
		t = bareTitle(r, true)
		t.line("⬇️ Still pending. Use the newer copy of this card, below.")
		return t.Message()
	case c.Brief || endedOutOfSight(c, r, dir):
		t = bareTitle(r, r.Pending())
		statusLine(t, wire)
		if r.Pending() {
			t.aside("This chat sees no details, and can only deny")
		}
	default:
		t, whole = cardBody(c, r)
		t.paragraph()
		if r.Pending() {
			pendingFooter(t, r, wire, dir, now)
		} else {
			escalations(t, wire, now, escalationNameRoom)
			closedFooter(t, wire, r.Detail)
		}
	}
	if !r.Pending() {
		return t.Message()
	}
	if r.TapAgain {
		t.line("🔄 The gate was away, and an earlier tap may be lost. If you tapped, tap again.")
	}
	return t.Message(keyboard(r, wire, whole)...)
}

// endedOutOfSight reports whether a request has ended, and its card's chat is no longer one that may
// be shown it. That chat must not learn an edit, an answer, a comment or a result.
func endedOutOfSight(c approval.Card, r *approval.Request, dir *approval.Directory) bool {
	return !r.Pending() && !c.Chat.IsZero() && !r.Binding(dir.Current(c.Chat), dir).ShowsWhole(r.Project)
}

// cardBody writes as much of the call as a card can hold, and reports whether its chat then has all of it.
func cardBody(c approval.Card, r *approval.Request) (t *Text, whole bool) {
	call := callOf(r)
	if call.fits(r) {
		return call.body(r.Pending(), inFull), true
	}
	if c.Outdated(r) {
		c.DocumentID = "" // which has the call as it was
	}
	if c.DocumentID != "" && len(PlanParts(r)) > 0 {
		return call.withoutPlan().body(r.Pending(), inFull), true
	}
	t = call.body(r.Pending(), preview)
	tooLong(t, c, r)
	return t, c.DocumentID != ""
}

func pendingFooter(t *Text, r *approval.Request, wire api.Request, dir *approval.Directory, now time.Time) {
	if r.IsQuestion() {
		questionFooter(t, r)
	}
	sessionOffer(t, wire)
	tallies(t, r, dir)
	reserved, _ := extraFooterRoom(r)
	stillNeeded(t, wire, min(remarkRoom, maxUnits-t.units-waitingUnits-reserved))
	waiting(t, wire, now, nameRoom)
	escalations(t, wire, now, escalationNameRoom)
}

// NeedsDocument reports whether the request is too long for a card, so that Document must reach a
// chat before Approve is offered there. Only an edit can change the answer.
func NeedsDocument(r *approval.Request) bool {
	return overlong(r.Args) || !callOf(r).fits(r)
}

// overlong spares reading arguments that cannot fit: JSON spends at most six bytes on a unit.
func overlong(args []byte) bool { return len(args) > 6*maxUnits }

func (c call) fits(r *approval.Request) bool {
	if overlong(r.Args) && c.planPartsAbove == 0 {
		return false
	}
	t := c.body(true, inFull) // which is longest while the request is pending
	// The footer's reserve leaves no room for an offer of a session. Any of the kinds may come to be offered.
	longest := ""
	for _, kind := range r.Kinds {
		if unitsAsCode(kind.Words) > unitsAsCode(longest) {
			longest = kind.Words
		}
	}
	sessionOffer(t, api.Request{ForSession: longest})
	moreUnits, moreSpans := extraFooterRoom(r)
	keptUnits, keptSpans := footerUnits+moreUnits, footerSpans+moreSpans
	return t.units <= maxUnits-keptUnits && t.escapedUnits() <= maxEscaped-keptUnits && len(t.Spans()) <= maxSpans-keptSpans
}

// body writes so much of the call: who asks, what for, what the gate knows of it, and last what the
// agent says of it.
func (c call) body(pending bool, show extent) *Text {
	t := c.title(c.icon(pending), pending)
	if c.kind == api.KindQuestion {
		return c.questionBody(t, pending, show)
	}
	titleHasTool := t.hasCodeAfter(c.wish(verbUse, pending), c.tool)
	c.particulars(t, show.label)
	c.arguments(t, show)
	c.editLines(t, show)
	if show == inFull {
		c.findings(t)
	}
	c.diskLines(t, show.others, show.names, show.label)

	line := &factLine{Text: t}
	if !titleHasTool && !c.plan {
		line.fact("tool ").codeWithin(c.tool, show.label)
	}
	if c.cwd != "" {
		line.fact("in ").codeWithin(c.cwd, show.label)
	}
	c.rules.write(line, show.label)
	c.why(t, show.others, show.words)
	c.sandboxLine(t)

	words := c.words()
	for _, b := range words[:min(len(words), show.others)] {
		c.caption(t, b, uncut)
		t.remark(b.text, show.words)
	}
	c.notices(t)
	return t
}

func (c call) arguments(t *Text, show extent) {
	for _, b := range c.blocks[:min(len(c.blocks), show.blocks)] {
		if b.kind == proseBlock && c.planPartsAbove > 0 {
			t.line("☝ The whole plan is quoted above, in " + count(c.planPartsAbove, "message") + ".")
			continue
		}
		if b.kind != commandBlock {
			c.caption(t, b, show.label)
		}
		t.drawnWithin(b.text, show.block, b.draw)
	}
	switch {
	case len(c.blocks) == 0:
		t.line("No arguments")
	case len(c.blocks) > show.blocks:
		t.line("✂️ and " + count(len(c.blocks)-show.blocks, "more "+c.blocks[show.blocks].noun()))
	}
}

func tooLong(t *Text, c approval.Card, r *approval.Request) {
	verb, button := "approve", "Approve"
	switch r.Kind {
	case api.KindParked:
	case api.KindStaged:
		verb, button = "confirm", "Confirm"
	case api.KindQuestion:
		verb, button = "answer", "A way to answer"
	}
	t.line("📎 ").Bold("Too long for a card.")
	switch {
	case c.DocumentID != "" && r.Pending():
		t.Plain(" Before you " + verb + ", read the whole request in ").Code(documentName(r))
	case c.DocumentID != "":
		t.Plain(" The whole request is in ").Code(documentName(r))
	case r.Pending():
		t.Plain(" " + button + " appears once the whole request is here as a file. In a terminal: ").Code("assent show " + r.ID)
	default:
		t.Plain(" See the whole request with ").Code("assent show " + r.ID)
	}
}

// How many of those who approved a card names, while it is pending and once it has ended.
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
		if !r.Guest.IsZero() && v.Person == r.Initiator {
			p, enrolled = r.GuestPerson(), true
		}
		return !enrolled || v.At.Before(p.CreatedAt) || !r.MayDecide(p)
	})
	if len(counted) > 0 {
		voters(t.line("Votes so far: "), counted, mostVoters, nameRoom)
	}
}

// closedFooter writes the footer of a request that has ended. Its remarks share the room that the request has left.
func closedFooter(t *Text, r api.Request, detail string) {
	endingLine(t, r, mostApprovers, nameRoom)
	const ownWords = 200 // the outcome, the captions, and the marks of cuts
	room := min(remarkRoom, (maxUnits-t.units-ownWords)/2, max((maxEscaped-t.escapedUnits()-ownWords)/2/entityUnits, bareRoom))
	switch {
	case len(r.Answer) > 0:
		t.line("Answer:").remark(answerText(r), room)
	case r.Comment != "":
		t.line("Comment:").remark(r.Comment, room)
	case needsDetail(r):
		t.preWithin(detail, room)
	}
	outcomeLine(t, r)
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
