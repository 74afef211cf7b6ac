package agenttest_test

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/assent/assent/internal/agent/hook/agenttest"
)

func TestOnlyLoopbackIsUpInside(t *testing.T) {
	agenttest.Isolate(t, nil, func(t *testing.T) {
		links, err := net.Interfaces()
		if err != nil || len(links) == 0 {
			t.Fatal(links, err)
		}
		for _, link := range links {
			if up, loopback := link.Flags&net.FlagUp != 0, link.Flags&net.FlagLoopback != 0; up != loopback {
				t.Errorf("%s: up is %v", link.Name, up)
			}
		}
	})
}

// With no hook the call runs, so a missing marker elsewhere is the hook's doing.
func TestEachAgentRunsTheScriptedCall(t *testing.T) {
	for _, agent := range []string{"claude", "codex", "gemini"} {
		t.Run(agent, func(t *testing.T) {
			agenttest.Isolate(t, []string{agent}, func(t *testing.T) {
				s := agenttest.New(t, agent, agenttest.Shell(agent, "touch marker"))
				s.Run(agenttest.Unasked(agent)...)
				if _, err := os.Stat(filepath.Join(s.Dir, "marker")); err != nil {
					t.Error(err)
				}
			})
		})
	}
}
