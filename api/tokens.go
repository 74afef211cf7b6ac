package api

import "time"

// Token is a token or a browser's sign-in, without its secret. Its Projects are those that it
// covers, which are no more than its person's or its owner's.
type Token struct {
	ID string `json:"id"`
	Identity
	// NoProjects keeps a token that covers nothing from looking like one that covers everything.
	NoProjects bool      `json:"no_projects,omitempty" doc:"It is refused, since its owner has none of its projects. Those are then in projects."`
	CreatedAt  time.Time `json:"created_at"`
	CreatedBy  string    `json:"created_by,omitempty" doc:"The admin who made it, or its sign-in link. Absent if that was on the gate's machine."`
	ExpiresAt  time.Time `json:"expires_at,omitzero"`
	Inbox      bool      `json:"inbox,omitempty" doc:"It is a browser's sign-in."`
}

// TokenSpec is the body of POST /v1/tokens. It names an Agent or a Person, and the rest is for an agent.
type TokenSpec struct {
	Agent    string   `json:"agent,omitempty"`
	Person   string   `json:"person,omitempty"`
	Owner    string   `json:"owner,omitempty" doc:"The person who alone decides this agent's requests."`
	Host     bool     `json:"host,omitempty" doc:"It may name a request's initiator and chat."`
	Guests   bool     `json:"guests,omitempty" doc:"With host: people who are not enrolled may decide their own requests."`
	Projects []string `json:"projects,omitzero" doc:"Leave it out for every project. An empty list is refused."`
}

// NewToken is a token that has just been made.
type NewToken struct {
	Token
	Secret   string   `json:"secret" doc:"The bearer token. It is in this reply only: the gate keeps just its hash."`
	Warnings []string `json:"warnings,omitempty" doc:"Sentences for the admin to read."`
}
