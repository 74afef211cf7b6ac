package action

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/webhook"
)

const mayHaveActed = "It may have taken effect: check before proposing it again."

// event is the body of a call, in the form that Standard Webhooks recommends.
type event struct {
	Type      string          `json:"type"`
	Timestamp time.Time       `json:"timestamp"`
	Data      json.RawMessage `json:"data"`
	Agent     string          `json:"agent"`
	Project   string          `json:"project,omitempty"`
	Initiator string          `json:"initiator,omitempty"`
	Chat      string          `json:"chat,omitempty"`
	DecidedBy string          `json:"decided_by"`
}

// urlRunner runs an action that has a url.
type urlRunner struct{ endpoint *webhook.Endpoint }

func newWebhook(c config.Action) (runner, error) {
	key, err := webhook.ReadSecret(c.SecretFile)
	if err != nil {
		return nil, err
	}
	endpoint, err := webhook.New(c.URL, key)
	if err != nil {
		return nil, err
	}
	return urlRunner{endpoint}.run, nil
}

// run posts the call once.
func (u urlRunner) run(ctx context.Context, r *approval.Request, args []byte) api.Report {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	call, err := json.Marshal(event{
		Type: r.Tool, Timestamp: r.DecidedAt, Data: args,
		Agent: r.Agent, Project: r.Project, Initiator: r.Initiator, Chat: r.Chat.String(), DecidedBy: r.DecidedBy.Person,
	})
	if err != nil {
		return failed("It was not sent, because the call could not be built.")
	}
	response, err := u.endpoint.Post(ctx, r.ID, call)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	switch {
	case err != nil && !connected.Load():
		return failed(fmt.Sprintf("It was not sent: %v.", err))
	case err != nil:
		return unknown(fmt.Sprintf("It may have arrived and taken effect, but no reply came: %v.", err))
	}
	defer func() { _ = response.Body.Close() }()
	var body head
	_, _ = io.Copy(&body, io.LimitReader(response.Body, maxOutput)) // the status is the answer
	switch status := response.StatusCode; {
	case status/100 == 2:
		return succeeded(body.String())
	case status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect:
		return failed(fmt.Sprintf("The server answered HTTP %d, a redirect, which is never followed. Correct the action's url.", status))
	case status/100 == 3: // which is also how many servers answer a POST that they have acted on
		return failed(fmt.Sprintf("The server answered HTTP %d, a redirect, which is never followed. %s", status, mayHaveActed))
	case status == http.StatusInternalServerError:
		return failed(fmt.Sprintf("The server answered HTTP %d. %s", status, mayHaveActed), body.String())
	case status/100 == 4 || status == http.StatusNotImplemented || status == http.StatusServiceUnavailable:
		return failed(fmt.Sprintf("The server answered HTTP %d.", status), body.String())
	default: // such as 502, 504 and 524: a proxy lost the real reply
		return unknown(fmt.Sprintf("The answer was HTTP %d. %s", status, mayHaveActed), body.String())
	}
}
