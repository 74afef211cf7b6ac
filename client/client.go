// Package client calls an Assent gate over HTTP.
//
// An agent needs one method, [Client.Guard], which asks, waits for a person, and runs a function
// once or not at all. [Client.GuardEditable] lets the person correct the call first, and
// [Client.Ask] puts a question to them. Calls ride out a restart of the gate.
//
// An error is a [*NotApprovedError] when a call must not run, a [*NoAnswerError] when a question got
// no answer, an [*api.Problem] when the gate refuses the call itself, [ErrUnreachable] when the gate
// does not reply, or the context's own.
package client

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// timing holds every duration that the client goes by.
type timing struct {
	firstContact time.Duration // the patience until a gate has answered
	patience     time.Duration
	busy         time.Duration // the patience with a gate that is busy
	brief        time.Duration // the wait before and after a hold
	poll         time.Duration // the longest gap between a hold's heartbeats, or each wait if there is no hold
	stall        time.Duration // how late a reply may be
	silence      time.Duration // how long a stream may be quiet: three of the gate's heartbeats
	cleanup      time.Duration // for tidying up after a context has ended
}

// Client is a gate and a token. It is safe for concurrent use.
type Client struct {
	urls    []string
	node    atomic.Int64 // the index of the URL in use
	token   string
	surface string
	http    *http.Client
	timing  timing
	reached atomic.Bool
}

// Option changes how a Client works.
type Option func(*Client)

// WithHTTPClient sends calls through a copy of h that follows no redirects. Leave its Timeout
// unset, since waits and streams are long.
func WithHTTPClient(h *http.Client) Option {
	return func(c *Client) {
		if h != nil {
			c.http = new(*h)
		}
	}
}

// WithSurface says, for the record, where a person acts: "api" (the default), "cli" or "desktop".
func WithSurface(surface string) Option { return func(c *Client) { c.surface = surface } }

// WithPatience sets how long a call keeps trying a gate that is unreachable or answers 503. Zero
// means one try. The default is 30 seconds, or 3 until the gate has answered this Client once.
//
// A gate that answers api.CodeBusy is not down. Unless the patience is zero, it is tried for two
// minutes, or until the context ends.
//
// Whatever the patience, a pending request is waited for until it expires, and an event stream
// that has begun is resumed.
func WithPatience(d time.Duration) Option {
	return func(c *Client) {
		c.timing.firstContact, c.timing.patience = d, d
		if d == 0 {
			c.timing.busy = 0
		}
	}
}

var errBadURL = errors.New("the gate's URL is not valid; write it as http://HOST:PORT or https://HOST, with no password or query")

// New returns a client of the gate at a URL such as "http://127.0.0.1:7420". It makes no call.
// White space around the token is ignored, so a token file's contents will do.
//
// For several nodes on one database, separate their URLs with commas. The client stays with one
// until it fails, and then moves to the next.
func New(gateURL, token string, options ...Option) (*Client, error) {
	var urls []string
	for one := range strings.SplitSeq(gateURL, ",") {
		u, err := url.Parse(strings.TrimSpace(one))
		if err != nil {
			return nil, errBadURL
		}
		hasExtras := u.User != nil || u.RawQuery != "" || u.ForceQuery || u.Fragment != ""
		if (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || hasExtras {
			return nil, errBadURL
		}
		urls = append(urls, strings.TrimRight(u.String(), "/"))
	}
	token = strings.TrimSpace(token)
	if token == "" || !isWord(token) {
		return nil, errors.New("the token is empty, or is more than one word of ASCII; use one exactly as `assent tokens create` printed it")
	}
	c := &Client{urls: urls, token: token, timing: timing{
		firstContact: 3 * time.Second, patience: 30 * time.Second, poll: 30 * time.Second,
		busy: 2 * time.Minute, brief: time.Second,
		stall: 15 * time.Second, silence: 45 * time.Second, cleanup: 3 * time.Second,
	}}
	if len(urls) > 1 { // notice a frozen node, and reach another, within the gate's grace
		c.timing.poll, c.timing.stall = 10*time.Second, 8*time.Second
	}
	for _, option := range options {
		option(c)
	}
	if !isWord(c.surface) {
		return nil, errors.New(`the surface is not valid; use "api", "cli" or "desktop"`)
	}
	if c.http == nil {
		c.http = &http.Client{Transport: newTransport()}
	}
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// nextNode leaves a node that failed, unless another call has done so already.
func (c *Client) nextNode(failed int64) { c.node.CompareAndSwap(failed, (failed+1)%int64(len(c.urls))) }

func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' })
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
		MaxIdleConnsPerHost: 128, // each open wait takes a connection
		IdleConnTimeout:     90 * time.Second,
	}
}

func (c *Client) patience() time.Duration {
	if c.reached.Load() {
		return c.timing.patience
	}
	return c.timing.firstContact
}
