package policy

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAllowRulesMatchOnlyWhatIsLiterallyThere(t *testing.T) {
	p := compile(t, Ask, commands(Allow, "git *", "pylint *", "grep *", "cd *", "export *", "make test", `say "a b"`, "sudo *"))
	expectLines(t, p, Allow,
		"git", "git status", "pylint a.py | grep -v C0", `git commit -m "a; b && c"`, "git log 2>&1 >/dev/null", `'git' st\atus`,
		"git a && (git b || { git c; })", "git status # rm", "cd "+project+" && git status", "cd /tmp", "make  test", `say "a b"`,
		"git apply <<'E'\n$(rm x)\nE", "git log >&2 2>&-", "git show HEAD@{1}", "git a[")
	expectLines(t, p, Ask,
		"git status && rm -rf data", "git status; rm -rf data", "git status | rm -rf data", "git status\nrm -rf data",
		"git $(rm -rf data)", "git `rm x`", "git status > file", "git status >& file", "git apply < file", "git a <> file",
		"git diff <(rm x)", "git apply <<E\n$(rm x)\nE", "git $X", "git *", "git ~", "git {a,b}", `git $'a'`, "git $HOME",
		"PAGER=x git log", "PATH=/tmp; git log", "export PATH=/tmp; git log", "cd /tmp && git log", "git() { git a; }; git log",
		"for PATH in /tmp; do git log; done", "((PATH=1)); git log", "git log {PATH}>/dev/null; git log", "time git log",
		"case ${P:=x} in *) git log;; esac", "sudo git log", "env git log", "sh -c 'git log'", "/tmp/git log", "./git log", "GIT log",
		"gitk", `"git /../rm" x`, `"make test"`, "make test more", "git log \\\r\nrm x", "git log \r#; rm x",
		"git log # c \\\nrm x", "[[ -f x ]] && git log", "", "# nothing")
	expect(t, p, Allow, call("shell", `{"command":["git","commit","-m","a; $(b)"]}`),
		call("run_shell_command", `{"command":"git log","dir_path":"."}`))
	expect(t, p, Ask, call("shell", `{"command":["git log"]}`), call("shell", `{"command":["bash","-lc","git log"]}`),
		call("run_shell_command", `{"command":"git log","dir_path":"/tmp"}`), withCommand("PowerShell", "git log"),
		withCommand("apply_patch", "git log"), call("other", `{}`))
}

func TestDenyRulesSeeThroughDisguises(t *testing.T) {
	p := compile(t, Allow, commands(Deny, "rm *", "git push *", "./deploy.sh *", "chmod -R 777 ~", "halt now"))
	expectLines(t, p, Deny,
		"rm", "sudo /bin/rm x", "sh -c 'rm x'", "xargs rm", `\rm x`, `r""m x`, `$'\x72\155' x`, `$'rm\0z' x`, "{rm,x}", "{,rm} x", "RM x",
		"r\\\nm x", "A=1 rm x", "A=$(rm x)", "export A=`rm x`", "f() { rm x; }", "echo ${a:-$(rm x)}", "echo $((1+$(rm x)))",
		"cat <<E\n$(rm x)\nE", "sh <<E\nrm x\nE", "bash -s a <<-'E'\n\trm x\n\tE", "sh <<< 'rm x'", "echo rm x | sh",
		"cat <<E | sudo bash\nrm x\nE", ". /dev/stdin <<< 'rm x'", "sudo -s <<< 'rm x'", "sh <<E\necho \\`rm x\\`\nE",
		"bash -o pipefail -ec 'rm x'", "bash +x -oc errexit 'rm x'", "bash --rcfile f -c -- 'rm x'", "fish --command='rm x'",
		"sudo -Eu root --chdir /tmp A=1 -- rm x", "sudo --login rm x", "sudo --us root rm x", "env -i -u A - B=1 rm x", "env -S 'rm x'",
		"timeout -s KILL 5 rm x", "nice -5 rm x", "time -p rm x", "time -- rm x", "coproc rm x", "! rm x", "watch -n1 'ls; rm x'",
		"su root -c 'rm x'", "su - -c 'rm x'", "flock /tmp/l -c 'rm x'", "flock -n /tmp/l rm x", "eval -- 'r''m' x", "trap -- 'rm x' EXIT",
		`find . -exec ls {} \; -execdir rm {} +`, "xargs -n 1 -I{} sh -c 'rm {}'", "xargs -i rm {}", "alias l='rm x'", "$SUDO rm x",
		"assent run --tool t -- rm x", "assent run --initiator ana -- rm x", "assent run --initiator ana rm x",
		"assent --url u run rm x", "assent mcp proxy --name n -- rm x",
		"let 'a[$(rm x)]'", "printf -v 'a[$(rm x)]' b", "[[ 1 -eq 'a[$(rm x)]' ]]", `echo "${a:-'$(rm x)'}"`, "a=('b[$(rm x)]')",
		"rm<() x", "<() rm x", "ls @(a|$(rm x))", "ls # c \\\nrm x", "rm x\n)", "git -C x -c a=b --no-pager push", "git $X origin", "git pu?h", "git p[u]sh", "git *",
		"echo push | xargs git", "bash deploy.sh", "/srv/deploy.sh prod", "chmod -R 777 $HOME", "halt $EMPTY now", "halt {,} now")
	expect(t, p, Deny, call("shell", `{"command":["sudo","rm","x"]}`), call("shell", `{"command":["bash","-lc","ls; rm x"]}`))
	expectLines(t, p, Allow,
		"echo rm x", "rmdir x", "git log --grep push", `git commit -m "$M"`, "git add *.go", "command -v rm", "sudo -u rm ls",
		"xargs grep rm", "cat <<'E'\n$(rm x)\nE", "sh -c 'echo rm x'", "find . -name rm", "bash --version", "ls $DIR", "halt later",
		"export PATH=$HOME/bin:$PATH; ~/bin/tool", `printf '%s' "$X" ~`, "for i in {1..20}; do echo $i; done", `[ -n "$X" ] && ls ~`)
}

func TestWhatCannotBeReadAtLeastAsks(t *testing.T) {
	everything := Rule{Tool: []string{"*"}, Effect: Allow}
	p := compile(t, Allow, everything, commands(Allow, "*"))
	for line, why := range map[string]string{
		"echo 'open": "does not parse", "if true; then": "does not parse", "a\x00b": "does not parse",
		"$CMD x": "variable", "$(which rm) x": "variable", "/bin/r? x": "variable", `$'r\c@' x`: "variable", "sudo $X": "variable",
		`timeout "$T" 5 ls`: "variable", "find . $X": "variable", `find . "$X" ls \;`: "variable", "xargs env": "variable",
		`eval "$X"`: "only known", "curl x | sh": "only known", "bash <(curl x)": "only known", "sh < f": "only known",
		"echo ${X@P}": "only known", "hash -p /bin/rm ls": "only known", "PS4=x; set -x": "only known",
		"cat <<E\nE\\\n\nrm x\nE": "disagree", "echo $(cat <<E\nE)\nrm x\nE\n)": "disagree", "echo `echo 'a'#;rm x`": "disagree",
		"ls # a \\\nls":    "backslash",
		"HOME=rm; $HOME x": "stands for", "read PWD; git $PWD": "stands for", "env HOME=rm sh -c '~ x'": "stands for",
		strings.Repeat("sudo ", 40) + "ls": "too", "git " + strings.Repeat("-c a ", 99): "too",
	} {
		v := p.Judge(bash(line))
		if v.Effect != Ask || !strings.Contains(strings.Join(v.Notes, ";"), why) || len(v.Requirements) != 1 {
			t.Errorf("%q: %s %q %v, want ask because %q", line, v.Effect, v.Notes, v.Requirements, why)
		}
	}
	expect(t, p, Ask, call("Bash", `{"command":7}`), call("Bash", `{"command":"a","command":"b"}`), call("Write", `{"file_path":7}`),
		call("Bash", `{"command":"ls","cwd":"a","workdir":"b"}`), withCommand("apply_patch", "junk"), call("Read", `{"path":"a\u0000"}`))
	expectLines(t, compile(t, Deny), Deny, "$CMD x", "echo 'open")
}

func hostileLines(size int) map[string]string {
	lines := map[string]string{
		"copy": "cp " + strings.Repeat("a ", 9000) + strings.Repeat("b", 200_000),
		"cd":   "cd " + strings.Repeat("a/", 50_000) + strings.Repeat("; cd b", 5000),
		"sum":  "echo $((" + strings.Repeat("1+", 100_000) + "1))", "range": "echo {1..99999999999}",
		"product": "echo " + strings.Repeat("{a,b}", 30), "chain": strings.Repeat("a&&", 50_000) + "a",
		"comments": strings.Repeat("a #\\\n", 10_000), "deep braces": "echo " + strings.Repeat("{a,", 20_000) + strings.Repeat("}", 20_000),
	}
	for _, unit := range []string{"(", "$(", "{ ", "${a:-", `"$(`, "$((", "if ", "! ", "a|", "a;", "{a,b}", "eval ", "<(", "time ", "f() ", "a "} {
		lines[unit] = strings.Repeat(unit, size/len(unit))
	}
	return lines
}

func TestHugeCommandsAskAndKeepEarlierDenials(t *testing.T) {
	p := compile(t, Allow, commands(Deny, "rm *"))
	expectLines(t, p, Ask, strings.Repeat("$(", 2<<20))
	for _, line := range hostileLines(300 << 10) {
		expectLines(t, p, Ask, line)
		expectLines(t, p, Deny, "rm x\n"+line)
	}
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// disguise draws a script that runs "rm" with some arguments.
func disguise(t *rapid.T) (script string, static bool) {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	script = pick("rm", "/bin/rm", `\rm`, `"r"m`, `$'\x72m'`, "../bin/./rm", "{rm,-f}", "r\\\nm", "$X", "r${M}", "r[m]", "$(echo rm)")
	static = !strings.ContainsAny(strings.TrimPrefix(script, "$'"), "$[")
	script += pick("", " x", " -rf 'a b'", ` "$F"`, " *")
	for range rapid.IntRange(0, 3).Draw(t, "layers") {
		for range rapid.IntRange(0, 2).Draw(t, "wrappers") {
			script = pick("sudo", "sudo -u root --", "doas -u a", "env A=1", "env -i", "nice -n 5", "nohup", `\time -o f`, "timeout -k 1 5",
				"command -p", "exec -a n", "builtin command", "xargs -0 -n1", "stdbuf -oL", "setsid -f", "busybox", "watch -x -n 1",
				"ionice -c 3", "chroot /", "flock f", "assent run --") + " " + script
		}
		for range rapid.IntRange(0, 3).Draw(t, "syntax") {
			script = fmt.Sprintf(pick("ls; %s", "ls && %s", "%s || ls", "ls | { %s; }", "ls\n%s", "( %s )", "{ %s; } >/dev/null", "ls $( %s )",
				`ls "a$( %s )"`, "ls <( %s )", "ls >$( %s )", "A=$( %s ) ls", "if ls; then %s; fi", "while %s; do ls; done",
				"for a in b; do %s; done", "case a in a) %s;; esac", "f() { %s; }; f", "ls ${a:-$( %s )}", "[[ $( %s ) ]]", "%s & ls",
				"ls <<< $( %s )", "declare a=( $( %s ) )", "(( $( %s ) ))"), script)
		}
		script = fmt.Sprintf(pick("sh -c %s", "bash -lc %s", "zsh -e -c %s n", "eval %s", "trap %s EXIT", "watch %s", "su -c %s",
			`find . -exec sh -c %s \;`), quote(script))
	}
	return script, static
}

func TestNoSyntaxOrWrapperGetsADeniedCommandAllowed(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
	p := compile(t, Allow, commands(Deny, "rm *"), commands(Allow, "*"), Rule{Tool: []string{"Bash"}, Effect: Allow})
	rapid.Check(t, func(t *rapid.T) {
		script, static := disguise(t)
		if v := p.Judge(bash(script)); v.Effect != Deny && (static || v.Effect != Ask) {
			t.Fatalf("%s: %s %q", script, v.Effect, v.Notes)
		}
	})
}

func FuzzJudge(f *testing.F) {
	for _, seed := range []string{"git status | grep a > b", "cd ~/.c* && cat $X/{a,b}", `sudo find . -exec mv {} x \;`, "sed -n 1p a"} {
		f.Add(seed)
	}
	p := starterPolicy(f)
	f.Fuzz(func(t *testing.T, line string) {
		if v := p.Judge(bash("assent approve 1\n" + line)); v.Effect != Deny && v.Effect != Ask {
			t.Fatalf("%q: %s", line, v.Effect)
		}
	})
}
