package card

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/redact"
)

// programTitle is the name by which people know a coding agent, or "" if the gate knows of none.
func programTitle(program string) string {
	switch program {
	case "claude":
		return "Claude Code"
	case "codex":
		return "Codex"
	case "gemini":
		return "Gemini CLI"
	case "cursor":
		return "Cursor"
	}
	return ""
}

// Source says who made a request, and where, for a row of a list. Its texts are safe lines.
type Source struct {
	Who     string // the coding agent, or else the token's agent
	Place   string // such as "shop (main)"
	Agent   string // the token's agent, unless Who is that
	Session string // such as "session 3fa9c1 · subagent reviewer a1"
}

// SourceOf is who made a request, and where.
func SourceOf(r api.Request) Source {
	const room = 40
	c := call{agent: r.Agent, origin: r.Origin, project: r.Project, session: r.Session}
	var who, place Text
	c.who(&who, uncut)
	c.place(&place, room)
	session := &factLine{Text: &Text{}}
	c.sessionFacts(session, room)
	source := Source{Who: who.String(), Place: strings.TrimPrefix(place.String(), " "), Session: session.String()}
	if programTitle(r.Origin.Program) != "" {
		source.Agent = redact.Line(r.Agent)
	}
	return source
}

// who names the coding agent, or else the token's agent.
func (c call) who(t *Text, room int) {
	program := programTitle(c.origin.Program)
	switch {
	case program != "":
		t.Bold(program)
	case inert(c.agent) && units(c.agent) <= room:
		t.Bold(c.agent)
	default:
		t.codeWithin(c.agent, room)
	}
}

// place adds the project and the branch, as in " in shop (main)".
func (c call) place(t *Text, room int) {
	if c.project != "" {
		t.Plain(" in ").wordWithin(c.project, room)
	}
	if c.origin.Branch != "" {
		t.Plain(" (").wordWithin(c.origin.Branch, room).Plain(")")
	}
}

// wordWithin is codeWithin for a name inside a sentence. A notification or a terminal shows no
// spans, so a name that could be read as more of the sentence is quoted.
func (t *Text) wordWithin(name string, room int) *Text {
	couldEndWord := func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("-_./+@#*?[]{}~:=%", c)
	}
	if !strings.ContainsFunc(name, couldEndWord) {
		return t.codeWithin(name, room)
	}
	start, whole := clip(name, room, func(part string) int { return unitsAsCode(quoted(part)) })
	t.Code(quoted(start))
	if !whole {
		t.Plain(cutMark)
	}
	return t
}

// factLine adds facts to a line of their own, which the first of them starts.
type factLine struct {
	*Text
	started bool
}

func (l *factLine) fact(words string) *Text {
	if l.started {
		return l.aside(words)
	}
	l.started = true
	return l.line(words)
}

// particulars follows a title, which is all that t holds, with the rest of who asks: each name that
// the title did not give in full, and the session. The token's agent is always on the card, since
// the program is only the hook's word.
func (c call) particulars(t *Text, room int) {
	line := &factLine{Text: t}
	if programTitle(c.origin.Program) != "" || !t.startsWithName(c.agent) {
		line.fact("agent ").nameWithin(c.agent, room)
	}
	if c.origin.Program != "" && programTitle(c.origin.Program) == "" {
		line.fact("program ").codeWithin(c.origin.Program, nameRoom)
	}
	for _, name := range []struct{ caption, before, text string }{
		{"project ", " in ", c.project}, {"branch ", " (", c.origin.Branch},
	} {
		if name.text != "" && !t.hasCodeAfter(name.before, name.text) {
			line.fact(name.caption).codeWithin(name.text, room)
		}
	}
	c.sessionFacts(line, room)
	switch {
	case c.initiator == "":
	case c.kind == api.KindQuestion: // where "asked by" would name the wrong asker
		line.fact("for ").nameWithin(c.initiator, room)
	default:
		line.fact("asked by ").nameWithin(c.initiator, room)
	}
}

// startsWithName reports whether the first span is the whole of a name.
func (t *Text) startsWithName(name string) bool {
	for _, p := range t.parts {
		if p.Kind != 0 {
			return p.text == redact.Line(name)
		}
	}
	return false
}

// hasCodeAfter reports whether the whole of a name follows these words of the gate's, as Code.
func (t *Text) hasCodeAfter(words, name string) bool {
	for i := 1; i < len(t.parts); i++ {
		before, p := t.parts[i-1], t.parts[i]
		if before.Kind == 0 && before.text == words && p.Kind == Code && p.text == redact.Line(name) {
			return true
		}
	}
	return false
}

// sessionFacts tells one session of an agent, and one subagent of a session, from another.
func (c call) sessionFacts(line *factLine, room int) {
	if c.session != "" {
		line.fact("session ").wordWithin(Tag(c.session), room)
	}
	kind, id := c.origin.Subagent, Tag(c.origin.SubagentID)
	switch {
	case kind != "" && id != "":
		line.fact("subagent ").wordWithin(kind, room).Plain(" ").wordWithin(id, room)
	case kind != "" || id != "":
		line.fact("subagent ").wordWithin(kind+id, room)
	}
}

// Tag is a short name for the id of a session or a subagent, the same on every surface. A long id
// is hashed and not cut, since ids that are made from the time all start alike.
func Tag(id string) string {
	const longestKept, hashBytes = 12, 3
	if unitsAsCode(id) <= longestKept {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:hashBytes])
}
