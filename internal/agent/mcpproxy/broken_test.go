package mcpproxy

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

// wantValidError checks the next line to the client as strictly as the SDKs do.
func (s *scene) wantValidError(words string) {
	s.t.Helper()
	line := s.hear()
	var reply struct {
		JSONRPC string
		ID      int
		Error   struct {
			Code    *int
			Message string
		}
	}
	err := json.Unmarshal([]byte(line), &reply)
	if err != nil || reply.JSONRPC != "2.0" || reply.ID != 1 || reply.Error.Code == nil || !strings.Contains(reply.Error.Message, words) {
		s.t.Errorf("the client got %s, want a valid error that says %q", line, words)
	}
}

func TestAnErrorThatIsNotJSONRPCBecomesOneThatIs(t *testing.T) {
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{401, `{"error":"invalid_token"}`, "credentials in --header-file"},
		{401, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No"}}`, "credentials in --header-file"},
		{403, `{"id":1,"error":{"message":"forbidden"}}`, "credentials in --header-file"},
		{429, `{"error":{"code":"rate_limited","message":"Slow down"}}`, "HTTP 429"},
		{400, `{"id":1,"error":{"code":-32602,"message":"Bad"}}`, "Bad"},
		{200, `{"error":"invalid_token"}`, "gave no answer"},
		{200, `{"jsonrpc":"2.0","id":1,"error":"no such thing"}`, "no such thing"},
	} {
		s, _ := httpScene(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mediaJSON)
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		s.say(ping)
		s.wantValidError(c.want)
	}
	s := newScene(t)
	s.say(ping)
	s.arrives(ping)
	s.serve(`{"jsonrpc":"2.0","id":1,"error":"no such thing"}`)
	s.wantValidError("no such thing")
}
