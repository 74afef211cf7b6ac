package card

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type blockKind int

const (
	commandBlock blockKind = iota // a shell command, as typed
	fieldsBlock                   // a line of "path: value" for each value
	stringBlock                   // one string of several lines, as it is
	diffBlock                     // a change to one file
	wordsBlock                    // what the agent says of its call
	proseBlock                    // a question or a plan
	choicesBlock                  // a question's choices, a line each
	editBlock                     // what a person changed in one argument, as a diff
)

// block is a part of a call's arguments that is shown in a frame of its own. It is not yet escaped.
type block struct {
	kind blockKind
	verb string // of a diffBlock
	path string // the file or the argument that it is about; for prose and choices, the gate's label
	text string

	loss    string // of a diffBlock: the gate's words on what it replaces
	empties bool   // it is a diffBlock that writes a file with nothing in it
}

func (b block) noun() string {
	if b.kind == diffBlock {
		return "change"
	}
	return "argument"
}

// A nested value is spread over lines that each repeat its path. Past these limits it stays on one
// line, so that what is shown cannot be many times larger than what was sent.
const (
	maxSpreadDepth  = 6
	maxSpreadPath   = 80
	maxSpreadValues = 1000
)

// argumentBlocks is how every surface shows arguments. Nothing is left out, and arguments that
// differ in more than order never give the same blocks: a string that shares a block is quoted, so
// it cannot pass for a number or for the next argument. A command, if given, is the argument of that name.
// The arguments named in shownElsewhere are the caller's to show.
func argumentBlocks(args []byte, command string, shownElsewhere ...string) []block {
	value := jsontext.Value(args)
	if !value.IsValid() {
		return []block{{kind: fieldsBlock, text: string(args)}}
	}
	if value.Kind() != '{' {
		return []block{{kind: fieldsBlock, text: oneLine(value)}}
	}
	var blocks []block
	if command != "" {
		blocks = append(blocks, block{kind: commandBlock, text: command})
	}
	l := layout{spare: maxSpreadValues}
	for _, m := range members(value, len(value)) {
		name := m.step[1:]
		if (command == "" || name != "command") && !slices.Contains(shownElsewhere, name) {
			l.place(name, m.value, 1)
		}
	}
	if len(l.fields) > 0 {
		blocks = append(blocks, block{kind: fieldsBlock, text: strings.Join(l.fields, "\n")})
	}
	return append(blocks, l.blocks...)
}

// layout sorts values into those that take a line and those that take a block.
type layout struct {
	fields []string
	blocks []block
	spare  int // how many more nested values may be spread
}

func (l *layout) place(path string, value jsontext.Value, depth int) {
	if text, ok := multiline(value); ok {
		l.blocks = append(l.blocks, block{kind: stringBlock, path: path, text: text})
		return
	}
	if depth < maxSpreadDepth && len(path) <= maxSpreadPath {
		if inner := members(value, l.spare); worthSpreading(value, inner) {
			l.spare -= len(inner)
			for _, m := range inner {
				l.place(path+m.step, m.value, depth+1)
			}
			return
		}
	}
	l.fields = append(l.fields, path+": "+oneLine(value))
}

// worthSpreading keeps a list of simple values on one line.
func worthSpreading(value jsontext.Value, inner []member) bool {
	for _, m := range inner {
		if _, tall := multiline(m.value); tall || value.Kind() == '{' || m.value.Kind() == '{' {
			return true
		}
	}
	return false
}

func multiline(value jsontext.Value) (string, bool) {
	if value.Kind() != '"' {
		return "", false
	}
	text, err := jsontext.AppendUnquote(nil, value)
	return string(text), err == nil && bytes.ContainsRune(text, '\n')
}

// member is a value inside an object or array, and the step that leads to it: .name or [0].
type member struct {
	step  string
	value jsontext.Value
}

// members lists what a valid object or array holds. It returns none for any other value, or when
// there are more than most.
func members(value jsontext.Value, most int) []member {
	kind := value.Kind()
	if kind != '{' && kind != '[' {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	_, _ = dec.ReadToken() // the bracket
	var found []member
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		if len(found) == most {
			return nil
		}
		var step string
		if kind == '[' {
			step = "[" + strconv.Itoa(len(found)) + "]"
		} else if name, err := dec.ReadToken(); err == nil {
			step = "." + keyText(name.String())
		}
		inner, err := dec.ReadValue()
		if err != nil {
			return nil
		}
		end := int(dec.InputOffset())
		found = append(found, member{step, value[end-len(inner) : end]})
	}
	return found
}

// stringMember is the text of an object's member, or "" if it has no string of that name.
func stringMember(object []member, name string) string {
	for _, m := range object {
		if m.step == "."+name && m.value.Kind() == '"' {
			text, _ := jsontext.AppendUnquote(nil, m.value) // members has read it
			return string(text)
		}
	}
	return ""
}

// inOneLine joins the fields and the strings among some blocks.
func inOneLine(blocks []block) string {
	var fields []string
	for _, b := range blocks {
		if b.kind == stringBlock {
			fields = append(fields, b.path+": "+quoted(b.text))
		} else {
			fields = append(fields, strings.ReplaceAll(b.text, "\n", ", "))
		}
	}
	return strings.Join(fields, ", ")
}

// oneLine writes a valid value much as JSON does, but leaves invisible characters in, to be
// escaped and counted like those of any other text.
func oneLine(value jsontext.Value) string {
	var out strings.Builder
	dec := jsontext.NewDecoder(bytes.NewBuffer(value))
	for {
		parent, before := dec.StackIndex(dec.StackDepth())
		token, err := dec.ReadToken()
		if err != nil {
			return out.String()
		}
		switch kind := token.Kind(); {
		case before == 0 || kind == '}' || kind == ']':
		case parent == '{' && before%2 == 1:
			out.WriteString(": ")
		default:
			out.WriteString(", ")
		}
		if token.Kind() == '"' {
			out.WriteString(quoted(token.String()))
		} else {
			out.WriteString(token.String())
		}
	}
}

func keyText(key string) string {
	if isWord(key) {
		return key
	}
	return quoted(key)
}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func quoted(s string) string { return `"` + quoteEscapes.Replace(s) + `"` }
