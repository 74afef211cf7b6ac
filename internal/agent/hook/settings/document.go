package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/assent/assent/internal/util/strictjson"
)

const space = " \t\r\n"

// document is a JSON object whose untouched parts keep every byte, and whose new parts follow its style.
type document struct {
	root    hujson.Value
	top     *hujson.Object
	newline string // empty in a file of one line
	indent  string
}

// parse reads a settings file. It refuses what the agent could not read, since the hook would then never run.
func parse(text []byte, commentsAllowed bool) (*document, error) {
	if len(bytes.Trim(text, space)) == 0 {
		text = []byte("{}\n")
	}
	if err := strictjson.Check(text); errors.Is(err, strictjson.ErrTooDeep) {
		return nil, err
	}
	root, err := hujson.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, isObject := root.Value.(*hujson.Object)
	if !isObject {
		return nil, errors.New("it does not hold a JSON object")
	}
	for value := range root.All() {
		if entries := entriesOf(value.Value); len(entries) > 0 && entries[len(entries)-1].last.AfterExtra != nil {
			line := 1 + bytes.Count(text[:entries[len(entries)-1].last.EndOffset], []byte("\n"))
			return nil, fmt.Errorf("line %d has a comma after the last item, which JSON does not allow", line)
		}
	}
	if !commentsAllowed && !root.IsStandard() {
		return nil, errors.New("it has comments, which this agent's JSON does not allow")
	}
	if err := strictjson.Check(withoutComments(root)); err != nil {
		return nil, err
	}
	d := &document{root: root, top: top, newline: "\n", indent: "  "}
	if bytes.Contains(text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(d.top.Members) > 0 {
		before := d.top.Members[0].Name.BeforeExtra
		if lineStart := bytes.LastIndexByte(before, '\n'); lineStart < 0 {
			d.newline, d.indent = "", ""
		} else {
			line := before[lineStart+1:]
			d.indent = string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
		}
	}
	return d, nil
}

// withoutComments is a value's text with its comments blanked out.
func withoutComments(value hujson.Value) []byte {
	value = value.Clone()
	value.Standardize()
	return value.Pack()
}

func sameJSON(a, b []byte) bool {
	a, errA := strictjson.Canonical(a)
	b, errB := strictjson.Canonical(b)
	return cmp.Or(errA, errB) == nil && bytes.Equal(a, b)
}

// member returns the named value of an object, or nil.
func member(of hujson.ValueTrimmed, name string) hujson.ValueTrimmed {
	if object, ok := of.(*hujson.Object); ok {
		if at := indexOf(object, name); at >= 0 {
			return object.Members[at].Value.Value
		}
	}
	return nil
}

func indexOf(object *hujson.Object, name string) int {
	return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return literal(m.Name.Value) == name })
}

// literal is a string's content, or another literal's text, or else empty.
func literal(value hujson.ValueTrimmed) string {
	text, _ := value.(hujson.Literal)
	return text.String()
}

// entry is an array's element, or an object's member from its name to its value.
type entry struct{ first, last *hujson.Value }

func entriesOf(container hujson.ValueTrimmed) (entries []entry) {
	switch c := container.(type) {
	case *hujson.Object:
		for i := range c.Members {
			entries = append(entries, entry{&c.Members[i].Name, &c.Members[i].Value})
		}
	case *hujson.Array:
		for i := range c.Elements {
			entries = append(entries, entry{&c.Elements[i], &c.Elements[i]})
		}
	}
	return entries
}

func (d *document) lineAt(depth int) string { return d.newline + strings.Repeat(d.indent, depth) }

// format lays out JSON of our own as a value at a depth.
func (d *document) format(text []byte, depth int) hujson.Value {
	if d.newline != "" {
		text, _ = jsontext.AppendFormat(nil, text, jsontext.WithIndent("\t")) // it is valid
		text = []byte(strings.NewReplacer("\t", d.indent, "\n", d.lineAt(depth)).Replace(string(text)))
	}
	value, _ := hujson.Parse(text)
	return value
}

// spaceBeforeNewEntry returns what goes before a new last entry. A comment that ended the container stays
// with the entry that it followed.
func (d *document) spaceBeforeNewEntry(closing *hujson.Extra, empty bool, depth int) hujson.Extra {
	comments := string(bytes.TrimRight(*closing, space))
	if comments != "" && d.newline == "" {
		comments = string(*closing) // with the newline that ends a comment
	}
	*closing = (*closing)[len(comments):]
	if empty {
		*closing = hujson.Extra(d.lineAt(depth - 1))
	}
	return hujson.Extra(comments + d.lineAt(depth))
}

func (d *document) addMember(object *hujson.Object, depth int, name, text string) {
	added := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: d.spaceBeforeNewEntry(&object.AfterExtra, len(object.Members) == 0, depth), Value: hujson.String(name)},
		Value: d.format([]byte(text), depth),
	}
	if d.newline != "" {
		added.Value.BeforeExtra = hujson.Extra(" ")
	}
	object.Members = append(object.Members, added)
}

func (d *document) addElement(array *hujson.Array, depth int, text []byte) {
	added := d.format(text, depth)
	added.BeforeExtra = d.spaceBeforeNewEntry(&array.AfterExtra, len(array.Elements) == 0, depth)
	array.Elements = append(array.Elements, added)
}

// prepareRemoval readies an entry for removal: it hands on the comments before it, and leaves no comma behind.
func prepareRemoval(entries []entry, at int, closing *hujson.Extra) {
	next := closing
	if at+1 < len(entries) {
		next = &entries[at+1].first.BeforeExtra
	}
	before := entries[at].first.BeforeExtra
	if comments := bytes.TrimRight(before, space); len(comments) > 0 {
		if bytes.IndexAny(*next, "\r\n") == 0 {
			before = comments
		}
		*next = slices.Concat(before, *next)
	}
	if at > 0 && next == closing {
		*closing = slices.Concat(entries[at-1].last.AfterExtra, *closing)
		entries[at-1].last.AfterExtra = nil
	}
	if len(entries) == 1 && len(bytes.Trim(*closing, space)) == 0 {
		*closing = nil
	}
}

func removeMember(object *hujson.Object, at int) {
	prepareRemoval(entriesOf(object), at, &object.AfterExtra)
	object.Members = slices.Delete(object.Members, at, at+1)
}

func removeElement(array *hujson.Array, at int) {
	prepareRemoval(entriesOf(array), at, &array.AfterExtra)
	array.Elements = slices.Delete(array.Elements, at, at+1)
}
