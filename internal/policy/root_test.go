package policy

import (
	"slices"
	"testing"
)

// from is a call of an agent that was started in the project, and has moved to cwd.
func from(cwd string, c Call) Call {
	c.Root, c.Cwd = project, cwd
	return c
}

func TestTheProjectDoesNotMoveWithTheWorkingDirectory(t *testing.T) {
	p, sub := starterPolicy(t), project+"/web"
	expect(t, p, Allow, from(sub, bash("cat ../README.md")), from(sub, bash("ls")), from(sub, call("Write", `{"file_path":"../a"}`)),
		from("/etc", call("Read", `{"file_path":"/home/user/project/a"}`)),
		from(project, call("run_shell_command", `{"command":"cat a","dir_path":"web"}`)))
	expect(t, p, Pass, from("/etc", bash("cat passwd")), from("/etc", bash("ls")), from("/etc", call("Grep", `{"pattern":"a"}`)),
		from("/etc", bash("grep -r -- '' /home/user/project")),
		from(project, call("run_shell_command", `{"command":"cat passwd","dir_path":"/etc"}`)),
		from(project, call("Shell", `{"command":"ls","working_directory":"web/../.."}`)))
	expect(t, p, Ask, from(userHome, bash("touch .bashrc")), from(userHome, patch("*** Add File: .bashrc\n+a")))

	p = compile(t, Ask, paths(Deny, "keys/**"), commands(Allow, "./test.sh"))
	expect(t, p, Deny, from(sub, bash("cat ../keys/a")), from(project+"/keys", bash("cat a")))
	expect(t, p, Allow, from(project, bash("./test.sh")))
	expect(t, p, Ask, from(sub, bash("./test.sh")), from(project, call("Shell", `{"command":"./test.sh","working_directory":"web"}`)))
}

func TestStarterRulesAllowNoWayToRunOrReadMore(t *testing.T) {
	p := starterPolicy(t)
	expect(t, p, Ask, call("Write", `{"file_path":"web/HEAD"}`), patch("*** Update File: a\n*** Move to: web/HEAD\n+a"), bash("echo a > web/HEAD"),
		call("Write", `{"file_path":".mcp.json"}`), call("Edit", `{"file_path":".claude/agents/a.md"}`))
	expect(t, p, Pass, bash("diff '--from-file=/home/user/My Documents/a' b"), bash("diff --from-file=a://../../../b c"), bash("git reset HEAD"))
	expect(t, p, Allow, call("Edit", `{"file_path":".claude/worktrees/a/main.go"}`), bash("git log '--format=%h %s'"))
}

func TestAVariableThatMayBeUnsetHidesNoCommand(t *testing.T) {
	p := compile(t, Allow, commands(Deny, "rm *", "git push *"))
	for _, line := range []string{"r${ASSENT_HOME}m a", "git pu${ASSENT_HOME}sh", "r${CODEX_HOME}m a"} {
		if v := p.Judge(bash(line)); v.Effect == Allow {
			t.Errorf("%s was allowed", line)
		}
	}
}

func TestTheSeatBeltCoversWhatTheHookAndTheGateDependOn(t *testing.T) {
	p := compile(t, Allow, Rule{Effect: Allow})
	hooked := func(line string) Call {
		c := bash(line)
		c.Protected = []string{"/srv/claude/settings.json", "~/bin/assent", "/srv/hook-home"}
		return c
	}
	for rule, lines := range map[string][]string{
		builtinSettings: {"echo > /srv/claude/settings.json", "rm -r /srv/claude", "cp /bin/true ~/bin/assent", "tee /srv/hook-home/url",
			"echo > $CLAUDE_CONFIG_DIR/settings.json", `sed -i d "${CODEX_HOME}/config.toml"`, `rm -r "$CODEX_HOME"`, "rm $CODEX_HOME/*",
			"rm $GEMINI_CLI_HOME/.gemini/settings.json"},
		builtinHome: {"tee ~/.config/systemd/user/assent.service", "tee /srv/xdg/systemd/user/assent.service.d/a.conf", "rm -r ~/.config/systemd",
			"rm ~/Library/LaunchAgents/assent.gate.plist", "D=$ASSENT_HOME; ls $D"},
		builtinCommands: {"assent hook install claude", "assent hook uninstall codex", "assent service install", "assent service uninstall",
			"assent login Ana", "assent backup a", "assent tasks verify 1", "assent demo"},
	} {
		for _, line := range lines {
			if v := p.Judge(hooked(line)); v.Effect != Deny || !slices.Contains(v.Rules, rule) {
				t.Errorf("%s: %s by %v, want deny by %s", line, v.Effect, v.Rules, rule)
			}
		}
	}
	expect(t, p, Allow, hooked("cat /srv/claude/settings.json"), hooked("~/bin/assent version"), hooked("touch /srv/claude/notes.md"),
		hooked("cat $CODEX_HOME/config.toml"), hooked("cat ~/.config/systemd/user/assent.service"), hooked("echo $ASSENT_HOME"))
}
