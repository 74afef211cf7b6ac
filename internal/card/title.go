package card

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/toolcall"
)

// titleUnits is about what a phone shows of a message on its lock screen. A title never has more,
// so the mark of a cut is seen there too.
const titleUnits = 100

const pendingIcon = "🔐 "

// Title is a request's first line: who wants what, and where. It is short enough for a
// notification, and marks whatever it leaves out, even to a reader who sees no spans.
func Title(r api.Request) *Text { return wireCall(r).title("", r.Status == api.StatusPending) }

// title starts a text with an icon, if any, and the title. The names before the subject give way
// to it: they keep the most room with which it is whole, or else with which enough of it shows.
func (c call) title(icon string, pending bool) *Text {
	const enough = 44
	rooms := []int{32, 24, 16, 10}
	what := c.subject()
	left := func(room int) int { return titleUnits - units(pendingIcon) - c.lead("", what, pending, room).units }

	chosen := slices.IndexFunc(rooms, func(room int) bool { return what.fitsIn(left(room)) })
	if chosen < 0 {
		chosen = slices.IndexFunc(rooms, func(room int) bool { return left(room) >= enough })
	}
	if chosen < 0 {
		chosen = len(rooms) - 1
	}
	t := c.lead(icon, what, pending, rooms[chosen])
	what.write(t, left(rooms[chosen]))
	return t
}

// lead is a title up to its subject, with so much room for each name.
func (c call) lead(icon string, what subject, pending bool, room int) *Text {
	t := new(Text).Plain(icon)
	c.who(t, room)
	c.place(t, room)
	return t.Plain(c.wish(what.verb, pending))
}

// wish joins who asks to what they ask for.
func (c call) wish(verb string, pending bool) string {
	present, past := " wants to "+verb+" ", " asked to "+verb+" "
	switch c.kind {
	case api.KindParked:
	case api.KindStaged:
		present, past = " proposes ", " proposed "
	case api.KindQuestion:
		present, past = " asks: ", " asked " // as long as each other, so what fits once always fits
		if c.turnEnded {
			return " has finished: "
		}
	}
	if pending {
		return present
	}
	return past
}

// bareTitle is the title for a chat that may know only the token's agent, and the tool.
func bareTitle(r *approval.Request, pending bool) *Text {
	c := call{agent: r.Agent, kind: r.Kind}
	t := new(Text).Plain(c.icon(pending))
	c.who(t, bareRoom)
	if r.IsQuestion() {
		return t.Plain(" asked a question")
	}
	return t.Plain(c.wish(verbRun, pending)).codeWithin(r.Tool, bareRoom)
}

// titleBeforeEdits names the agent's own call, on a card that an edit has closed.
func titleBeforeEdits(c approval.Card, r *approval.Request) *Text {
	if c.Brief {
		return bareTitle(r, false)
	}
	original := *r
	original.Args, original.Edit = r.AskedArgs(), approval.Edit{}
	return callOf(&original).title("", false)
}

// icon starts a card that waits for a person.
func (c call) icon(pending bool) string {
	switch {
	case !pending:
		return ""
	case c.turnEnded:
		return finishedIcon
	case c.kind == api.KindQuestion:
		return questionIcon
	}
	return pendingIcon
}

// The verbs for a shell command, and for any tool that has no verb of its own.
const (
	verbRun = "run"
	verbUse = "use"
)

// subject is what a title says is asked for. Its texts are not yet escaped.
type subject struct {
	verb   string
	tool   string // empty if the verb says it
	text   string // a command, a file, a URL, or some arguments
	isPath bool   // so its end says most
	after  string // the gate's words on what the text does not show
}

// write adds the subject in at most room units.
func (s subject) write(t *Text, room int) {
	if s.fitsIn(room) {
		t.Code(s.tool).Plain(s.separator()).Code(s.text).Plain(s.after)
		return
	}
	const leastWorthShowing = 6
	mark := s.cutMark(s.text) // no cut leaves out more
	textRoom := room - unitsAsCode(s.tool) - units(s.separator()+mark)
	switch {
	case s.tool != "" && s.text == "":
		t.codeWithin(s.tool, room-units(cutMark))
	case s.tool != "" && textRoom < leastWorthShowing:
		t.codeWithin(s.tool, room-units(cutMark+moreMark)).Plain(moreMark)
	case s.isPath:
		t.Code(s.tool).Plain(s.separator() + cutMark).Code(clipStart(s.text, textRoom)).Plain(s.after)
	default:
		start, _ := clip(s.text, textRoom, unitsAsCode)
		t.Code(s.tool).Plain(s.separator()).Code(start).Plain(s.cutMark(s.text[len(start):]))
	}
}

func (s subject) fitsIn(room int) bool {
	_, whole := clip(s.text, room-unitsAsCode(s.tool)-units(s.separator()+s.after), unitsAsCode)
	return whole
}

func (s subject) separator() string {
	if s.tool == "" || s.text == "" {
		return ""
	}
	return ": "
}

// cutMark is the gate's words around a text that has lost a part. They count what a command lost,
// since a harmless start says nothing of the rest.
func (s subject) cutMark(lost string) string {
	if s.isPath {
		return cutMark + s.after
	}
	return fmt.Sprintf("%s (+%s)", cutMark, count(utf8.RuneCountInString(lost), "char"))
}

// clipStart returns the longest end of s that fits in room as Code.
func clipStart(s string, room int) string {
	start := len(s)
	for start > 0 {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		if unitsAsCode(s[start-size:]) > room {
			break
		}
		start -= size
	}
	return s[start:]
}

// subject picks the part of the call that says most.
func (c call) subject() subject {
	s := subject{verb: verbUse, tool: c.tool}
	if len(c.blocks) == 0 {
		return s
	}
	switch first := c.blocks[0]; first.kind {
	case diffBlock:
		return c.changeSubject()
	case proseBlock:
		if c.plan {
			return subject{verb: "follow the plan", text: planHeading(first.text), after: moreMark}
		}
		return subject{text: strings.Join(strings.Fields(first.text), " ")}
	case commandBlock:
		s.text = first.text
		if isShellTool(c.tool) {
			s.verb, s.tool = verbRun, ""
		}
		if len(c.blocks) > 1 {
			s.after = moreMark
		}
		return s
	}
	return c.argumentSubject(s)
}

// changeSubject names the first file that the call changes, and counts the others.
func (c call) changeSubject() subject {
	first := c.blocks[0]
	s := c.pathSubject(subject{verb: first.verb}, first.path)
	others := map[string]bool{}
	for _, b := range c.blocks {
		if b.kind == diffBlock && b.path != first.path {
			others[b.path] = true
		}
	}
	switch {
	case len(others) > 0:
		s.after += fmt.Sprintf(" +%d more", len(others))
	case first.verb == toolcall.VerbMove: // to a second file
		s.after += moreMark
	}
	return s
}

// argumentSubject completes s with the argument that names a tool's subject, or else with all of them.
func (c call) argumentSubject(s subject) subject {
	arguments := members(c.args, maxSpreadValues)
	for _, name := range []string{"url", "file_path", "notebook_path", "subject", "title", "query", "pattern", "path"} {
		text := stringMember(arguments, name)
		if text == "" {
			continue
		}
		s.text = text
		if strings.HasSuffix(name, "path") {
			s = c.pathSubject(s, text)
		}
		if len(arguments) > 1 {
			s.after += moreMark
		}
		return s
	}
	s.text = inOneLine(c.blocks)
	return s
}

// pathSubject completes s with a file. If that is a link, it is the file that the link leads to.
func (c call) pathSubject(s subject, name string) subject {
	s.text, s.isPath = name, true
	file, _ := api.Disk{Files: c.files}.File(toolcall.Resolve(c.cwd, name))
	if !file.Glob && len(file.Leads) > 0 {
		s.text, s.after = file.Leads[0], " via a link"
	}
	return s
}
