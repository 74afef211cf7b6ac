package mcpserve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/util/strictjson"
)

const onlyProposes = "This only proposes: nothing happens unless a person confirms it. Call it only when the user has asked for this, and only once."

// object is a JSON object whose members keep every digit.
type object map[string]json.RawMessage

func (s *server) addProposer(action api.Action, projects []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // how the SDK refuses a schema
			err = fmt.Errorf("%v", cause)
		}
	}()
	schema, projectArg := action.Schema, ""
	if s.Project == "" && len(projects) != 1 {
		schema, projectArg, err = withProject(schema, projects)
		if err != nil {
			return err
		}
	}
	s.mcp.AddTool(&mcp.Tool{
		Name: action.Name, Description: strings.TrimSpace(action.Description + "\n\n" + onlyProposes), InputSchema: schema,
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)},
	}, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return s.propose(ctx, action.Name, call.Params.Arguments, projectArg), nil
	})
	return nil
}

// withProject adds an argument that names the proposal's project, and returns its name.
func withProject(text json.RawMessage, projects []string) (_ json.RawMessage, name string, err error) {
	schema, properties := object{}, object{}
	if err := json.Unmarshal(text, &schema); err != nil {
		return nil, "", fmt.Errorf("decode the schema: %w", err)
	}
	if schema["properties"] != nil {
		if err := json.Unmarshal(schema["properties"], &properties); err != nil {
			return nil, "", fmt.Errorf("decode the schema's properties: %w", err)
		}
	}
	name = "project"
	if properties[name] != nil {
		name = "assent_project"
	}
	properties[name] = encode(struct {
		Type        string   `json:"type"`
		Enum        []string `json:"enum,omitempty"`
		Description string   `json:"description"`
	}{"string", projects, "The project that this belongs to. Leave it out unless the user named one, or the gate asks for one."})
	schema["properties"] = encode(properties)
	return encode(schema), name, nil
}

// encode is for values that hold only strings and valid JSON, which cannot fail.
func encode[T any](value T) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}

// takeProject moves the project out of a proposal's arguments.
func takeProject(p *api.Proposal, name string) error {
	if name == "" || len(p.Args) == 0 {
		return nil
	}
	if err := strictjson.Check(p.Args); err != nil { // decoding would hide a repeated key
		return err
	}
	var args object
	if json.Unmarshal(p.Args, &args) != nil {
		return errors.New("the arguments must be a JSON object")
	}
	if args[name] == nil {
		return nil
	}
	if json.Unmarshal(args[name], &p.Project) != nil {
		return fmt.Errorf("%s must be a string", name)
	}
	delete(args, name)
	p.Args = encode(args)
	return nil
}

func (s *server) propose(ctx context.Context, action string, args json.RawMessage, projectArg string) *mcp.CallToolResult {
	proposal := api.Proposal{Action: action, Args: args, Project: s.Project}
	if err := takeProject(&proposal, projectArg); err != nil {
		return refusal("No request was sent: " + err.Error() + ".")
	}
	// Asking first tells a gate that is down from a reply that was lost.
	if _, err := s.Gate.Identity(ctx); err != nil {
		return notSent(err)
	}
	r, err := s.Gate.Propose(ctx, proposal)
	interrupted := err != nil && ctx.Err() != nil
	switch {
	case interrupted || errors.Is(err, client.ErrUnreachable):
		return refusal("Nothing was done. The gate's reply was lost, so a card may or may not appear: ask the user before you propose this again.")
	case err != nil:
		return notSent(err)
	}
	result := describe(r)
	result.IsError = r.Status != api.StatusPending && r.Status != api.StatusApproved
	return result
}
