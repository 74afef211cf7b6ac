package inbox

import (
	"mime"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

// The most that one part of the arguments holds, so that no request can freeze the page.
const (
	partLines = 1000
	partBytes = 64 << 10
	maxLabel  = 8 << 10
)

// spelledTab is a tab as redact.Visible shows it. No typed text is shown so.
const spelledTab = "⟨TAB⟩"

// part is a stretch of a request's arguments. Together the parts hold all of them.
type part struct {
	ID            string
	Number, Count int
	Warnings      []string
	Frames        []frame
}

// frame is a block, or as much of it as falls in one part. Its texts are already visible.
type frame struct {
	Kind      card.BlockKind
	Label     string
	Continued bool
	Lines     []line
}

type line struct{ Class, Text string }

// splitLine is a line in the pieces that are drawn differently.
type splitLine struct {
	Marker string // a diff's first character
	Indent string // real tabs
	Rest   string
}

// Split finds the tabs that start a line, which are drawn as indentation. Any other tab stays spelt out.
func (f frame) Split(l line) splitLine {
	split := splitLine{Rest: l.Text}
	if f.Kind == card.BlockDiff && strings.ContainsAny(l.Text[:1], "+- ") {
		split.Marker, split.Rest = l.Text[:1], l.Text[1:]
	}
	tabs := 0
	for strings.HasPrefix(split.Rest, spelledTab) {
		split.Rest = split.Rest[len(spelledTab):]
		tabs++
	}
	split.Indent = strings.Repeat("\t", tabs)
	return split
}

// partOf returns the part with that number, counted from 1. Past the last, it has no frames.
func partOf(r api.Request, number int) *part {
	p := &part{ID: r.ID, Number: number, Count: 1, Warnings: card.Warnings(r)}
	lines, bytes := 0, 0
	// turned takes room for a line, and reports whether that began a new part.
	turned := func(size int) bool {
		full := lines > 0 && (lines >= partLines || bytes+size > partBytes)
		if full {
			p.Count, lines, bytes = p.Count+1, 0, 0
		}
		lines, bytes = lines+1, bytes+size
		return full
	}
	r.Choices = nil // the page draws them as a form
	for _, block := range card.Blocks(r) {
		if len(block.Label) > maxLabel { // an agent's key or path can be as long as a value
			block = card.Block{Kind: block.Kind, Label: "Under a very long name", Text: block.Label + "\n" + block.Text}
		}
		open := func(continued bool) {
			if p.Count == number {
				p.Frames = append(p.Frames, frame{Kind: block.Kind, Label: block.Label, Continued: continued})
			}
		}
		turned(len(block.Label))
		open(false)
		var prose proseReader
		for text := range strings.Lines(block.Text) {
			class := lineClass(block.Kind, text)
			if block.Kind == card.BlockProse {
				class = prose.class(text)
			}
			for text != "" {
				piece := text[:runeEdge(text, partBytes/2)]
				if turned(len(piece)) {
					open(true)
				}
				if p.Count == number {
					p.Frames[len(p.Frames)-1].add(line{class, piece})
				}
				text = text[len(piece):]
			}
		}
	}
	return p
}

// add joins the pieces of a long line, which would otherwise look like two.
func (f *frame) add(next line) {
	if last := len(f.Lines) - 1; last >= 0 && !strings.HasSuffix(f.Lines[last].Text, "\n") {
		f.Lines[last].Text += next.Text
	} else {
		f.Lines = append(f.Lines, next)
	}
}

// runeEdge is the length of the longest start of text that has at most limit bytes and splits no character.
func runeEdge(text string, limit int) int {
	if len(text) <= limit {
		return len(text)
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return limit
}

func lineClass(kind card.BlockKind, text string) string {
	if kind != card.BlockDiff {
		return ""
	}
	switch text[0] {
	case '+':
		return "added"
	case '-':
		return "removed"
	case '@':
		return "hunk"
	}
	return ""
}

func (in *Inbox) arguments(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	request, err := in.view(session).Request(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(r.Form.Get("part"))
	p := partOf(in.core.Wire(request), number)
	if number < 1 || number > p.Count {
		return approval.Refuse(api.CodeNotFound, "The arguments have parts 1 to %d.", p.Count)
	}
	return in.render(w, "arguments", p)
}

func (in *Inbox) document(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	request, err := in.view(session).Request(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	name, content := card.Document(request)
	attach(w, name, "text/plain; charset=utf-8")
	_, _ = w.Write(content)
	return nil
}

func attach(w http.ResponseWriter, name, media string) {
	w.Header().Set("Content-Type", media)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}
