package mcpproxy

import (
	"fmt"

	"github.com/assent/assent/api"
)

// canTellOfEdit reports whether a note on a call's answer would reach the model. If it would not, the
// call takes no edit, since the model would believe that its own arguments had run.
func canTellOfEdit(call *message, called tool) bool {
	return !given(call.params.Task) && called.takesComment()
}

// withEdit is a tool call with a person's edit laid over its arguments. Every other value keeps its
// spelling, and the result is checked as a client's message is.
func withEdit(call *message, edit []byte) (*message, error) {
	if len(edit) == 0 {
		return call, nil
	}
	args, err := api.ApplyEdit(call.arguments(), edit)
	if err != nil {
		return nil, err
	}
	params, err := withMember(call.Params, "arguments", args)
	if err != nil {
		return nil, err
	}
	line, err := withMember(call.line, "params", params)
	if err != nil {
		return nil, err
	}
	return parseClient(line)
}

// withMember replaces one member of a JSON object.
func withMember(object []byte, name string, value []byte) ([]byte, error) {
	replaced, err := api.ApplyEdit(object, api.Object([]api.Field{{Name: name, Value: value}}))
	if err != nil {
		return nil, fmt.Errorf("replace the call's %s: %w", name, err)
	}
	return replaced, nil
}
