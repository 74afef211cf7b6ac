package api

import "time"

// Callback is the body of a message that the gate posts to the url of a [callbacks.NAME] section,
// signed as Standard Webhooks describes. It is news, and never leave to run: only a claim is that.
type Callback struct {
	Type      string    `json:"type" doc:"request. and then the status that the request reached, or the outcome with which it ended, such as request.approved or request.succeeded."`
	Timestamp time.Time `json:"timestamp" doc:"When that happened."`
	Data      Request   `json:"data" doc:"The request as it stood then, masked."`
}
