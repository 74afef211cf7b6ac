// Package toolcall knows what the arguments of shell and file tools mean.
package toolcall

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
)

// Call is a tool call, as far as its meaning is known.
type Call struct {
	// Shell says that the tool runs Command. Any tool with a "command" argument counts, because
	// that is the careful reading: a grant on it then covers one command, not the whole tool.
	Shell bool
	// Command is empty when the argument is not a string.
	Command string
}

// Read interprets a call's arguments, which are valid JSON.
func Read(args []byte) Call {
	fields := readObject(args)
	command, _ := fields.text("command") // an argument list stays in the arguments
	return Call{Shell: fields["command"] != nil, Command: command}
}

// Essence returns a shell call's arguments without the one in which agents describe the command
// in fresh words each time.
func Essence(args []byte) ([]byte, error) {
	var fields map[string]jsontext.Value
	if err := json.Unmarshal(args, &fields); err != nil {
		return nil, fmt.Errorf("read a call's arguments: %w", err)
	}
	delete(fields, "description")
	return json.Marshal(fields, json.Deterministic(true))
}

// TrimPatch returns a call's arguments without any white space around its patch, as Codex shows them at
// its prompt. Any other call's stay as they are.
func TrimPatch(tool string, args []byte) ([]byte, error) {
	if !IsPatch(tool) {
		return args, nil
	}
	patch := Read(args).Command
	trimmed := strings.TrimSpace(patch)
	if trimmed == patch {
		return args, nil
	}
	quoted, err := jsontext.AppendQuote(nil, trimmed)
	if err != nil {
		return nil, fmt.Errorf("write a patch: %w", err)
	}
	return api.ApplyEdit(args, api.Object([]api.Field{{Name: "command", Value: quoted}}))
}
