// Package inboxtest uses the inbox as a signed-in person's page does, but with no browser.
package inboxtest

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/test/check"
)

// patience bounds every call. It is long, for a loaded machine.
const patience = 90 * time.Second

// Session is one person's. Its paths are below /inbox/private/, as in "requests/ID".
type Session struct {
	tb      testing.TB
	baseURL string
	cookies []*http.Cookie
	key     string
}

// Reply is the inbox's answer to a call.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// SignIn signs an enrolled person in to the inbox of the gate at baseURL.
func SignIn(tb testing.TB, keeper *directory.Keeper, baseURL, name string) *Session {
	tb.Helper()
	code := check.Must(keeper.StartLogin(tb.Context(), directory.Operator(), name))
	s := &Session{tb: tb, baseURL: baseURL}
	reply := s.Post("sign-in", url.Values{"code": {code}})
	if reply.Status != http.StatusOK {
		tb.Fatalf("sign in as %s: %d %s", name, reply.Status, reply.Body)
	}
	s.cookies = []*http.Cookie{check.Must(http.ParseSetCookie(reply.Header.Get("Set-Cookie")))}
	s.key = reply.Body
	return s
}

// Get reads a page or a fragment. For "live", which never ends, use Live.
func (s *Session) Get(path string) Reply { return s.Do(http.MethodGet, path, nil) }

// Post sends a form.
func (s *Session) Post(path string, form url.Values) Reply { return s.Do(http.MethodPost, path, form) }

// Do makes one call, and reads all of its answer.
func (s *Session) Do(method, path string, form url.Values) Reply {
	s.tb.Helper()
	response, err := http.DefaultTransport.RoundTrip(s.request(method, path, form))
	check.NoError(s.tb, err)
	defer func() { _ = response.Body.Close() }()
	body := check.Must(io.ReadAll(response.Body))
	return Reply{Status: response.StatusCode, Header: response.Header, Body: string(body)}
}

func (s *Session) request(method, path string, form url.Values) *http.Request {
	ctx, cancel := context.WithTimeout(s.tb.Context(), patience)
	s.tb.Cleanup(cancel)
	r := check.Must(http.NewRequestWithContext(ctx, method, s.baseURL+"/inbox/private/"+path, strings.NewReader(form.Encode())))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set("Assent-Key", s.key)
	for _, cookie := range s.cookies {
		r.AddCookie(cookie)
	}
	r.Close = true
	return r
}

// Feed is a page's live updates.
type Feed struct {
	tb    testing.TB
	lines *bufio.Reader
}

// Ready is in the update that ends a list of the pending requests.
const Ready = `"type":"ready"`

// Live opens the live updates, until the test ends.
func (s *Session) Live() *Feed {
	s.tb.Helper()
	response, err := http.DefaultTransport.RoundTrip(s.request(http.MethodGet, "live", nil))
	if err != nil {
		s.tb.Fatal(err)
	}
	s.tb.Cleanup(func() { _ = response.Body.Close() })
	if response.StatusCode != http.StatusOK {
		s.tb.Fatalf("open the live updates: %s", response.Status)
	}
	return &Feed{tb: s.tb, lines: bufio.NewReader(response.Body)}
}

// Until returns the next updates, up to and with the first that holds the text.
func (f *Feed) Until(text string) string {
	f.tb.Helper()
	var read strings.Builder
	for {
		line, err := f.lines.ReadString('\n')
		if err != nil {
			f.tb.Fatalf("waiting for an update with %q: %v, after:\n%s", text, err, &read)
		}
		read.WriteString(line)
		if strings.Contains(line, text) {
			return read.String()
		}
	}
}
