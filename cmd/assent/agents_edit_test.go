//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/hook/agenttest"
	"github.com/assent/assent/test/check"
)

// fileCalls write "original" in made.marker, and then change that to "original, twice".
func fileCalls(agent string) []agenttest.Call {
	const write = `{"file_path":"made.marker","content":"original\n"}`
	const change = `"file_path":"made.marker","old_string":"edited","new_string":"original, twice"`
	patch := func(lines string) agenttest.Call {
		return agenttest.Call{Tool: "apply_patch", Freeform: true, Args: "*** Begin Patch\n" + lines + "\n*** End Patch\n"}
	}
	return map[string][]agenttest.Call{
		"claude": {{Tool: "Write", Args: write}, {Tool: "Edit", Args: `{` + change + `}`}},
		"codex":  {patch("*** Add File: made.marker\n+original"), patch("*** Update File: made.marker\n@@\n-edited\n+original, twice")},
		"gemini": {{Tool: "write_file", Args: write}, {Tool: "replace", Args: `{"instruction":"Say more.",` + change + `}`}},
	}[agent]
}

// correctPending has Ana write "edited" for each "original" in the pending call, and approve that.
func (g *guardedAgent) correctPending() {
	for r, err := range g.ana.Requests(g.t.Context(), client.RequestQuery{Status: api.StatusPending}) {
		if err == nil {
			edit := json.RawMessage(bytes.ReplaceAll(r.Args, []byte("original"), []byte("edited")))
			_, err = g.ana.Decide(g.t.Context(), r.ID, api.Verdict{Decision: api.ApproveOnce, Edit: &edit})
		}
		if err != nil {
			g.t.Errorf("%s: %v", r.Args, err)
			_, _ = g.ana.Decide(g.t.Context(), r.ID, api.Verdict{Decision: api.Deny}) // so that the agent ends
		}
	}
}

// The MCP call passes the proxy too, which must find the edit's approval and not ask again.
func TestARealAgentRunsEditsOfItsFileToolsAndOfAnMCPCall(t *testing.T) {
	eachAgentWithAServer(t, func(t *testing.T, agent string) {
		g := guard(t, agent, "", append(fileCalls(agent), writeMarker(agent, "original"))...)
		g.addProxy()
		g.onCard = g.correctPending
		requests := g.runWithAna(map[string][]string{
			"claude": withPrompts(agent),
			"codex":  slices.Concat(workspaceWrite, []string{"-c", `approval_policy="on-request"`, "-m", "gpt-5.5"}), // it offers patches only to a model that it knows
			"gemini": agenttest.Unasked(agent),
		}[agent]...)
		const succeeded = "shop approved person succeeded"
		g.want("[edited.marker made.marker]", requests, succeeded, succeeded, succeeded)
		made, err := os.ReadFile(filepath.Join(g.Dir, "made.marker"))
		check.NoError(t, err)
		if strings.TrimSpace(string(made)) != "edited, twice" {
			t.Errorf("the file holds %q", made)
		}
		if times := g.Model.Heard("Ana edited this call"); times < len(requests) {
			t.Errorf("of %d edits, the model was told %d times", len(requests), times)
		}
	})
}

// In its read-only mode Codex prompts for a patch, and shows the hook that patch without its outer white space.
func TestARealCodexsPromptForAnApprovedPatchNeedsNoSecondCard(t *testing.T) {
	agenttest.Isolate(t, []string{"codex"}, func(t *testing.T) {
		const rule = "[[rules]]\nname = 'patches'\ntool = ['apply_patch']\neffect = 'ask'\n"
		patch := func(name string) agenttest.Call {
			return agenttest.Call{Tool: "apply_patch", Freeform: true, Args: "\n*** Begin Patch\n*** Add File: " + name + "\n+text\n*** End Patch\n"}
		}
		g := guard(t, "codex", rule, patch("plain.marker"), patch("original.marker"))
		g.onCard = g.correctPending
		requests := g.runWithAna(append(withPrompts("codex"), "-m", "gpt-5.5")...)
		const succeeded = "shop approved person succeeded"
		g.want("[edited.marker plain.marker]", requests, succeeded, succeeded)
	})
}

func TestARealAgentHearsOfAnEditWhenTheEditedCallFails(t *testing.T) {
	eachAgent(t, []string{"claude", "gemini"}, func(t *testing.T, agent string) {
		const rule = "[[rules]]\nname = 'reads'\ntool = ['Read', 'read_file']\neffect = 'ask'\n"
		tool := map[string]string{"claude": "Read", "gemini": "read_file"}[agent]
		g := guard(t, agent, rule, agenttest.Call{Tool: tool, Args: `{"file_path":"original.marker"}`})
		check.NoError(t, os.WriteFile(filepath.Join(g.Dir, "original.marker"), nil, 0o600))
		g.onCard = g.correctPending
		g.want("[original.marker]", g.runWithAna(agenttest.Unasked(agent)...), "shop approved person failed")
		g.wantTold(0, map[string]string{"claude": "does not exist", "gemini": "not found"}[agent])
		g.wantHeard("Ana edited this call")
	})
}
