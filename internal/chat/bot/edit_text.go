package bot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/util/lazy"
)

// editable is a call's arguments, as a person edits them in a chat. The gate refuses an edit of a masked one.
type editable struct {
	fields  []card.Field
	command string // the name of the field that is a shell command, if there is one
}

func editableOf(r *approval.Request, dir *approval.Directory) editable {
	wire := r.Wire(dir)
	return editable{fields: card.Fields(wire), command: card.CommandField(wire)}
}

var (
	editCommand = lazy.Regexp(`(?i)^/edit(@\w+)?([\s\p{Zs}]+|$)`)
	assignment  = lazy.Regexp(`^\s*([\w.-]+) *=`)
	inQuotes    = lazy.Regexp(`^["“„]([^"“”„]*)["”“]$`)
)

// readText reads lines of NAME=VALUE, or else the whole text as the new command. A shell command can
// itself start with NAME=, so only the exact name of one of its call's arguments counts as that.
func (c editable) readText(text string) typedEdit {
	text = editCommand().ReplaceAllString(withoutCodeMarks(withUnixLines(text)), "")
	text = withoutCodeMarks(text)
	var change typedEdit
	command, isShell := c.fieldNamed(c.command)
	switch {
	case text == "":
		change.mistake = "The edit is empty. Press “Edit” on the card to see what to write."
	case c.startsWithField(text):
		change = c.readAssignments(text)
	case isShell:
		change.set(command, text, true)
	case len(c.fields) == 1 && !assignment().MatchString(text):
		c.assign(&change, c.fields[0], text)
	default:
		change.mistake = c.noSuchField()
	}
	return change
}

// readAssignments reads a text that starts with NAME=. A value runs on until a line names another field.
func (c editable) readAssignments(text string) typedEdit {
	var named []card.Field
	var values []string
	for _, line := range strings.Split(text, "\n") {
		field, value, startsField := c.cutField(line)
		last := len(named) - 1
		switch {
		case startsField && slices.Contains(named, field):
			return typedEdit{mistake: fmt.Sprintf("Two lines start with %.64q. Give each argument once, or edit this call in the inbox.", field.Name+"=")}
		case startsField:
			named, values = append(named, field), append(values, value)
		case assignment().MatchString(line) && named[last].Name != c.command && !strings.Contains(named[last].Text, "\n"):
			return typedEdit{mistake: c.noSuchField()} // a misspelt name, and not more of a value that had one line
		default:
			values[last] += "\n" + line
		}
	}
	var change typedEdit
	for i, field := range named {
		c.assign(&change, field, withoutCodeMarks(values[i]))
	}
	return change
}

// assign gives a field the value that follows its name in a reply.
func (c editable) assign(change *typedEdit, field card.Field, value string) {
	if field.Name == c.command {
		change.set(field, value, true)
		return
	}
	for _, other := range c.fields {
		if countAssignments(value, other.Name) > countAssignments(field.Text, other.Name) {
			change.mistake = fmt.Sprintf("Put %.64q on a line of its own. If it is part of a value, edit this call in the inbox.", other.Name+"=")
			return
		}
	}
	// A card shows a text in quotes, so people type them.
	if field.IsString && inQuotes().MatchString(value) && !inQuotes().MatchString(field.Text) {
		value = inQuotes().ReplaceAllString(value, "$1")
		change.unquoted = true
	}
	change.set(field, value, false)
}

// countAssignments counts the places in the middle of a line at which a text has NAME=.
func countAssignments(text, name string) int {
	return strings.Count(strings.ToLower(strings.ReplaceAll(text, " =", "=")), " "+strings.ToLower(name)+"=")
}

func (c editable) startsWithField(text string) bool {
	firstLine, _, _ := strings.Cut(text, "\n")
	_, _, found := c.cutField(firstLine)
	return found
}

// cutField splits a line that starts with a field's name and an equals sign.
func (c editable) cutField(line string) (field card.Field, value string, found bool) {
	name, value, hasSign := strings.Cut(line, "=")
	field, found = c.fieldNamed(strings.TrimSpace(name))
	return field, value, hasSign && found
}

// fieldNamed forgives a phone's capital letter, except beside a shell command, where TIMEOUT=5 sets a variable.
func (c editable) fieldNamed(name string) (card.Field, bool) {
	at := slices.IndexFunc(c.fields, func(field card.Field) bool { return field.Name == name })
	if at < 0 && c.command == "" {
		at = slices.IndexFunc(c.fields, func(field card.Field) bool { return strings.EqualFold(field.Name, name) })
	}
	if at < 0 || name == "" {
		return card.Field{}, false
	}
	return c.fields[at], true
}

func (c editable) noSuchField() string {
	var names []string
	for _, field := range c.fields {
		if !field.Masked {
			names = append(names, fmt.Sprintf("%.64q", field.Name))
		}
	}
	if len(names) == 0 {
		return "This call has no argument to edit."
	}
	return "Start each line with an argument's name and =. You can edit " + approval.OneOf(names) + "."
}

// withoutCodeMarks trims a text, and unwraps it if all of it is one piece of code.
func withoutCodeMarks(text string) string {
	text = strings.TrimSpace(text)
	for _, mark := range []string{"```", "`"} {
		rest, opens := strings.CutPrefix(text, mark)
		inside, closes := strings.CutSuffix(rest, mark)
		if opens && closes && !strings.Contains(inside, mark) {
			return strings.TrimSpace(inside)
		}
	}
	return text
}

func withUnixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
