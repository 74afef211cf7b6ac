package card

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/redact"
)

// Field is one top-level argument, as a form shows it.
type Field struct {
	Name string
	// Text is a string's own text, or else the value as JSON. Nothing in it is escaped.
	Text     string
	IsString bool
	Masked   bool // it holds a mask, so it cannot be edited
}

// Fields lists a request's arguments for a form.
func Fields(r api.Request) []Field { return fieldsOf(r.Args, r.Masked > 0) }

func fieldsOf(object []byte, hasMasks bool) []Field {
	members, _ := api.Fields(object) // what is no object has none
	fields := make([]Field, len(members))
	for i, m := range members {
		fields[i] = Field{Name: m.Name, Text: string(m.Value), Masked: hasMasks && redact.HasMask(m.Name+string(m.Value))}
		if text, err := jsontext.AppendUnquote(nil, m.Value); err == nil {
			fields[i].Text, fields[i].IsString = string(text), true
		}
	}
	return fields
}

// EditableFields lists the arguments that a person can edit. It is empty if the request takes no edit.
func EditableFields(r api.Request) []Field {
	if !r.Editable {
		return nil
	}
	return slices.DeleteFunc(Fields(r), func(f Field) bool { return f.Masked })
}

// CommandField names the argument that is a shell command, or is empty.
func CommandField(r api.Request) string {
	const name = "command"
	isCommand := func(f Field) bool { return f.Name == name && f.IsString }
	if toolcall.IsPatch(r.Tool) || !slices.ContainsFunc(Fields(r), isCommand) {
		return ""
	}
	return name
}

// Diff is the difference between two texts, as the text of a BlockDiff.
func Diff(before, after string) string { return toolcall.Diff(before, after) }

// Typed reads what a person typed in place of the field's Text. The error is a sentence for them.
func (f Field) Typed(text string) (api.Field, error) {
	if f.IsString {
		quoted, err := jsontext.AppendQuote(nil, text)
		if err != nil {
			return api.Field{}, errors.New("the new value is not valid UTF-8")
		}
		return api.Field{Name: f.Name, Value: quoted}, nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return api.Field{}, fmt.Errorf(`%.64q is not a text, so write its new value as JSON, such as 90, 12.5, true or ["a", "b"]`, f.Name)
	}
	return api.Field{Name: f.Name, Value: compact.Bytes()}, nil
}

// editBlocks shows each edited argument as a difference from the agent's own.
func editBlocks(r api.Request) []block {
	if len(r.Edit) == 0 {
		return nil
	}
	original := map[string]Field{}
	for _, f := range fieldsOf(r.OriginalArgs, false) {
		original[f.Name] = f
	}
	var blocks []block
	for _, f := range fieldsOf(r.Edit, false) {
		_, lines, _ := strings.Cut(toolcall.Diff(original[f.Name].asLines(), f.asLines()), "\n") // without the header of its one hunk
		blocks = append(blocks, block{kind: editBlock, path: f.Name, text: strings.TrimSuffix(lines, "\n")})
	}
	return blocks
}

// asLines is the field's value for a diff. A number gets its name, so that the diff's sign is not read as its own.
func (f Field) asLines() string {
	if f.IsString {
		return f.Text + "\n"
	}
	return keyText(f.Name) + ": " + f.Text + "\n"
}

// editLines says on a card who edited the call, and how.
func (c call) editLines(t *Text, show extent) {
	for _, b := range c.edits[:min(len(c.edits), show.others)] {
		c.caption(t, b, show.label)
		t.drawnWithin(b.text, min(show.block, show.words), b.draw)
	}
	if len(c.edits) > show.others {
		t.line("✂️ and " + count(len(c.edits)-show.others, "more edited argument"))
	}
}
