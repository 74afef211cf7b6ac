package api

// Chat is a bound chat or topic, as an admin sees it.
type Chat struct {
	Place    string   `json:"chat" doc:"SERVICE:ID, or SERVICE:ID:TOPIC."`
	Title    string   `json:"title,omitempty" doc:"A group's title, or the name of a private chat's owner."`
	Projects []string `json:"projects" doc:"What it covers, which for a private chat is no more than its owner does. Empty for every project."`
	// NoProjects keeps a chat that covers nothing from looking like one that covers everything.
	NoProjects bool   `json:"no_projects,omitempty" doc:"It covers nothing, since its owner has none of its projects. Those are then in projects."`
	Brief      bool   `json:"brief"`
	Private    bool   `json:"private,omitempty"`
	BoundBy    string `json:"bound_by,omitempty" doc:"Who bound a group from inside it. It never covers more than they do."`
	Problem    string `json:"problem,omitempty" doc:"Why the bot cannot write there."`
}

// ChatBinding is the body of POST /v1/chats. Its limits replace any that the chat had.
type ChatBinding struct {
	Place    string   `json:"chat" doc:"SERVICE:ID, or SERVICE:ID:TOPIC."`
	Projects []string `json:"projects,omitzero" doc:"Leave it out for every project. An empty list is refused."`
	Brief    bool     `json:"brief,omitempty" doc:"Shows only agent, tool and status there, and offers only Deny."`
}

// BoundChat is a chat that has just been bound.
type BoundChat struct {
	Chat
	Warnings []string `json:"warnings,omitempty" doc:"Sentences for the admin to read."`
}
