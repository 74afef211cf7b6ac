package hook_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
)

func fromCursor(t *testing.T, event string) *strings.Reader {
	return strings.NewReader(recorded(t, event, `"conversation_id"`, `"cursor_version": "3.18.0", "conversation_id"`))
}

func TestClaudesHookAnswersCursorInItsDialect(t *testing.T) {
	gate := replying(running(api.ReasonPerson))
	if got := hookOf("claude", gate).Answer(t.Context(), fromCursor(t, "cursor-preToolUse")); got != `{"permission":"allow"}`+"\n" {
		t.Fatalf("got %q", got)
	}
	if got := hookOf("claude", gate).Answer(t.Context(), fromCursor(t, "cursor-postToolUse")); got != "{}\n" {
		t.Errorf("after the call, got %q", got)
	}
	if len(gate.events) != 2 || gate.events[0].Call.Session != "c1" || gate.events[1].Stage != api.HookResult {
		t.Errorf("the gate was sent %+v", gate.events)
	}
	denying := replying(api.Request{Status: api.StatusDenied, Message: "No."})
	wantDenial(t, "cursor-preToolUse", hookOf("claude", denying).Answer(t.Context(), fromCursor(t, "cursor-preToolUse")), "No.")
}

func TestCursorIsToldAnApprovalsCommentAfterTheCall(t *testing.T) {
	r := running(api.ReasonPerson)
	r.Comment = "then tell Ben"
	got := hookOf("cursor", replying(r)).Answer(t.Context(), fromCursor(t, "cursor-postToolUse"))
	if want := `{"additional_context":"Assent: whoever approved this call said: “then tell Ben”."}` + "\n"; got != want {
		t.Errorf("got %q", got)
	}
}
