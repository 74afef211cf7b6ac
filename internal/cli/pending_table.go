package cli

import (
	"slices"
	"time"
	"unicode/utf8"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

// pendingTable words the rows of `assent pending`.
type pendingTable struct {
	// hasFrom adds the column that tells coding agents apart, which may all share one token.
	hasFrom   bool
	callWidth int
	cut       bool // some row's call is not whole
}

// layOut fits the table to its requests and to so many columns, and returns its header.
func (t *pendingTable) layOut(requests []api.Request, columns int) string {
	const otherColumns, narrowestCall, gap = 48, 24, 2
	t.hasFrom = slices.ContainsFunc(requests, func(r api.Request) bool { return r.Origin != api.Origin{} })
	if !t.hasFrom {
		t.callWidth = max(columns-otherColumns, narrowestCall)
		return "ID\tAGENT\tTOOL\tLEFT\tCALL"
	}
	widest := 0
	for _, r := range requests {
		widest = max(widest, utf8.RuneCountInString(cameFrom(r)))
	}
	t.callWidth = max(columns-otherColumns-widest-gap, narrowestCall)
	return "ID\tAGENT\tTOOL\tLEFT\tFROM\tCALL"
}

func (t *pendingTable) row(r api.Request) []string {
	cells := safe(r.ID, r.Agent, toolCell(r), card.Remaining(time.Until(r.ExpiresAt)))
	if t.hasFrom {
		cells = append(cells, cameFrom(r))
	}
	call, whole := card.Headline(r, t.callWidth)
	t.cut = t.cut || !whole
	return append(cells, call)
}

// toolCell says what kind of thing a request asks for. It is not yet safe.
func toolCell(r api.Request) string {
	switch r.Kind {
	case api.KindStaged:
		return "proposes " + r.Tool
	case api.KindQuestion:
		if r.TurnEnded {
			return "has finished"
		}
		return "asks"
	case api.KindParked:
		if r.IsPlan() {
			return "has a plan"
		}
	}
	return r.Tool
}

// cameFrom is a safe line such as "Claude Code in shop 3fa9c1/reviewer": the program, the project,
// the session's tag and the subagent. It leaves the branch out, to leave room for the call.
func cameFrom(r api.Request) string {
	const subagentRoom = 16
	r.Origin.Branch = ""
	source := card.SourceOf(r)
	session := console.Joined("/", card.Tag(r.Session), approval.Shorten(r.Origin.Subagent, subagentRoom))
	return console.Joined(" ", source.Who, source.Place, redact.Line(session))
}
