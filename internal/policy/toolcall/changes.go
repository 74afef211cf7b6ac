package toolcall

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json"
)

// What a change does to its file.
const (
	VerbWrite  = "write"  // replaces whatever is there
	VerbCreate = "create" // as a patch calls it; it too replaces whatever is there
	VerbEdit   = "edit"
	VerbDelete = "delete"
	VerbMove   = "move"
)

// maxCompared is the most text, in bytes, that is compared line by line in one edit.
const maxCompared = 256 << 10

// Change is a change to one file, as a person would review it.
type Change struct {
	Path string // as the call gives it
	Verb string
	// Diff is the hunks of a unified diff, with every line that the call holds. Line numbers count
	// from the start of the replaced text. A move's begins with "rename to PATH". A write's or a
	// creation's has no header, since the call does not tell what the file holds now.
	Diff    string
	MovedTo string // as the call gives it
}

// Changes reads a write, an edit or a patch. rest is a JSON object of the arguments that the changes
// do not show in full. If ok is false, the arguments must be shown as they are.
func Changes(tool string, args []byte) (changes []Change, rest []byte, ok bool) {
	fields := readObject(args)
	if IsPatch(tool) {
		changes = fields.takePatch()
	} else if access, _ := accessOf(tool); access == AccessWrite && fields["command"] == nil {
		changes = fields.takeEdits(tool)
	}
	if len(changes) == 0 {
		return nil, nil, false
	}
	rest, err := json.Marshal(fields, json.Deterministic(true))
	return changes, rest, err == nil
}

// take removes and returns the first of these arguments that is a string.
func (o object) take(keys ...string) (text string, ok bool) {
	for _, key := range keys {
		if text, ok := o.text(key); ok {
			delete(o, key)
			return text, true
		}
	}
	return "", false
}

func (o object) takePatch() []Change {
	text, _ := o.take(o.patchKey())
	sections, ok := readPatch(text)
	if !ok {
		return nil
	}
	changes := make([]Change, len(sections))
	for i, s := range sections {
		changes[i] = Change{Path: s.path, Verb: s.verb, MovedTo: s.movedTo}
		if s.movedTo != "" {
			changes[i].Diff = "rename to " + s.movedTo + "\n"
		}
		if len(s.body) > 0 {
			changes[i].Diff += strings.Join(s.body, "\n") + "\n"
		}
	}
	return changes
}

func (o object) takeEdits(tool string) []Change {
	name, _ := o.take("file_path", "path")
	if name == "" {
		return nil
	}
	// Other tools with a path and a content may append it, or post it somewhere.
	if replacesWhole(tool) {
		content, ok := o.take("content", "contents")
		if !ok {
			return nil
		}
		added, _ := markLines("+", content)
		return []Change{{Path: name, Verb: VerbWrite, Diff: added}}
	}
	if o["edits"] == nil {
		return o.takeEdit(name)
	}
	var edits []object
	if json.Unmarshal(o["edits"], &edits) != nil {
		return nil
	}
	delete(o, "edits")
	var changes []Change
	for _, edit := range edits {
		change := edit.takeEdit(name)
		if change == nil || len(edit) > 0 {
			return nil
		}
		changes = append(changes, change...)
	}
	return changes
}

func (o object) takeEdit(name string) []Change {
	before, hasBefore := o.take("old_string", "oldText")
	after, hasAfter := o.take("new_string", "newText")
	if !hasBefore || !hasAfter {
		return nil
	}
	if string(o["replace_all"]) == "false" { // which is what a diff says by itself
		delete(o, "replace_all")
	}
	return []Change{{Path: name, Verb: VerbEdit, Diff: Diff(before, after)}}
}

// Diff is one unified hunk. It leaves out no unchanged line, so that both texts can be read back from it.
func Diff(before, after string) string {
	if before == after || before == "" || after == "" || len(before)+len(after) > maxCompared {
		return replacement(before, after)
	}
	unified, err := udiff.ToUnified("", "", before, udiff.Lines(before, after), strings.Count(before, "\n")+1)
	_, hunks, found := strings.Cut(unified, "@@")
	hasHunks := err == nil && found
	if !hasHunks {
		return replacement(before, after)
	}
	return "@@" + hunks
}

// replacement is one hunk that removes all of before and adds all of after.
func replacement(before, after string) string {
	removed, removedCount := markLines("-", before)
	added, addedCount := markLines("+", after)
	header := fmt.Sprintf("@@ -%d,%d +%d,%d @@\n", min(removedCount, 1), removedCount, min(addedCount, 1), addedCount)
	return header + removed + added
}

// markLines starts each line of text with a diff's sign, and counts them.
func markLines(sign, text string) (marked string, count int) {
	var body strings.Builder
	for line := range strings.Lines(text) {
		count++
		body.WriteString(sign)
		body.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			body.WriteString("\n\\ No newline at end of file\n")
		}
	}
	return body.String(), count
}
