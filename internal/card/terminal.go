package card

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/redact"
)

// Without frames, a margin sets foreign lines off from the gate's own.
const (
	margin       = "  │ "
	foldedMargin = "  ┆ " // the line above goes on
)

// Document is the whole of what a request asks for, as a text file.
func Document(r *approval.Request) (name string, content []byte) {
	wire := askedFor(r)
	wire.Status, wire.Reason = r.Status, r.Reason
	wire.DecidedBy, wire.DecidedBySurface = r.DecidedBy.Person, r.DecidedBy.Surface
	return documentName(r), []byte(wireCall(wire).sheet(r.Pending()).withMargins(0))
}

func documentName(r *approval.Request) string {
	if r.Edit.Revision > 0 {
		return fmt.Sprintf("request-%s-edit-%d.txt", r.ID, r.Edit.Revision)
	}
	return "request-" + r.ID + ".txt"
}

// Describe is the whole request and how it stands, as lines that are safe to print. Each line of a
// command, an argument, a summary, a comment or a result starts with a margin.
// It folds lines longer than columns itself, with a margin, so that none can wrap to where the
// gate's own lines start. With 0 it folds nothing.
func Describe(r api.Request, now time.Time, columns int) string {
	t := wireCall(r).sheet(r.Status == api.StatusPending)
	t.paragraph()
	if r.Status == api.StatusPending {
		statusLine(t, r)
		switch r.Kind {
		case api.KindParked:
		case api.KindStaged:
			t.aside("a proposal, which the gate carries out if it is confirmed")
		case api.KindQuestion:
			t.aside("a question, whose answer approves nothing")
		}
		if len(r.Votes) > 0 {
			voters(t.line("Votes so far: "), r.Votes, uncut, uncut)
		}
		stillNeeded(t, r, uncut)
		waiting(t, r, now, uncut)
		escalations(t, r, now, uncut)
		sessionOffer(t, r)
		if r.Always != "" {
			t.line("Also on offer: Always ").Code(r.Always)
		}
		return t.withMargins(columns)
	}
	escalations(t, r, now, uncut)
	endingLine(t, r, uncut, uncut)
	if !r.DecidedAt.IsZero() {
		t.aside(r.DecidedAt.In(now.Location()).Format(time.DateTime + " MST"))
	}
	if r.Status != api.StatusApproved && len(r.Votes) > 0 {
		voters(t.line("Votes: "), r.Votes, uncut, uncut)
	}
	if needsDetail(r) {
		t.Pre(r.Message)
	}
	if len(r.Answer) > 0 {
		t.line("Answer:").Pre(answerText(r))
	}
	if r.Comment != "" {
		t.line("Comment:").Pre(r.Comment)
	}
	outcomeLine(t, r)
	if r.Result != "" {
		t.line(resultCaption(r)).Pre(r.Result)
	}
	return t.withMargins(columns)
}

// sheet writes the call for a place without spans. A label has the rest of its line to itself.
func (c call) sheet(pending bool) *Text {
	// The icon keeps an agent's name from starting a line, where it could pass for a label.
	t := c.title(c.icon(true), pending)
	c.labels(t)
	t.paragraph()
	if len(c.blocks) == 0 {
		t.line("No arguments")
	}
	for _, b := range slices.Concat(c.blocks, c.edits) {
		c.caption(t, b, uncut)
		t.add(Span{Kind: Pre}, b.draw(b.text))
	}
	c.findings(t)
	c.diskLines(t, uncut, uncut, uncut)
	c.why(t, uncut, uncut)
	c.sandboxLine(t)
	for _, b := range c.words() {
		c.caption(t, b, uncut)
		t.Pre(b.text)
	}
	c.notices(t)
	return t
}

// labels lists, in full, who asks and under which rules.
func (c call) labels(t *Text) {
	what, tool := "Tool", c.tool
	switch c.kind {
	case api.KindParked:
	case api.KindStaged:
		what = "Proposes"
	case api.KindQuestion:
		tool = ""
	}
	program := c.origin.Program
	if programTitle(program) != "" {
		program = "" // the title has it
	}
	for _, fact := range [][2]string{
		{"Request", c.id}, {"Agent", c.agent}, {"Program", program}, {what, tool}, {"Project", c.project}, {"Branch", c.origin.Branch},
		{"Asked by", c.initiator}, {"Session", withTag(c.session)},
		{"Subagent", strings.TrimSpace(c.origin.Subagent + " " + withTag(c.origin.SubagentID))}, {"Directory", c.cwd},
		{plural(len(c.rules.sure), "Rule"), strings.Join(c.rules.sure, ", ")},
		{"May apply", strings.Join(c.rules.unsure, ", ")}, {"Rule", c.rules.none},
	} {
		if fact[1] != "" {
			t.line(fmt.Sprintf("%-11s", fact[0]+":")).Code(fact[1])
		}
	}
}

// withTag is a whole id, after the tag by which cards know it.
func withTag(id string) string {
	if Tag(id) == id {
		return id
	}
	return Tag(id) + " (" + id + ")"
}

// withMargins returns the text as whole lines, with a margin before those of each block.
func (t *Text) withMargins(columns int) string {
	var out strings.Builder
	for _, p := range t.line("").parts {
		if p.Kind == Pre {
			out.WriteString(margin)
			out.WriteString(strings.ReplaceAll(p.text, "\n", "\n"+margin))
		} else {
			out.WriteString(p.text)
		}
	}
	if columns <= 0 {
		return out.String()
	}
	return fold(out.String(), columns)
}

func fold(text string, columns int) string {
	var out strings.Builder
	indent := cells(foldedMargin)
	used := 0
	for _, c := range text {
		used += runeCells(c)
		if c == '\n' {
			used = 0
		} else if used > columns && used > indent+runeCells(c) {
			out.WriteString("\n" + foldedMargin)
			used = indent + runeCells(c)
		}
		out.WriteRune(c)
	}
	return out.String()
}

// Headline is the request's command, or else its arguments, as one safe line of at most width
// columns. Unless that line holds every argument but the agent's reasons, it ends with a mark and whole is false.
func Headline(r api.Request, width int) (line string, whole bool) {
	blocks, _ := requestBlocks(r)
	var text, rest string
	switch {
	case len(blocks) == 0:
		text = "(no arguments)"
	case blocks[0].kind == commandBlock, blocks[0].kind == proseBlock:
		text = blocks[0].text
		if len(blocks) > 1 {
			rest = moreMark
		}
	case blocks[0].kind == diffBlock:
		text = blocks[0].verb + " " + blocks[0].path
		if len(blocks) > 1 || blocks[0].text != "" {
			rest = moreMark
		}
	default:
		text = inOneLine(blocks)
	}
	size := func(s string) int { return cells(redact.Line(s)) }
	if _, fits := clip(text, width-cells(rest), size); fits {
		return redact.Line(text) + rest, rest == ""
	}
	if width < 1 {
		return "", false
	}
	start, _ := clip(text, width-cells(cutMark), size)
	return redact.Line(start) + cutMark, false
}

// HeadlineNeedsTool reports whether a tool's Headline means little without the tool's name. That
// of a shell's command, or of a change to a file, speaks for itself.
func HeadlineNeedsTool(tool string) bool {
	editors := []string{"Write", "Edit", "MultiEdit", "apply_patch", "write_file", "replace"}
	return !isShellTool(tool) && !slices.Contains(editors, tool)
}

// cells is how many columns s takes. It errs on the wide side, by counting combining marks.
func cells(s string) int {
	n := 0
	for _, c := range s {
		n += runeCells(c)
	}
	return n
}

func runeCells(c rune) int {
	if c < utf8.RuneSelf {
		return 1
	}
	if kind := width.LookupRune(c).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
