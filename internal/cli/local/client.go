package local

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/assent/assent/client"
)

// NewClient is client.New for every command: it knows the certificate of the home's own gate.
func (s Setup) NewClient(url, token string, options ...client.Option) (*client.Client, error) {
	return client.New(url, token, append([]client.Option{client.WithHTTPClient(s.pinnedClient(url))}, options...)...)
}

// pinnedClient trusts the certificate of the home's own gate. It is nil for any other URL, and for HTTP.
func (s Setup) pinnedClient(url string) *http.Client {
	if !strings.HasPrefix(url, "https:") {
		return nil
	}
	c, err := s.Config()
	if err != nil {
		return nil
	}
	if strings.TrimRight(url, "/") != c.URL() {
		return nil
	}
	return &http.Client{Transport: &http.Transport{
		DialContext: (&net.Dialer{Timeout: 3 * time.Second}).DialContext, TLSClientConfig: c.TLS.Pinned(),
		MaxIdleConnsPerHost: 128, IdleConnTimeout: 90 * time.Second,
	}}
}

// Collect takes up to limit items from one of the client's lists, or all for 0.
func Collect[T any](list iter.Seq2[T, error], limit int) ([]T, error) {
	var items []T
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
		if len(items) == limit {
			break
		}
	}
	return items, nil
}

// AgentName checks that a client's token is an agent's, and returns that agent's name.
func AgentName(ctx context.Context, gate *client.Client) (string, error) {
	identity, err := gate.Identity(ctx)
	if err == nil && identity.Agent == "" {
		err = errors.New("this is a person's token, which must never be in an agent's hands; " +
			"use one from `assent tokens create --agent NAME`")
	}
	return identity.Agent, err
}

// Probe asks for a URL under a gate's address, with no token.
func (s Setup) Probe(ctx context.Context, url, path string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+path, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	return cmp.Or(s.pinnedClient(url), http.DefaultClient).Do(request)
}

// GateAnswers reports whether a connection to a gate can be made. A slow gate counts, since it is
// still the one writer.
func (s Setup) GateAnswers(ctx context.Context, url string) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	response, err := s.Probe(ctx, url, "/healthz")
	if err == nil {
		_ = response.Body.Close()
	}
	failure, ok := errors.AsType[*net.OpError](err)
	return !ok || failure.Op != "dial"
}
