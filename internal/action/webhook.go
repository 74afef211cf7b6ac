package action

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
)

// minSecret, in bytes, is the least that Standard Webhooks allows.
const minSecret = 24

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

type webhook struct {
	url       string
	signer    *standardwebhooks.Webhook
	transport *http.Transport
}

func newWebhook(c config.Action) (runner, error) {
	text, err := config.ReadFile(c.SecretFile)
	if err != nil {
		return nil, fmt.Errorf("secret_file: %w", err)
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(string(text)), "whsec_"))
	usable := err == nil && len(key) >= minSecret
	if !usable {
		return nil, fmt.Errorf(`secret_file %s must hold whsec_ and then at least %d bytes in base64; make one with: echo "whsec_$(openssl rand -base64 32)"`,
			c.SecretFile, minSecret)
	}
	signer, err := standardwebhooks.NewWebhookRaw(key)
	if err != nil {
		return nil, fmt.Errorf("secret_file: %w", err)
	}
	// net/http sends a request again only on a reused connection, or over HTTP/2.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP1(true)
	return webhook{c.URL, signer, transport}.run, nil
}

// run posts the call once. It uses the bare transport, which follows no redirect, and whose errors leave out the URL.
func (w webhook) run(ctx context.Context, r *approval.Request, args []byte) api.Report {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := w.signed(ctx, r, args)
	if err != nil {
		return failed("It was not sent, because the call could not be built.")
	}
	response, err := w.transport.RoundTrip(request)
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

func (w webhook) signed(ctx context.Context, r *approval.Request, args []byte) (*http.Request, error) {
	now := time.Now()
	body, encodeErr := json.Marshal(event{
		Type: r.Tool, Timestamp: r.DecidedAt, Data: args,
		Agent: r.Agent, Project: r.Project, Initiator: r.Initiator, Chat: r.Chat.String(), DecidedBy: r.DecidedBy.Person,
	})
	signature, signErr := w.signer.Sign(r.ID, now, body)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err := errors.Join(encodeErr, signErr, err); err != nil {
		return nil, err
	}
	request.GetBody = nil // so that it could not be sent again in any case
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "assent")
	request.Header.Set(standardwebhooks.HeaderWebhookID, r.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, nil
}
