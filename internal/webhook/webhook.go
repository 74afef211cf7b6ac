// Package webhook posts messages that are signed as Standard Webhooks describes. Actions and callbacks share it.
package webhook

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/assent/assent/internal/config"
)

const (
	// minSecret, in bytes, is the least that Standard Webhooks allows.
	minSecret = 24
	// maxHeaders bounds the headers of a reply, in bytes.
	maxHeaders = 256 << 10
)

// ReadSecret returns the key in a secret_file. No error repeats what the file holds.
func ReadSecret(file string) ([]byte, error) {
	text, err := config.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("secret_file: %w", err)
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(string(text)), "whsec_"))
	usable := err == nil && len(key) >= minSecret
	if !usable {
		return nil, fmt.Errorf(`secret_file %s must hold whsec_ and then at least %d bytes in base64; make one with: echo "whsec_$(openssl rand -base64 32)"`,
			file, minSecret)
	}
	return key, nil
}

// Endpoint is an address from the configuration, with the key that signs what is posted there.
type Endpoint struct {
	url       string
	signer    *standardwebhooks.Webhook
	transport *http.Transport
}

// New takes a key from ReadSecret.
func New(url string, key []byte) (*Endpoint, error) {
	signer, err := standardwebhooks.NewWebhookRaw(key)
	if err != nil {
		return nil, fmt.Errorf("secret_file: %w", err)
	}
	// net/http sends a request again only on a reused connection, or over HTTP/2.
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, Protocols: new(http.Protocols), MaxResponseHeaderBytes: maxHeaders,
	}
	transport.Protocols.SetHTTP1(true)
	return &Endpoint{url, signer, transport}, nil
}

// Post sends a JSON body once. It uses the bare transport, which follows no redirect, and whose errors
// name at most the URL's host.
func (e *Endpoint) Post(ctx context.Context, id string, body []byte) (*http.Response, error) {
	now := time.Now()
	signature, signErr := e.signer.Sign(id, now, body)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if errors.Join(signErr, err) != nil { // the cause may quote the URL
		return nil, errors.New("the call could not be built")
	}
	request.GetBody = nil // so that it could not be sent again in any case
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "assent")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return e.transport.RoundTrip(request)
}
