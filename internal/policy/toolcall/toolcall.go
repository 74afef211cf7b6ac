// Package toolcall knows what the arguments of shell and file tools mean.
package toolcall

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
	var fields struct {
		Command jsontext.Value `json:"command"`
	}
	if json.Unmarshal(args, &fields) != nil || fields.Command == nil {
		return Call{}
	}
	call := Call{Shell: true}
	_ = json.Unmarshal(fields.Command, &call.Command) // an argument list stays in the arguments
	return call
}

// RunsCode reports whether a call has an argument under one of the other names that tools give
// to a command line or a program.
func RunsCode(args []byte) bool {
	fields := readObject(args)
	return slices.ContainsFunc([]string{"cmd", "commands", "command_line", "argv", "script", "code"},
		func(key string) bool { return fields[key] != nil })
}

// Essence returns a shell call's arguments without the one in which agents describe the command
// in fresh words each time.
func Essence(args []byte) ([]byte, error) {
	var fields map[string]jsontext.Value
	if err := json.Unmarshal(args, &fields); err != nil {
		return nil, err
	}
	delete(fields, "description")
	return json.Marshal(fields, json.Deterministic(true))
}
