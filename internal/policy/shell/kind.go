package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/assent/assent/internal/policy/toolcall"
)

// RunsIn lists every directory that a command may work in. Git may be told another than the shell's.
func (p Part) RunsIn() []string {
	if Program(p.Words[0].Text) != "git" {
		return p.Dirs
	}
	var dirs []string
	for _, dir := range p.Dirs {
		dirs = withNew(dirs, toolcall.Resolve(dir, readGit(p.Words[1:]).dir))
	}
	return dirs
}

// KindOf names a command by its program and subcommand, as in "go test" or "gh pr view". It is empty
// for a command whose arguments are code, or hide its subcommand, since no such name could cover it.
func KindOf(words []Word) string {
	if len(words) == 0 || !isOneName(words[0].Text) {
		return ""
	}
	name, args := words[0].Text, words[1:]
	program := strings.TrimRight(Program(name), "0123456789.") // as in python3.13
	_, isWrapper := wrapperFor(program)
	runner, inner := runnerOf(words)
	var rest string
	switch {
	case isWrapper || isAmong(program, takesCode) || isAmong(program, "rm rmdir unlink shred trash find crontab"):
		return ""
	case runner != nil:
		return prefixed(strings.Join(texts(runner), " "), KindOf(inner))
	case isAmong(program, "python node ruby perl php lua deno tsx"):
		rest = scriptOf(args)
	case program == "git":
		rest = gitKind(readGit(args))
	case program == "gh":
		rest = ghKind(args)
	case program == "sed":
		return sedKind(name, args)
	case levelsOf(program) > 0:
		rest = toolKind(program, args)
	default:
		return strings.Join(append([]string{name}, likelySubcommands(args)...), " ") + qualifiers(args)
	}
	if rest == "" {
		return ""
	}
	return name + " " + rest + qualifiers(args)
}

// toolKind is the kind of a program that always takes a subcommand. After "run", it includes the next word.
func toolKind(program string, args []Word) string {
	kind := subcommands(args, levelsOf(program))
	first, _, _ := strings.Cut(kind, " ")
	switch {
	case first == "exec" || strings.HasSuffix(kind, "compose exec") || strings.HasSuffix(kind, "compose run") || first == "env":
		return ""
	case first != "run" || program == "cargo" || program == "dotnet":
		return kind
	case len(args) < 2 || isOption(args[1].Text) || !isOneName(args[1].Text) || levelsOf(program) > 1:
		return ""
	}
	return "run " + args[1].Text
}

// likelySubcommands are the first words that could say what an unknown program is to do, as make's targets do.
func likelySubcommands(args []Word) []string {
	const most = 3
	words := slices.DeleteFunc(texts(args), func(word string) bool { return !isSubcommand(word) })
	return words[:min(len(words), most)]
}

// qualifiers are what sets a command apart from others with its subcommand: the options that make it do
// much more, and the hosts that it names.
func qualifiers(args []Word) string {
	const grave = "--force --prod --production --delete --global -g --volumes --exec -exec -toolexec --eval --privileged"
	var found []string
	for _, arg := range args {
		option, _, _ := strings.Cut(arg.Text, "=")
		if isAmong(option, grave) || (option == "-v" && slices.Contains(texts(args), "down")) {
			found = withNew(found, " "+option)
		}
	}
	return strings.Join(found, "") + hostsIn(args)
}

// isOneName reports whether a word can stand in a kind. One with a space could spell out another kind.
func isOneName(word string) bool {
	return !HasWildcard(word) && !strings.ContainsFunc(word, unicode.IsSpace)
}

// takesCode lists the programs that are told what to do in a language of their own.
const takesCode = "sh bash zsh dash ash ksh mksh fish csh tcsh eval source pwsh powershell osascript awk gawk ssh nc ncat socat telnet " +
	"psql mysql mariadb sqlite mongo mongosh redis-cli valkey-cli duckdb clickhouse-client claude codex gemini cursor-agent"

// levelsOf is how many words name what a program does, for those that always take a subcommand.
func levelsOf(program string) int {
	switch {
	case isAmong(program, "gcloud az"):
		return 3
	case isAmong(program, "glab aws docker podman kubectl"):
		return 2
	case isAmong(program, "go cargo npm pnpm yarn bun pip uv poetry brew apt apt-get helm terraform tofu pulumi mise dotnet"):
		return 1
	}
	return 0
}

func prefixed(name, rest string) string {
	if rest == "" {
		return ""
	}
	return name + " " + rest
}

// subcommands takes up to that many leading words. An option among them could hide the next.
func subcommands(args []Word, levels int) string {
	var names []string
	for i := 0; i < len(args) && (i < levels || isAmong(names[i-1], "tool pip mod compose")); i++ {
		if isSubcommand(args[i].Text) {
			names = append(names, args[i].Text)
			continue
		}
		if slices.ContainsFunc(args[i:], func(w Word) bool { return isSubcommand(w.Text) }) {
			return ""
		}
		break
	}
	return strings.Join(names, " ")
}

func isSubcommand(word string) bool {
	return word != "" && 'a' <= word[0] && word[0] <= 'z' && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789-_:") == ""
}

// scriptOf is the file that an interpreter runs, with its subcommand if it has one.
func scriptOf(args []Word) string {
	switch {
	case len(args) == 0 || isOption(args[0].Text) || !isOneName(args[0].Text) || path.Ext(args[0].Text) == "":
		return ""
	case len(args) > 1 && isSubcommand(args[1].Text):
		return args[0].Text + " " + args[1].Text
	}
	return args[0].Text
}

func gitKind(c gitCommand) string {
	// Git takes a program to run in many places, and a grant on `git fetch` must not be one on all of them.
	runsMore := c.configured || c.given.mayHave("--upload-pack --receive-pack --exec --config --template --extcmd --open-files-in-pager") ||
		(isAmong(c.subcommand, "clone ls-remote rebase difftool grep") && c.given.has("-u -c -x -O")) ||
		slices.ContainsFunc(c.given.operands, func(a argument) bool { return strings.Contains(a.value, "::") || isAmong(a.value, "foreach run") })
	setsRefs := isAmong(c.subcommand, "fetch pull") && slices.ContainsFunc(c.given.operands[min(len(c.given.operands), 1):], func(a argument) bool {
		return strings.Contains(a.value, ":")
	})
	switch {
	case runsMore || setsRefs || !isSubcommand(c.subcommand) || c.subcommand == "config":
		return ""
	case isAmong(c.subcommand, "submodule remote worktree lfs"):
		return prefixed(c.subcommand, subcommands(c.args, 1))
	}
	return c.subcommand
}
