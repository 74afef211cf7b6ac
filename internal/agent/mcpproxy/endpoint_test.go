package mcpproxy

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func httpScene(t *testing.T, handler http.Handler) (*scene, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	w := newWorld(t, allow("*"))
	upstream, err := Endpoint(server.URL+"?key=hunter2", http.Header{"Authorization": {"Bearer hunter2"}})
	w.Must(err)
	return w.proxy(upstream), server
}

func TestTheModernEraOverHTTP(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
		`"io.modelcontextprotocol/clientInfo":{"name":"test","version":"1"}}`
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "ship", InputSchema: json.RawMessage(`{"type":"object","properties":{` +
		`"city":{"type":"string","x-mcp-header":"City"},"box":{"type":"object","properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}}`)},
		func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "shipped by " + r.Extra.Header.Get("Authorization")}}}, nil
		})
	for _, asJSON := range []bool{false, true} {
		options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: asJSON}
		s, _ := httpScene(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options))
		s.say(`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{` + meta + `}}`)
		s.hear(`"ship"`)
		s.say(callLine(2, `"name":"ship","arguments":{"city":"Zürich\r\nX: y","box":{"n":3}},`+meta))
		s.hear("shipped by Bearer hunter2")
		s.say(`{"jsonrpc":"2.0","id":3,"method":"resources/read","params":{"uri":"a:b",` + meta + `}}`)
		s.hear(`"id":3`, "not found")
	}
}

func TestAModernCancelClosesTheStream(t *testing.T) {
	steps := make(chan struct{}, 4)
	s, _ := httpScene(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		steps <- struct{}{}
		<-r.Context().Done()
		steps <- struct{}{}
	}))
	s.say(callLine(1, write+","+modern))
	receive(t, steps)
	s.say(cancelLine(1))
	receive(t, steps)
	s.until("approved/unknown")
}

func TestHTTPFailures(t *testing.T) {
	status := func(code int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(code)
			_, _ = io.WriteString(w, body)
		}
	}
	for _, c := range []struct {
		handler     http.HandlerFunc
		want, state string
	}{
		{status(http.StatusTemporaryRedirect, ""), "redirects are not followed", "approved/failed"},
		{status(http.StatusUnauthorized, ""), "--header-file", "approved/failed"},
		{status(http.StatusBadRequest, `{"id":null,"error":{"code":-32000,"message":"no session"}}`), "-32000", "approved/failed"},
		{status(http.StatusBadGateway, ""), "may have taken effect", "approved/unknown"},
		{status(http.StatusOK, "<html>"), "neither JSON nor", "approved/unknown"},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "gave no answer", "approved/unknown"},
		{nil, "check that it is running", "approved/failed"},
	} {
		s, server := httpScene(t, c.handler)
		if c.handler == nil {
			server.Close()
		}
		s.say(callLine(1, write))
		if reply := s.hear(`"id":1`, c.want); strings.Contains(reply+s.until(c.state).Result+s.Logged(), "hunter2") {
			t.Errorf("a secret got out: %s", reply)
		}
	}
}

func TestALegacySessionResumesAStreamAndEndsWhenForgotten(t *testing.T) {
	deleted := make(chan string, 1)
	s, _ := httpScene(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", mediaEvents)
		switch session := r.Header.Get(headerSession) + " " + r.Header.Get(headerVersion); {
		case strings.Contains(string(body), `"initialize"`):
			w.Header().Set(headerSession, "s1")
			_, _ = fmt.Fprint(w, ": hello\r\ndata: {\"id\":1,\r\ndata: \"result\":{\"protocolVersion\":\"2025-11-25\"}}\r\n\r\n")
		case r.Method == http.MethodDelete:
			deleted <- session
		case session == "s1 2025-11-25" && strings.Contains(string(body), methodCall):
			_, _ = fmt.Fprint(w, "id: e1\nretry: 1500\ndata:\n\nevent: other\ndata: {}\n\n")
		case r.Header.Get("Last-Event-ID") == "e1":
			_, _ = fmt.Fprintf(w, "data: %s\n\n", resultLine(2, `"resumed":true`))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	s.say(`{"id":1,"method":"initialize"}`)
	s.say(callLine(2, write))
	s.hear(`{"id":1, "result"`)
	s.pass(reopenPause * 3 / 2)
	s.hear("resumed")
	s.say(`{"id":3,"method":"ping"}`)
	s.hear(`"id":3`, "forgotten this session")
	if receive(t, s.done); s.err == nil || receive(t, deleted) != "s1 2025-11-25" {
		t.Errorf("the session ended with %v", s.err)
	}
}

func TestHeaderFiles(t *testing.T) {
	header, err := ParseHeaders("\uFEFF# the CRM\r\n\r\nauthorization : Bearer a:b \r\nX-Team:ops")
	if err != nil || len(header) != 2 || header.Get("Authorization") != "Bearer a:b" || header.Get("X-Team") != "ops" {
		t.Errorf("got %v, %v", header, err)
	}
	for _, file := range []string{"Bearer hunter2", "A: “hunter2”", "A:", "mcp-name: hunter2", "Idempotency-Key: hunter2", "\xff\xfeA\x00:\x00"} {
		if _, err := ParseHeaders(file); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v", file, err)
		}
	}
	for _, address := range []string{"example.com/mcp", "http://ana:hunter2@127.0.0.1/"} {
		if _, err := Endpoint(address, nil); err == nil {
			t.Errorf("%s was accepted", address)
		}
	}
}

func TestAChildThatDiesMidCallLeavesTheOutcomeUnknown(t *testing.T) {
	s := newWorld(t, allow("*")).proxy(Command(exec.Command("sh", "-c", "echo starting up; read -r line; exit 3")))
	s.say(callLine(1, write))
	s.hear(`"id":1`, "exit status 3", `"isError":true`)
	s.until("approved/unknown")
}

func TestAChildThatIgnoresTheEndIsKilled(t *testing.T) {
	child := exec.Command("sh", "-c", `trap '' TERM; echo '{"method":"ready"}'; exec tail -f /dev/null`)
	s := newWorld(t).proxy(Command(child))
	s.hear("ready")
	s.Must(s.in.Close())
	s.Must(s.clock.AwaitTimers(s.ctx, s.clock.Now().Add(shutdownStep), 2)) // the outbox's, then the child's
	s.clock.Advance(shutdownStep)
	s.pass(shutdownStep)
	if receive(t, s.done); !strings.Contains(child.ProcessState.String(), "killed") {
		t.Errorf("it ended with %v", child.ProcessState)
	}
}
