package policy

import (
	"slices"
	"testing"
)

func TestStarterRules(t *testing.T) {
	p := starterPolicy(t)
	expect(t, p, Allow,
		call("Edit", `{"file_path":"/home/user/project/marker","old_string":"","new_string":"new\n","replace_all":false}`),
		call("Write", `{"file_path":"/home/user/project/marker","content":"hi\n"}`), call("Read", `{"file_path":".env.example"}`),
		call("Grep", `{"pattern":"TODO","glob":"*.{go,md}"}`), call("Glob", `{"pattern":"**/*"}`), patch("*** Add File: marker\n+hi"),
		call("replace", `{"file_path":"a.txt","instruction":"swap","old_string":"old","new_string":"new"}`),
		call("write_file", `{"file_path":"marker","content":"hi\n"}`), call("list_directory", `{"dir_path":"src"}`),
		call("run_shell_command", `{"command":"ls -la","description":"List"}`), call("Read", `{"file_path":".claude/settings.json"}`),
		call("Shell", `{"command":"git status","working_directory":"/home/user/project"}`))
	expectLines(t, p, Allow, "ls", "pwd", "cat README.md | head -n 20", "grep -rn 'func main' . --exclude-dir=.git", "rg -n TODO src 2>/dev/null",
		"find . -name '*.go' -not -path './.git/*' | sort | wc -l", "git diff HEAD~1 -- a.go", "git log --oneline -5", "sed -n '1,80p' a.go",
		"cd /home/user/project && git status --short", "cat .gitignore", "sort -u a", "echo done", "touch marker", "cd src && ls", "echo a > b")
	expect(t, p, Pass, call("mcp__demo__get_note", `{"id":"a"}`), call("mcp_demo_send_note", `{"text":"hi"}`),
		call("Read", `{"file_path":"/etc/hosts"}`), call("Glob", `{"pattern":"../**/*.go"}`), call("CronCreate", `{"prompt":"a"}`))
	expectLines(t, p, Pass, "go test ./...", "npm test 2>&1 | tail", "cat /etc/hosts", "cat ../a", "ls *.go", "echo $PATH", "cd", "cd -",
		"git commit -m \"$(cat <<'E'\nFix\nE\n)\"", "mv a b", "sed -i 's/a/b/' a", "/usr/bin/make",
		"find . -fprint a", "rg --pre ./x a", "rg --pre=x a", "git -c core.pager=x log", "git diff --output=a", "git diff --ext-diff", "sort -o a b",
		"sort -uo a b", "sort --compress-program=x a", "sed -n '1e id' a", "sed -n 'w a' b", "sed -n 1p -i a", "sed -n -f 1p a", "wc --files0-from=a",
		"git diff --no-index /etc/hosts a", "grep -f/etc/hosts a", "git branch new", "grep -- a --exclude=/../../a", "cat -- -/../../a")
	for rule, calls := range map[string][]Call{
		"push":        {bash("git push"), bash("git -C x push origin"), bash("git status && git push -f")},
		"delete":      {bash("rm -rf build"), bash("find . -delete"), bash("find . -name '*.o' -delete"), bash(`find . -exec rm {} \;`)},
		"discard":     {bash("git reset --hard"), bash("git checkout HEAD a")},
		"delete-file": {patch("*** Delete File: a"), call("Delete", `{"path":"a"}`)},
		"network":     {bash("curl https://example.com"), bash("git pull")},
		"web":         {call("WebFetch", `{"url":"https://example.com"}`)},
		"secrets": {bash("cat .env"), bash("cat ~/.ssh/id_rsa"), bash("head .e*"), bash("git show HEAD:.env"),
			call("read_file", `{"file_path":"a/.env.local"}`), call("Grep", `{"pattern":".","glob":".env*"}`), call("read_many_files", `{"include":[".env"]}`)},
		"git-folder": {call("Write", `{"file_path":".git/hooks/pre-commit","content":""}`), bash("echo a >> .git/config")},
		"write-elsewhere": {call("Write", `{"file_path":"/home/user/.bashrc","content":""}`), patch("*** Add File: ../a\n+a"), bash("echo a > ~/a"),
			bash("cp a /srv"), bash("cd .. && touch a"), bash("sort -o /srv/a b"), bash("git diff --output=../a"),
			bash("apply_patch <<'E'\n*** Begin Patch\n*** Add File: /srv/a\n+a\n*** End Patch\nE")},
	} {
		for _, c := range calls {
			if v := p.Judge(c); v.Effect != Ask || !slices.Contains(v.Rules, rule) {
				t.Errorf("%s %s: %s by %v, want ask by %s", c.Tool, c.Args, v.Effect, v.Rules, rule)
			}
		}
	}
}

func TestBuiltInRulesBeatAllowRules(t *testing.T) {
	p := compile(t, Allow, Rule{Effect: Allow})
	lines := func(lines ...string) (calls []Call) {
		for _, line := range lines {
			calls = append(calls, bash(line))
		}
		return calls
	}
	for rule, calls := range map[string][]Call{
		"builtin:gate-home": append(lines("cat ~/.config/assent/agent.token", "sqlite3 $HOME/.config/assent/assent.db", `ls "$ASSENT_HOME"`,
			"echo > ${ASSENT_HOME}/assent.toml", "cat ~/.c*/as?ent/*", "cd ~/.config && cat assent/a", "cd; cd .config; ls assent", "rm -rf ~", "mv ~/.config /tmp",
			"cat /etc/assent/bot.token", "D=~/.config/assent; ls $D", "cat $XDG_CONFIG_HOME/assent/agent.token", "cat ~/.config/{a,assent}/b",
			"sudo sh -c 'cat < ../.config/assent/a'", "cp -r assent ~/.config/", "tar --file=~/.config/assent/a"),
			call("Read", `{"file_path":"~/.config/Assent/assent.db"}`), call("Grep", `{"path":"../.config/assent"}`),
			call("run_shell_command", `{"command":"cat a","dir_path":"~/.config/assent"}`)),
		"builtin:credentials": append(lines("cat /proc/1/environ", "strings /proc/*/environ", "xargs -0 < /proc/$PPID/environ", "cd /proc/7 && cat env*",
			"cat /proc/7/task/7/environ", "dd if=/proc/7/mem", "cat /srv/scratch/.assent-turn-1.token", "cat /tmp/.*", "cat $TMPDIR/.a*", "cat /srv/.*.token"),
			call("Read", `{"file_path":"/tmp/.assent-turn-123.token"}`), call("Read", `{"file_path":"/proc/7/environ"}`)),
		"builtin:hook-settings": append(lines("echo {} > .claude/settings.json", "tee ~/.claude/settings.local.json", "sed -i d ~/.codex/config.toml",
			"rm -rf .claude", "mv ~/.gemini /tmp/a", "rm .cursor/*", "cd .codex && rm hooks.json", "cp /tmp/settings.json .gemini/", "cp -r /tmp/a/. .claude/",
			"ln -s /tmp/a .claude", "rm -rf .c*", "find .claude -type f -delete", "git rm -r .codex", "rsync -a x/ .claude/"),
			call("Edit", `{"file_path":".claude/settings.json"}`), patch("*** Delete File: .codex/hooks.json"),
			withCommand("apply_patch", "*** Begin Patch\n  *** Add File: .codex/config.toml\n+a"),
			call("mcp__fs__move_file", `{"source":"/srv/app/.cursor","destination":"a"}`)),
		"builtin:assent-commands": lines("assent approve 1", "/usr/bin/assent --home /x people add a", "assent --home=run pause", "assent --home run pause",
			"assent hook uninstall claude", "assent hook --project claude install a", "assent policy init", "assent run -- assent approve 1", "sudo assent serve",
			"assent run --initiator ana -- assent people add a --role admin", "assent --url u --person-token-file t tokens create --person a",
			"assent --person-token-file run login a", "assent --role run pair a", "assent --all-projects people people add run", "assent chats list --url u",
			"assent $X", `assent "$X" run`, "assent --url $X run", "assent -h approve", "assent some-later-command", "echo approve | xargs assent"),
	} {
		for _, c := range calls {
			if v := p.Judge(c); v.Effect != Deny || !slices.Contains(v.Rules, rule) || len(v.Notes) == 0 {
				t.Errorf("%s %s: %s by %v, want deny by %s", c.Tool, c.Args, v.Effect, v.Rules, rule)
			}
		}
	}
	expectLines(t, p, Allow, "assent", "assent --help", "assent version", "assent run -- ls approve", "assent hook claude", "assent mcp serve",
		"assent policy check", `assent --url "$U" policy explain --tool a`, "assent help approve", "assent completion zsh", "echo assent approve",
		"cat .claude/settings.json", "git add .claude/settings.json", "cp .claude/settings.json /tmp/a", "mkdir -p .claude/skills", "cp a.md .claude",
		"cp -r skills .claude/", "rm -rf *", "rm -rf $X", "ls ~/.config", "cat ~/.config/assent2/a", "cat ~/*/*", "mv a ~", "echo > settings.json",
		"find . -name '*.o' -delete", "ls -d .*", "rm -rf /tmp/*", "cat /tmp/$X", "cat *.token", "cat /proc/cpuinfo /proc/*/status",
		`cat "$ASSENT_TOKEN_FILE"`)
}
