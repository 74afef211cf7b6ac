package inbox

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/redact"
)

// review is the difference that an edit would make.
type review struct {
	Warnings []string
	Frames   []frame
}

// reviewEdit changes nothing. It is a POST only because a form can be long.
func (in *Inbox) reviewEdit(w http.ResponseWriter, r *http.Request, session approval.Token) error {
	changes, err := in.typedChanges(r, session)
	if err != nil {
		return err
	}
	var page review
	for _, c := range changes {
		diff := card.Diff(c.field.asLines(c.field.Shown), c.field.asLines(c.typed))
		page.Frames = append(page.Frames, frame{Kind: card.BlockDiff, Label: fieldLabel(c.field.Name), Lines: foldUnchanged(diffLines(diff))})
		hint := curlyHint(c.field.Shown, c.typed)
		if hint != "" && !slices.Contains(page.Warnings, hint) {
			page.Warnings = append(page.Warnings, hint)
		}
	}
	return in.render(w, "edit-review", page)
}

// asLines is a box's text for a diff. A number gets its name, so that the diff's sign is not read as its own.
func (f formField) asLines(text string) string {
	if f.IsString {
		return unspell(text) + "\n"
	}
	return approval.Shorten(f.Name, approval.MaxLabel) + ": " + unspell(text) + "\n"
}

// fieldLabel is an argument's name as a safe line.
func fieldLabel(name string) string { return redact.Line(approval.Shorten(name, approval.MaxLabel)) }

// diffLines leaves out the header of a diff's one hunk.
func diffLines(diff string) []line {
	_, body, _ := strings.Cut(diff, "\n")
	var lines []line
	for text := range strings.Lines(visible(body)) {
		lines = append(lines, line{lineClass(card.BlockDiff, text), text})
	}
	return lines
}

// foldUnchanged counts the lines that are far from any change, so that a change to a long file is in sight.
func foldUnchanged(lines []line) []line {
	const context = 3
	changed := func(l line) bool { return l.Class != "" }
	var kept []line
	for len(lines) > 0 {
		unchanged := slices.IndexFunc(lines, changed)
		if unchanged < 0 {
			unchanged = len(lines)
		}
		if folded := unchanged - 2*context; folded > 1 {
			kept = append(kept, lines[:context]...)
			kept = append(kept, line{"hunk", fmt.Sprintf("⋯ %d unchanged lines\n", folded)})
			lines = lines[context+folded:]
			continue
		}
		next := max(unchanged, 1)
		kept = append(kept, lines[:next]...)
		lines = lines[next:]
	}
	return kept
}
