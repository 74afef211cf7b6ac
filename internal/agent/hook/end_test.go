package hook_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/test/check"
)

func TestTheEndOfASessionIsToldToTheGateAndNeverBlocked(t *testing.T) {
	for _, agent := range []string{"claude", "gemini"} {
		gate := &fakeGate{err: errors.New("down")}
		output := hookOf(agent, gate).Answer(t.Context(), strings.NewReader(`{"hook_event_name":"SessionEnd","session_id":"s1"}`))
		if output != "" || len(gate.events) != 1 {
			t.Fatalf("%s: printed %q, and sent %+v", agent, output, gate.events)
		}
		if e := gate.events[0]; e.Stage != api.HookEnd || e.Call.Session != "s1" || e.Origin.Program != agent {
			t.Errorf("%s: sent %+v", agent, e)
		}
	}
}

func TestAFailureThatEndsAHeadlessClaudeIsFoundInItsTranscript(t *testing.T) {
	const failed = `{"type":"assistant","isApiErrorMessage":true,"message":{"content":[{"type":"text","text":"No credit"}]}}` + "\n"
	const said = `{"type":"assistant","message":{"content":[{"type":"text","text":"Done"}]}}` + "\n"
	path := filepath.Join(t.TempDir(), "transcript")
	for _, c := range []struct{ attended, transcript, want string }{
		{"0", said + failed + `{"type":"last-prompt"}`, "[failure:No credit end:]"},
		{"0", failed + said, "[end:]"},
		{"0", "", "[end:]"},
		{"1", failed, "[end:]"},
	} {
		check.NoError(t, os.WriteFile(path, []byte(c.transcript), 0o600))
		gate := passing()
		h := hookOf("claude", gate)
		h.Getenv = func(string) string { return c.attended }
		h.Answer(t.Context(), strings.NewReader(`{"hook_event_name":"SessionEnd","session_id":"s1","transcript_path":`+strconv.Quote(path)+`}`))
		var got []string
		for _, e := range gate.events {
			got = append(got, string(e.Stage)+":"+e.Text)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%+v: sent %q", c, got)
		}
	}
}
