package scope

import (
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/internal/approval"
)

// IsIncidental reports whether an argument beside a command changes nothing about what runs: it
// explains the command, or says how long to wait for it and how much of its output to keep.
func IsIncidental(name string, value jsontext.Value) bool {
	switch name {
	case "description", "justification", "explanation":
		return true
	case "timeout", "timeout_ms", "timeout_seconds", "yield_time_ms", "block_until_ms", "delay_ms",
		"max_output_tokens", "max_output_length", "max_output_chars", "max_output_bytes":
		return value.Kind() == '0' || value.Kind() == 'n' // a tool might paste any other value into its command line
	case "run_in_background", "is_background", "dangerouslyDisableSandbox":
		return value.Kind() == 'f' // the same as leaving it out
	}
	return false
}

// ofCommand is the scope of one command in one directory, with every argument that matters.
func (c Call) ofCommand(kind approval.ScopeKind, args arguments) (Scope, error) {
	maps.DeleteFunc(args, IsIncidental)
	essential, err := json.Marshal(args, json.Deterministic(true))
	if err != nil {
		return Scope{}, fmt.Errorf("write a command's arguments: %w", err)
	}
	c.Args = essential
	return Scope{Kind: kind, Parts: c.exact().Parts, Code: kind == approval.ScopeCall}, nil
}

// Settings are the arguments of a shell call that matter, such as the machine or the container. They
// leave out its command, its folder, whether it runs in the background, and whether it asks to leave
// the sandbox. They are empty for a call that has none, or no command.
func Settings(canonical []byte) (string, error) {
	var args arguments
	if err := json.Unmarshal(canonical, &args); err != nil {
		return "", fmt.Errorf("read a call's arguments: %w", err)
	}
	if args["command"] == nil {
		return "", nil
	}
	maps.DeleteFunc(args, IsIncidental)
	others := []string{"command", "dir_path", "directory", "working_directory", "workdir", "cwd", "run_in_background", "is_background"}
	for _, name := range append(others, sandboxArguments...) {
		delete(args, name)
	}
	if len(args) == 0 {
		return "", nil
	}
	settings, err := json.Marshal(args, json.Deterministic(true))
	if err != nil {
		return "", fmt.Errorf("write a command's arguments: %w", err)
	}
	return string(settings), nil
}

// sandboxArguments are those with which a model asks its agent for more than the agent's own sandbox gives.
var sandboxArguments = []string{
	"dangerouslyDisableSandbox", "with_escalated_permissions", "sandbox_permissions", "additional_permissions", "required_permissions",
}

// AsksToLeaveSandbox reports whether a call's arguments tell the agent not to use its own sandbox.
func AsksToLeaveSandbox(canonical []byte) bool {
	var args arguments
	if json.Unmarshal(canonical, &args) != nil {
		return true
	}
	for _, name := range sandboxArguments {
		switch string(args[name]) {
		case "", "false", "null", "[]", "{}", `"use_default"`:
		default:
			return true
		}
	}
	return false
}
