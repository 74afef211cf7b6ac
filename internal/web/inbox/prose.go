package inbox

import (
	"strings"

	"github.com/assent/assent/internal/util/lazy"
)

// A plan or a question is Markdown. Only its headings, lists, code and bold words are drawn as such.
// Links, images, HTML and comments stay as they were typed, so that nothing in them is fetched or hidden.

// The classes of a line of prose. Ordinary text has none.
const (
	classHeading = "heading"
	classItem    = "item"
	classFence   = "fence" // it starts or ends a block of code
	classCode    = "code"
	classTable   = "table"
	classBlank   = "blank"
)

var (
	headingStart = lazy.Regexp(`^(#{1,6} +)\S`)
	itemStart    = lazy.Regexp(`^( *)((?:[-*+]|\d{1,9}[.)]) +)\S`)
	fenceStart   = lazy.Regexp("^ *(```+|~~~+)[^`]*$")
	// Bold starts a word, so that a pattern of files such as src/**/a/** keeps its stars.
	styledWords = lazy.Regexp("`([^`\n]+)`|(?:^|[ (])\\*\\*([\\pL\\pN][^*`\n]*)\\*\\*")
)

// proseReader classes the lines of one text, in order.
type proseReader struct {
	fence string // the marks that opened the block of code that it is in, if any
}

func (p *proseReader) class(text string) string {
	bare := strings.TrimSpace(text)
	switch {
	case p.fence != "" && strings.HasPrefix(bare, p.fence) && strings.Trim(bare, p.fence[:1]) == "":
		p.fence = ""
		return classFence
	case p.fence != "":
		return classCode
	case fenceStart().MatchString(text):
		p.fence = fenceStart().FindStringSubmatch(text)[1]
		return classFence
	case bare == "":
		return classBlank
	case headingStart().MatchString(text):
		return classHeading
	case itemStart().MatchString(text):
		return classItem
	case strings.HasPrefix(bare, "|"):
		return classTable
	}
	return ""
}

// proseLine is a line in the pieces that are drawn differently. In this order they hold all of it.
type proseLine struct {
	Indent string // of an item
	Bullet string // an item's dash or number
	Mark   string // Markdown's own, at the start of a heading or a fence
	Runs   []proseRun
}

// proseRun is text that stood between two of the same Mark, or between none.
type proseRun struct{ Mark, Text string }

// Prose splits a line that a proseReader has classed.
func (l line) Prose() proseLine {
	var split proseLine
	switch l.Class {
	case classCode, classTable:
		return proseLine{Runs: []proseRun{{Text: strings.ReplaceAll(l.Text, spelledTab, "\t")}}}
	case classFence:
		language := strings.TrimLeft(l.Text, " `~")
		return proseLine{Mark: strings.TrimSuffix(l.Text, language), Runs: []proseRun{{Text: language}}}
	case classHeading:
		// The rest of a line that began in the part before has its class, and no start.
		if start := headingStart().FindStringSubmatch(l.Text); start != nil {
			split.Mark = start[1]
		}
	case classItem:
		if start := itemStart().FindStringSubmatch(l.Text); start != nil {
			split.Indent, split.Bullet = start[1], start[2]
		}
	}
	split.Runs = runsOf(l.Text[len(split.Indent+split.Bullet+split.Mark):])
	return split
}

func runsOf(text string) []proseRun {
	var runs []proseRun
	done := 0
	for _, match := range styledWords().FindAllStringSubmatchIndex(text, -1) {
		mark, from, to := "`", match[2], match[3]
		if from < 0 {
			mark, from, to = "**", match[4], match[5]
		}
		runs = append(runs, proseRun{Text: text[done : from-len(mark)]}, proseRun{Mark: mark, Text: text[from:to]})
		done = to + len(mark)
	}
	return append(runs, proseRun{Text: text[done:]})
}
