package redact

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// A node is a value or a key. Its children follow it in document.nodes.
type node struct {
	text string // a string's content, or a number or literal as written
	next int    // the index after its last descendant
	kind jsontext.Kind
}

// A document is a call's arguments while they are being masked.
type document struct {
	reader
	takesPatch   bool // the tool's "command" is a patch, and nothing runs it
	nodes        []node
	found        []nodeSecrets // in the order of their nodes
	descriptions []int         // the nodes in which the agent describes its call
	table        maskTable
}

type nodeSecrets struct {
	node    int
	secrets []secret
}

func (d *document) parse(data []byte) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true)) // already checked
	d.nodes = make([]node, 0, roomForNodes(data))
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
			d.nodes = append(d.nodes, node{text: token.String(), next: len(d.nodes) + 1, kind: kind})
		}
	}
	return nil
}

// roomForNodes is about how many nodes a document has. The quick guess also counts the commas inside
// strings, which in a file's body would reserve many times its size, so a high one is checked.
func roomForNodes(data []byte) int {
	guess := 1 + bytes.Count(data, []byte(",")) + bytes.Count(data, []byte(`":`))
	if guess <= 256 {
		return guess
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	tokens := 0
	for {
		if _, err := dec.ReadToken(); err != nil { // the end
			return tokens
		}
		tokens++
	}
}

// member returns the first string that an object holds under one of these keys.
func (d *document) member(object int, keys ...string) string {
	for key := object + 1; key < d.nodes[object].next; key = d.nodes[key+1].next {
		if d.nodes[key+1].kind == '"' && equalsAny(d.nodes[key].text, keys...) {
			return d.nodes[key+1].text
		}
	}
	return ""
}

func (d *document) record(node int, found []secret) {
	if len(found) > 0 {
		d.found = append(d.found, nodeSecrets{node, found})
	}
}

// mask puts masks in the place of what was found, and counts them.
func (d *document) mask() (total int) {
	if len(d.found) > 0 {
		d.usage.propagate()
		for _, n := range d.nodes {
			d.table.reserve(n.text)
		}
	}
	for _, f := range d.found {
		n := &d.nodes[f.node]
		masked, count := d.table.replace(n.text, d.usage.maskable(f.secrets))
		if count > 0 {
			n.text, n.kind = masked, '"'
		}
		total += count
	}
	for _, i := range d.descriptions {
		masked, count := d.table.replaceInWords(d.nodes[i].text)
		d.nodes[i].text = masked
		total += count
	}
	return total
}

// write appends node i to out.
func (d *document) write(out []byte, i int) []byte {
	n := d.nodes[i]
	if n.kind == '"' {
		out, _ = jsontext.AppendQuote(out, n.text) // fails only on invalid UTF-8, and masks cover whole characters
		return out
	}
	if n.kind != '{' && n.kind != '[' {
		return append(out, n.text...)
	}
	out = append(out, byte(n.kind))
	position := 0
	for child := i + 1; child < n.next; child = d.nodes[child].next {
		if n.kind == '{' && position%2 == 1 {
			out = append(out, ':')
		} else if position > 0 {
			out = append(out, ',')
		}
		out = d.write(out, child)
		position++
	}
	if n.kind == '{' {
		return append(out, '}')
	}
	return append(out, ']')
}
