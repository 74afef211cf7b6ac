package api

// Session is the body of POST /v1/sessions/resume.
type Session struct {
	Session string `json:"session"`
	Agent   string `json:"agent,omitempty" doc:"Whose session it is. Needed if several agents have a stopped session of that name."`
}
