//go:build unix

package main

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assent/assent/internal/agent/hook/agenttest"
)

const allowTouch = "[[rules]]\nname = 'touch'\ncommand = ['touch *']\neffect = 'allow'\n"

func TestARealAgentGoesOnWithAnApprovedPlan(t *testing.T) {
	for name, c := range map[string]struct {
		settings string
		endings  []string
	}{
		"asked":  {"", []string{"shop approved person succeeded"}},
		"passed": {"defaults.hook_effect = 'pass'\n", []string{"shop approved person succeeded"}},
		"allowed": {
			"[[rules]]\nname = 'plans'\ntool = ['ExitPlanMode']\neffect = 'allow'\n",
			[]string{"shop approved prompted not_run", "shop approved person succeeded"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			agenttest.Isolate(t, []string{"claude"}, func(t *testing.T) {
				const allowWrite = "[[rules]]\nname = 'write'\ntool = ['Write']\neffect = 'allow'\n"
				g := guard(t, "claude", c.settings+allowWrite,
					agenttest.Call{Tool: "Write", Args: `{"file_path":"` + agenttest.PlanFile + `","content":"Make a marker, once approved."}`},
					agenttest.Call{Tool: "ExitPlanMode", Args: `{}`},
					agenttest.Call{Tool: "Write", Args: `{"file_path":"planned.marker","content":""}`})
				g.comment = "then tell Ben"
				g.Hosted()
				requests := g.runWithAna("--permission-mode", "plan", "--settings", `{"permissions":{"disableAutoMode":"disable"}}`)
				wrote := []string{"shop approved rule succeeded"}
				g.want("[planned.marker]", requests, slices.Concat(wrote, c.endings, wrote)...)
				g.wantTold(1, "approved your plan")
				g.wantHeardOnce(g.comment)
			})
		})
	}
}

func TestARealAgentThatPromptsDespiteARuleAsksAPerson(t *testing.T) {
	eachAgent(t, []string{"claude"}, func(t *testing.T, agent string) {
		g := guard(t, agent, allowTouch, agenttest.Shell(agent, "touch approved.marker"), agenttest.Shell(agent, "touch denied.marker"))
		requests := g.runWithAna("--permission-mode", "manual", "--settings", `{"permissions":{"ask":["Bash(touch:*)"]}}`)
		g.want("[approved.marker]", requests, "shop approved prompted not_run", ran(agent), "shop approved prompted not_run", "shop denied person")
	})
}

// Codex has no way to skip its prompt for a call that its hook allowed.
func TestARealAgentsRoutinePromptIsAnsweredByARule(t *testing.T) {
	eachAgent(t, []string{"codex"}, func(t *testing.T, agent string) {
		g := guard(t, agent, allowTouch, prompting(agent, "touch allowed.marker"))
		g.want("[allowed.marker]", g.runWithAna(withPrompts(agent)...), "shop approved rule unknown")
	})
}

func TestARealAgentIsToldToFollowADenialsComment(t *testing.T) {
	eachAgent(t, []string{"claude"}, func(t *testing.T, agent string) {
		g := guard(t, agent, "", agenttest.Shell(agent, "touch denied.marker"))
		g.runWithAna(agenttest.Unasked(agent)...)
		told := strings.ToLower(g.Model.Results()[0])
		if !strings.Contains(told, "use staging") || !strings.Contains(told, "follow") || strings.Contains(told, "do not retry") {
			t.Errorf("the model was told %s", told)
		}
	})
}

func TestARealAgentsNetworkPromptHasACardOfItsOwn(t *testing.T) {
	eachAgent(t, []string{"codex"}, func(t *testing.T, agent string) {
		var reached atomic.Int32
		site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
		defer site.Close()
		g := guard(t, agent, "", agenttest.Shell(agent, "curl -sS --noproxy '' "+site.URL+"/approved"))
		g.comment = "then tell Ben"
		// Codex asks about hosts only where its network is managed.
		g.Manage("codex/requirements.toml", "[experimental_network]\nenabled = true\nallow_local_binding = true\n")
		requests := g.runWithAna("-s", "workspace-write", "-c", `approval_policy="on-request"`,
			"-c", "sandbox_workspace_write={network_access=true, exclude_slash_tmp=true}") // or it could leave a .git in /tmp
		g.want("[]", requests, ran(agent), ran(agent))
		if len(requests) != 2 || !strings.Contains(string(requests[1].Args), `"network_access":"`+site.URL+`"`) || reached.Load() != 1 {
			t.Errorf("the site was reached %d times, after %d requests", reached.Load(), len(requests))
		}
		if times := g.Model.Heard(g.comment); times != 2 {
			t.Errorf("of two comments, the model was told %d", times)
		}
	})
}
