package card

import (
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/internal/approval"
)

// With finishedIcon, these start the messages that are not cards.
const (
	failedIcon   = "💥 "
	waitingIcon  = "✋ "
	noticeIcon   = "📣 "
	reminderIcon = "⏰ "
	summaryIcon  = "📋 "
	headIcon     = "🔏 "
)

// IsOutgoing reports whether a text starts as a News, a Reminder, a Summary or an AuditHead does.
func IsOutgoing(text string) bool {
	icons := []string{finishedIcon, failedIcon, waitingIcon, noticeIcon, reminderIcon, summaryIcon, headIcon}
	return slices.ContainsFunc(icons, func(icon string) bool { return strings.HasPrefix(text, strings.TrimSpace(icon)) })
}

// News is what an agent has to tell a person: a notice, or that it has finished, failed or is waiting.
// The first line says who, where and what. It has no buttons, and an icon that no approval has.
func News(o approval.Outgoing, now time.Time) Message {
	const placeRoom = 20
	c := call{agent: o.Agent, origin: o.Origin, project: o.Project, session: o.Session}
	icon, verb := newsWords(o)
	text := strings.TrimSpace(strings.ReplaceAll(o.Text, "\r\n", "\n"))

	t := new(Text).Plain(icon)
	c.who(t, placeRoom)
	c.place(t, placeRoom)
	t.Plain(verb)
	titleHasAll := t.teaser(text)
	c.particulars(t, nameRoom)
	if !titleHasAll {
		t.fillWith(text)
	}
	if now.Sub(o.CreatedAt) > time.Minute {
		t.line("🕓 Delayed: this was ").Time(o.CreatedAt, Remaining(now.Sub(o.CreatedAt))+" ago")
	}
	return t.Message()
}

func newsWords(o approval.Outgoing) (icon, verb string) {
	after := ""
	if o.Took > 0 {
		after = " after " + Remaining(o.Took)
	}
	switch o.Kind {
	case approval.OutgoingFinished:
		return finishedIcon, " has finished" + after
	case approval.OutgoingFailed:
		return failedIcon, " has failed" + after
	case approval.OutgoingWaiting:
		return waitingIcon, " is waiting at its prompt"
	case approval.OutgoingNotice, approval.OutgoingReminder, approval.OutgoingSummary, approval.OutgoingAuditHead:
	}
	return noticeIcon, " says"
}

// teaser ends a first line with the start of an agent's text, and reports whether that is all of it.
func (t *Text) teaser(text string) (whole bool) {
	const leastRoom = 20
	if text == "" {
		return true
	}
	t.Plain(": ")
	room := max(titleUnits-t.units-units(cutMark), leastRoom)
	oneLine := strings.Join(strings.Fields(text), " ")
	t.codeWithin(oneLine, room)
	return oneLine == text && unitsAsCode(text) <= room
}

// fillWith adds as much of an agent's text as a message can still hold, but for one short line.
func (t *Text) fillWith(text string) {
	const lastLines = 100
	start, whole := clip(text, maxUnits-t.units-lastLines, func(part string) int { return units(visible(part)) })
	start, stillWhole := clip(start, maxEscaped-t.escapedUnits()-lastLines, func(part string) int { return escapedUnits(visible(part)) })
	t.Pre(start)
	if !whole || !stillWhole {
		t.line(blockCutMark)
	}
}
