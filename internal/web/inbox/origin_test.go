package inbox_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/web/inbox/browsertest"
)

const longSession = "0199c3a1-7b52-7c10-9d2e-5f6a7b8c9d0e"

// claudeCall is an event of Claude Code's hook, on a machine with a sandbox.
func claudeCall(tool string, args map[string]string) api.HookEvent {
	return api.HookEvent{
		Stage: api.HookCall, Folder: "shop", Sandbox: api.Sandbox{Ready: true}, Origin: api.Origin{Program: "claude", Branch: "fix/cart"},
		Call: api.Submission{Tool: tool, Args: marshal(args), Cwd: "/home/ana/shop", Session: longSession},
	}
}

func (s *scene) hook(event api.HookEvent) string {
	r, err := s.Gate.Hook(s.t.Context(), s.Agent.Token, event, "")
	s.Must(err)
	return r.ID
}

func wantAll(page *browsertest.Page, selector string, texts ...string) {
	for _, text := range texts {
		page.WaitText(selector, text)
	}
}

func TestACodingAgentsRequests(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	s.SetRules(policy.Options{}, policy.Rule{Name: "push", Command: []string{"git push*"}, Effect: policy.Ask})

	event := claudeCall("Bash", map[string]string{"command": "git push origin fix/cart", "description": "Publish the fix for review"})
	event.Origin.Subagent, event.Origin.SubagentID = "reviewer", "a1"
	push := s.hook(event)
	event = claudeCall("Write", map[string]string{"file_path": "/home/ana/shop/notes.txt", "content": "export EDITOR=vi\n"})
	event.Origin.Program, event.Call.Session = "gemini", "other-"+longSession
	event.Disk.Files = []api.DiskFile{{Path: "/home/ana/shop/notes.txt", Leads: []string{"/home/ana/.bashrc"}, Exists: true, Lines: 40}}
	write := s.hook(event)

	page := s.page(s.Ana)
	page.WaitFor(shown(push))
	const title = "Claude Code in shop (fix/cart) wants to run git push origin fix/cart"
	page.Wait(`document.title === "(2) ` + title + ` · Assent"`)
	session := "session " + card.Tag(longSession)
	wantAll(page, row(push), "Claude Code in shop (fix/cart)", "git push origin fix/cart", session, "subagent reviewer a1", "rule push", "agent bot")
	wantAll(page, "#detail h2", title)
	wantAll(page, "#detail .where", "agent bot", session, "subagent reviewer a1", "tool Bash")
	wantAll(page, "#arguments", "Approval lets this run outside the sandbox")
	wantAll(page, "figure.words", "In the agent's own words", "Publish the fix for review")
	look(t, page, "hook-command")

	open(page, write)
	wantAll(page, row(write), "Gemini CLI", "overwrite /home/ana/shop/notes.txt", "no rule matched")
	wantAll(page, "#detail", "wants to overwrite /home/ana/.bashrc via a link", "replaces the file's 40 lines", "leads to /home/ana/.bashrc")
	if text := page.Text("#detail"); strings.Contains(text, "@@") || strings.Contains(text, "sandbox") {
		t.Errorf("the write is shown as:\n%s", text)
	}
	look(t, page, "hook-overwrite")
}

func TestACallThatRanInsideTheSandbox(t *testing.T) {
	s := newScene(t, gate.Config{})
	s.SetRules(policy.Options{HookEffect: policy.Sandbox})
	s.hook(claudeCall("Bash", map[string]string{"command": "npm test"}))

	page := s.page(s.Ana)
	visit(page, "history", "npm test")
	wantAll(page, ".records li", "Claude Code in shop (fix/cart)", "inside the sandbox")
	look(t, page, "sandbox-history")
	page.Click(".records a")
	wantAll(page, ".timeline", "Approved to run inside the sandbox")
	if text := page.Text("#detail"); strings.Contains(text, "outside") {
		t.Errorf("the call is shown as:\n%s", text)
	}
	look(t, page, "sandbox-request")
}

func TestAHooksTextStaysText(t *testing.T) {
	s := newScene(t, gate.Config{Queue: true})
	m := func(field string) string { sent, _ := markup(field); return sent }
	event := claudeCall("Bash", map[string]string{"command": `"><i class=injected>`, "description": m("description")})
	event.Origin = api.Origin{Program: "<i class=injected>", Branch: m("branch"), Subagent: m("subagent"), SubagentID: m("id")}
	event.Disk.Files = []api.DiskFile{{Path: "/" + m("path"), Leads: []string{"/" + m("lead")}, Secrets: []string{"/" + m("secret")}}}
	s.hook(event)

	page := s.page(s.Ana)
	for _, field := range []string{"description", "branch", "subagent", "id", "path", "lead", "secret"} {
		_, seen := markup(field)
		page.WaitText("#detail", strings.TrimPrefix(seen, `"`)) // a path's quote is escaped
	}
	page.Wait(`document.title.includes('"><i class=injected>')`)
	if page.Count(".injected") != 0 || browsertest.Eval[bool](page, `document.documentElement.textContent.includes("\u202e")`) {
		t.Error("markup or a direction mark got through")
	}
	look(t, page, "markup-hook")
}
