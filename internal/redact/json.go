package redact

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/internal/strictjson"
)

// JSON masks the secrets in a call's arguments, and counts the masks. The result
// is compact, and keeps the order of keys and every digit of numbers. A field
// with a secret's name becomes Mask, whatever it holds, unless that is empty, a
// boolean, or a variable that the call expands. Other strings are masked as by
// Text, and an argument vector as one command. The error is strictjson.Check's.
func JSON(data []byte) (masked []byte, count int, err error) {
	if err := strictjson.Check(data); err != nil {
		return nil, 0, err
	}
	doc := document{data: data}
	if err := doc.parse(); err != nil {
		return nil, 0, fmt.Errorf("%w: %w", strictjson.ErrMalformed, err)
	}
	doc.out = make([]byte, 0, len(data))
	doc.write(0, false)
	return doc.out, doc.count, nil
}

// A node is a value or a key. Its children follow it in document.nodes.
type node struct {
	text string // a string's content, or a number or literal as written
	next int    // the index after its last descendant
	kind jsontext.Kind
	key  bool
}

type document struct {
	data  []byte
	nodes []node
	call  *scope // nil until something might be masked
	out   []byte
	count int
}

func (d *document) parse() error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(d.data), jsontext.AllowDuplicateNames(true)) // already checked
	d.nodes = make([]node, 0, 1+bytes.Count(d.data, []byte(","))+bytes.Count(d.data, []byte(`":`)))
	var open []int
	for len(d.nodes) == 0 || len(open) > 0 {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		switch kind := token.Kind(); kind {
		case '{', '[':
			open = append(open, len(d.nodes))
			d.nodes = append(d.nodes, node{kind: kind})
		case '}', ']':
			d.nodes[open[len(open)-1]].next = len(d.nodes)
			open = open[:len(open)-1]
		default:
			parent, position := dec.StackIndex(dec.StackDepth())
			d.nodes = append(d.nodes, node{token.String(), len(d.nodes) + 1, kind, parent == '{' && position%2 == 1})
		}
	}
	return nil
}

func (d *document) scope() *scope {
	if d.call == nil {
		d.call = &scope{}
		for _, n := range d.nodes {
			if n.kind == '"' && !n.key {
				d.call.learn(n.text)
			}
		}
	}
	return d.call
}

// write appends node i. inEnv says that it lies in a list of environment variables.
func (d *document) write(i int, inEnv bool) {
	switch n := d.nodes[i]; n.kind {
	case '{':
		d.writeObject(i, inEnv)
	case '[':
		d.writeArray(i, inEnv)
	case '"':
		d.writeString(n.text, d.secrets(n.text))
	default:
		d.out = append(d.out, n.text...)
	}
}

func (d *document) secrets(s string) []span {
	found := find(s)
	if len(found) == 0 {
		return nil
	}
	return d.scope().secrets(s, found)
}

func (d *document) writeString(s string, secrets []span) {
	d.count += len(secrets)
	d.out, _ = jsontext.AppendQuote(d.out, cover(s, secrets)) // fails only on invalid UTF-8, and masks cover ASCII
}

func (d *document) writeObject(object int, inEnv bool) {
	d.out = append(d.out, '{')
	label := d.label(object)
	for key := object + 1; key < d.nodes[object].next; key = d.nodes[key+1].next {
		if key > object+1 {
			d.out = append(d.out, ',')
		}
		name := d.nodes[key].text
		d.writeString(name, nil)
		d.out = append(d.out, ':')
		if label != "" && equalsAny(name, "value") {
			name = label
		}
		d.writeField(name, key+1, inEnv)
	}
	d.out = append(d.out, '}')
}

// label returns the name in an object like {"name":"API_KEY","value":"x"}.
func (d *document) label(object int) string {
	for key := object + 1; key < d.nodes[object].next; key = d.nodes[key+1].next {
		if equalsAny(d.nodes[key].text, "name", "key") && d.nodes[key+1].kind == '"' {
			return d.nodes[key+1].text
		}
	}
	return ""
}

func (d *document) writeField(name string, i int, inEnv bool) {
	value := d.nodes[i]
	secret := secretName(name) && d.holdsData(i)
	var secrets []span
	if value.kind == '"' && !secret {
		secrets = d.secrets(value.text)
	}
	if secret || len(secrets) > 0 {
		variable := inEnv || name == strings.ToUpper(name)
		if call := d.scope(); call.expands(name) || call.indirect && variable || d.holdsExpanded(i) {
			secret, secrets = false, nil
		}
	}
	switch {
	case secret:
		d.writeString(Mask, nil)
		d.count++
	case value.kind == '"':
		d.writeString(value.text, secrets)
	default:
		d.write(i, inEnv || equalsAny(name, "env", "envs", "environment", "vars", "variables"))
	}
}

// holdsData reports whether masking node i would hide anything but a setting.
func (d *document) holdsData(i int) bool {
	switch n := d.nodes[i]; n.kind {
	case '{', '[':
		return n.next > i+1
	case '"':
		return n.text != "" && n.text != Mask
	default:
		return n.kind == '0'
	}
}

// holdsExpanded reports whether an object or array defines a variable that the
// call expands.
func (d *document) holdsExpanded(i int) bool {
	for _, n := range d.nodes[i+1 : d.nodes[i].next] {
		if name, _, _ := strings.Cut(n.text, "="); n.kind == '"' && len(name) <= longestName && d.scope().expands(name) {
			return true
		}
	}
	return false
}

func (d *document) writeArray(array int, inEnv bool) {
	d.out = append(d.out, '[')
	command, isCommand := d.command(array)
	secrets := d.secrets(command)
	offset := 0 // of element i in command
	for i := array + 1; i < d.nodes[array].next; i = d.nodes[i].next {
		if i > array+1 {
			d.out = append(d.out, ',')
		}
		if !isCommand {
			d.write(i, inEnv)
			continue
		}
		arg, own := d.nodes[i].text, 0
		for ; own < len(secrets) && secrets[own].start < offset+len(arg); own++ {
			secrets[own] = span{secrets[own].start - offset, secrets[own].end - offset}
		}
		d.writeString(arg, secrets[:own])
		secrets, offset = secrets[own:], offset+len(arg)+len(" ")
	}
	d.out = append(d.out, ']')
}

// command joins an array of strings with spaces, if it reads as an argument
// vector: it has a flag, or begins with a familiar program.
func (d *document) command(array int) (string, bool) {
	args := d.nodes[array+1 : d.nodes[array].next]
	isCommand := len(args) > 0 && roleOf(args[0].text) != unfamiliar
	for _, arg := range args {
		if arg.kind != '"' {
			return "", false
		}
		isCommand = isCommand || at(arg.text, 0) == '-' && isLetter(at(strings.TrimLeft(arg.text, "-"), 0))
	}
	if !isCommand {
		return "", false
	}
	var line strings.Builder
	for _, arg := range args {
		line.WriteString(arg.text)
		line.WriteByte(' ')
	}
	return strings.TrimSuffix(line.String(), " "), true
}
