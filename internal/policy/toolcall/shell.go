package toolcall

import (
	"bytes"
	"iter"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The arguments in which a shell call gives its command's standard input. It has at most one.
const (
	// ArgInput holds the whole input.
	ArgInput = "stdin"
	// ArgSecretInput holds a digest of an input that may be a password. Its name gets it masked.
	ArgSecretInput = "stdin_secret"
	// ArgUnseenInput says why an input could not be included. No grant covers such a call.
	ArgUnseenInput = "stdin_unseen"
)

// ShellCall is what a shell tool is asked to run. With neither Line nor Argv, the command is empty
// or has a shape that no shell tool takes, and Malformed tells which.
type ShellCall struct {
	Line      string   // shell syntax
	Argv      []string // or one program and its arguments
	Dir       string   // where it starts, if the call says so; may be relative
	Malformed bool

	Input       string // its standard input, if the call gives it
	UnseenInput bool   // it has some that the call does not give
}

// IsPatch reports whether the tool's "command" is a patch, and not something to run.
func IsPatch(tool string) bool { return tool == "apply_patch" }

// Shell reads a call to any tool, other than a patch tool, that has a "command" argument.
func Shell(tool string, args []byte) (call ShellCall, ok bool) {
	fields := readObject(args)
	command, found := fields["command"]
	if !found || IsPatch(tool) {
		return ShellCall{}, false
	}
	line, isLine := fields.text("command")
	var argv []string
	isList := command.Kind() == '[' && json.Unmarshal(command, &argv) == nil
	call = ShellCall{Line: line, Malformed: !isLine && !isList}
	if isList {
		call.Argv = argv
	}
	for _, key := range []string{"dir_path", "directory", "working_directory", "workdir", "cwd"} {
		if dir, _ := fields.text(key); dir != "" {
			call.Malformed = call.Malformed || (call.Dir != "" && call.Dir != dir)
			call.Dir = dir
		}
	}
	call.Input, _ = fields.text(ArgInput)
	call.UnseenInput = fields[ArgUnseenInput] != nil
	return call, true
}

// object is a call's arguments by name. It is nil if they are not a JSON object.
type object map[string]jsontext.Value

// readObject copies nothing: each value is a part of args, which may hold a whole file.
func readObject(args []byte) object {
	whole := jsontext.Value(args)
	if whole.Kind() != '{' || !whole.IsValid() {
		return nil
	}
	return maps.Collect(members(args))
}

// members yields those of a valid JSON object, in their order.
func members(args []byte) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(args)) // a Buffer is read in place
		_, _ = decoder.ReadToken()
		for decoder.PeekKind() == '"' {
			token, _ := decoder.ReadToken()
			name := token.String()
			value, _ := decoder.ReadValue()
			end := int(decoder.InputOffset())
			if !yield(name, args[end-len(value):end:end]) {
				return
			}
		}
	}
}

func (o object) text(key string) (text string, ok bool) {
	unquoted, ok := unquote(o[key])
	return string(unquoted), ok
}

// unquote reads a value that is a string.
func unquote(value jsontext.Value) (text []byte, ok bool) {
	if value.Kind() != '"' {
		return nil, false
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(value)), value)
	return text, err == nil
}

// texts reads a string or a list of strings. An absent or null argument is an empty list.
func (o object) texts(key string) (texts []string, ok bool) {
	if text, ok := o.text(key); ok {
		return []string{text}, true
	}
	if o[key] == nil {
		return nil, true
	}
	err := json.Unmarshal(o[key], &texts)
	return texts, err == nil
}
