package policy

import (
	"strconv"
	"testing"
)

func TestAskAndDenyMatchWhateverTheCaseOrSpaces(t *testing.T) {
	spellings := []string{"refund", "Refund", "REFUND", "refund ", " refund", "refund\u00a0", "re\u200bfund"}
	keys := map[string]func(*Rule, *Call, string, string){
		"tool":    func(r *Rule, c *Call, inRule, inCall string) { r.Tool, c.Tool = []string{inRule}, inCall },
		"agent":   func(r *Rule, c *Call, inRule, inCall string) { r.Agent, c.Agent = []string{inRule}, inCall },
		"project": func(r *Rule, c *Call, inRule, inCall string) { r.Project, c.Project = []string{inRule}, inCall },
	}
	for key, set := range keys {
		for _, inRule := range spellings {
			for _, inCall := range append(spellings, "refunds") {
				for _, effect := range []Effect{Allow, Pass, Ask, Deny} {
					r, c := Rule{Name: "r", Effect: effect}, call("pay", "{}")
					set(&r, &c, inRule, inCall)
					want := inRule == inCall || (inCall != "refunds" && (effect == Ask || effect == Deny))
					if got := !compile(t, Ask, r).Judge(c).ByDefault; got != want {
						t.Errorf("%s with %s = %q, and a call with %q: matched is %t", effect, key, inRule, inCall, got)
					}
				}
			}
		}
	}
	expect(t, compile(t, Allow, Rule{Tool: []string{"MCP__Pay__* "}, Effect: Deny}), Deny, call("mcp__pay__Refund", "{}"))
}

func TestCommandsAndPathsForgiveSpellingOnlyTowardCaution(t *testing.T) {
	p := compile(t, Allow, commands(Deny, " Git  Push * ", "psql -c drop*", "git branch -D *"), paths(Deny, " **/.env "))
	expectLines(t, p, Deny, "git push", "git PUSH origin", "psql -c 'DROP TABLE t'", "cat .env")
	expectLines(t, p, Allow, "git branch -d old") // an option's case is its meaning

	p = compile(t, Ask, commands(Allow, "Git Status"), paths(Allow, "docs/** "))
	expect(t, p, Ask, bash("git status"), call("Read", `{"file_path":"docs/a.md"}`))

	for _, exception := range []string{"!secret ", " !secret", "! secret"} {
		p = compile(t, Ask, paths(Allow, "**", exception))
		expect(t, p, Ask, call("Read", `{"file_path":"secret"}`))
		expect(t, p, Allow, call("Read", `{"file_path":"other"}`))
	}
}

func TestManagedSettingsAreDeniedOnEverySystem(t *testing.T) {
	p := compile(t, Allow)
	for _, file := range []string{
		"/etc/claude-code/managed-settings.json",
		"/etc/claude-code/managed-settings.d/10-off.json",
		"/Library/Application Support/ClaudeCode/managed-settings.json",
		"/Library/Application Support/ClaudeCode/managed-settings.d/10-off.json",
		"/Library/Managed Preferences/com.anthropic.claudecode.plist",
		"/Library/Managed Preferences/ana/com.openai.codex.plist",
		"/etc/codex/managed_config.toml",
		"/private/etc/codex/requirements.toml",
		"/etc/gemini-cli/system-defaults.json",
		"/Library/Application Support/GeminiCli/settings.json",
		"/Library/Application Support/Cursor/hooks.json",
		"/c/Program Files/ClaudeCode/managed-settings.json",
		"C:/ProgramData/OpenAI/Codex/requirements.toml",
		"C:/ProgramData/gemini-cli/settings.json",
		"C:/ProgramData/Cursor/hooks.json",
	} {
		path := strconv.Quote(file)
		expect(t, p, Deny, call("Write", `{"file_path":`+path+`}`), bash("echo {} | sudo tee "+path), bash("rm "+path))
		expect(t, p, Allow, call("Read", `{"file_path":`+path+`}`))
	}
	expectLines(t, p, Deny, "rm -r '/Library/Application Support/ClaudeCode'", "cp off.json /etc/claude-code/managed-settings.d/")
	expectLines(t, p, Allow, "touch '/Library/Application Support/Other/settings.json'", "touch docs/managed-settings.json", "rm -r build")
}

func TestRulesReadTheInputOfACommand(t *testing.T) {
	p := compile(t, Ask, commands(Deny, "rm *"), commands(Allow, "cat"))
	expect(t, p, Deny, call("shell", `{"command":"sudo sh","stdin":"cd /srv\nrm -r data\n"}`))
	expect(t, p, Ask, call("shell", `{"command":"sh","stdin":"cat\n"}`))
	expect(t, p, Allow, call("shell", `{"command":"cat","stdin":"rm -r data\n"}`))

	if v := p.Judge(call("shell", `{"command":"restore","stdin_unseen":"a stream"}`)); !v.Requirements[0].NoAlways {
		t.Error("a grant could cover input that nobody saw")
	}
}
