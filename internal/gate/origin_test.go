package gate_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/test/check"
)

func TestAnOddOriginIsMendedAndNotRefused(t *testing.T) {
	const key = "ghp_q8Zr2LmX9vB4nK7wT3q8Zr2LmX9vB4nK7wT3"
	eachHookWorld(t, func(t *testing.T, _ *world, expect func(api.HookEvent, string) *approval.Request) {
		event := hookEvent(api.HookCall, "push", "1")
		event.Origin = api.Origin{Program: "claude", Subagent: "uses " + key, SubagentID: strings.Repeat("i", 5000), Branch: "a\x00b\nc\xff"}
		event.Sandbox.Fault = "bwrap failed\nGITHUB_TOKEN=" + key + strings.Repeat(" and so on", 500)
		r := expect(event, "pending")

		check.DeepEqual(t, r.Origin.Program, "claude")
		check.DeepEqual(t, r.Origin.Branch, "a b c\ufffd")
		check.DeepEqual(t, r.Origin.SubagentID, strings.Repeat("i", approval.MaxLabel-1)+"…")
		fault := r.Hook.Sandbox.Fault
		if !strings.HasPrefix(fault, "bwrap failed GITHUB_TOKEN=") || len([]rune(fault)) != 1000 {
			t.Errorf("the fault is stored as %q", fault)
		}
		if strings.Contains(r.Origin.Subagent+fault, key) {
			t.Errorf("a key is stored in %q or %q", r.Origin.Subagent, fault)
		}
	})
}
