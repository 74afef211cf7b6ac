//go:build unix

package sdk_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

// proxy stands before the gate, as another node or a network would. If meddle fails, the reply is
// lost, and the connection drops.
func (g *gate) proxy(meddle func(*http.Response) error) *httptest.Server {
	forward := httputil.NewSingleHostReverseProxy(check.Must(url.Parse(g.url)))
	forward.ModifyResponse = meddle
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	server := httptest.NewServer(forward)
	g.t.Cleanup(func() { hangUp(server) })
	return server
}

// hangUp ends a server at once, with every call that it holds.
func hangUp(server *httptest.Server) { _ = server.Config.Close() }

// losing is a proxy that loses the first reply with this status to a path with this end. It calls
// before, if that is set, once the gate has answered. Lost says whether it has happened.
func (g *gate) losing(pathEnd string, status int, before func(*http.Response)) (address string, lost *atomic.Bool) {
	lost = new(atomic.Bool)
	server := g.proxy(func(reply *http.Response) error {
		if reply.StatusCode != status || !strings.HasSuffix(reply.Request.URL.Path, pathEnd) {
			return nil
		}
		lostAlready := lost.Swap(true)
		if lostAlready {
			return nil
		}
		if before != nil {
			before(reply)
		}
		return errors.New("lost")
	})
	return server.URL, lost
}

// callback is a message as an app's web server would hand it over.
type callback struct {
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

// receiver is the web server of an app. It only keeps what it gets.
type receiver struct {
	url string
	got chan callback
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{got: make(chan callback, 1000)}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		headers := map[string]string{}
		for name := range request.Header {
			headers[strings.ToLower(name)] = request.Header.Get(name)
		}
		r.got <- callback{headers, string(body)}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// calledBack waits for a callback of one type about a request. It drops those that come before it.
func (g *gate) calledBack(kind, id string) callback {
	g.t.Helper()
	for {
		select {
		case got := <-g.receiver.got:
			var body struct {
				Type string
				Data api.Request
			}
			check.NoError(g.t, json.Unmarshal([]byte(got.Body), &body))
			if body.Type == kind && body.Data.ID == id {
				return got
			}
		case <-g.ctx.Done():
			g.t.Fatalf("no callback %s came", kind)
		}
	}
}
