package api

import "encoding/json"

// Proposal is the body of POST /v1/proposals. Its fields mean what they do in a Submission.
type Proposal struct {
	Action    string          `json:"action"`
	Args      json.RawMessage `json:"args,omitempty" doc:"Must satisfy the action's schema."`
	Summary   string          `json:"summary,omitempty"`
	Project   string          `json:"project,omitempty"`
	Session   string          `json:"session,omitempty"`
	Cwd       string          `json:"cwd,omitempty"`
	ExpiresIn Duration        `json:"expires_in,omitempty"`
	Initiator string          `json:"initiator,omitempty"`
	Chat      string          `json:"chat,omitempty"`
	Ask       bool            `json:"ask,omitempty" doc:"Has no effect: a proposal always asks."`
}

// Action is something that the gate can run itself, once a person confirms it.
type Action struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema" doc:"The JSON Schema of its arguments."`
}

// Fact is something that the gate looked up for a proposal, such as the title of the task that it changes.
type Fact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}
