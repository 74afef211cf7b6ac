package api

// Session is the body of POST /v1/sessions/resume.
type Session struct {
	Session string `json:"session"`
}
