package shell

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy/toolcall"
)

// gitCommand is a command line of Git.
type gitCommand struct {
	dir        string // of -C
	configured bool   // an option before the subcommand may change what Git runs, or where
	subcommand string
	args       []Word
	given      arguments
}

func readGit(args []Word) gitCommand {
	var c gitCommand
	for len(args) > 0 && isOption(args[0].Text) {
		option := args[0].Text
		args = args[1:]
		switch {
		case option == "-C" && len(args) > 0:
			c.dir, args = joinDir(c.dir, args[0].Text), args[1:]
		case isAmong(option, "-c --git-dir --work-tree --namespace --config-env") && len(args) > 0:
			c.configured, args = true, args[1:]
		case !isAmong(option, "--no-pager -P --no-optional-locks --version"):
			c.configured = true
		}
	}
	if len(args) > 0 {
		c.subcommand, c.args = args[0].Text, args[1:]
	}
	c.given = c.grammar().parse(c.args)
	return c
}

// grammar lists the subcommand's options whose value is text, and no file.
func (c gitCommand) grammar() grammar {
	switch c.subcommand {
	case "commit", "tag", "merge", "stash", "notes":
		return grammar{valued: "m", long: "message"}
	case "log", "show", "diff":
		return grammar{valued: "SG", long: "grep author committer since until"}
	case "grep":
		return grammar{valued: "eABC"}
	case "checkout":
		return grammar{valued: "bB", long: "orphan"}
	case "switch":
		return grammar{valued: "cC", long: "create force-create orphan"}
	case "clean":
		return grammar{valued: "e", long: "exclude"}
	}
	return grammar{}
}

func (c gitCommand) text() []argument {
	g := c.grammar()
	text := slices.DeleteFunc(slices.Clone(c.given.options), func(o argument) bool {
		if isLong(o) {
			return !isAmong(o.name[2:], g.long+" format pretty")
		}
		return !strings.Contains(g.valued, o.name[1:])
	})
	if c.subcommand == "grep" && len(c.given.operands) > 0 && !c.given.has("-e -f") {
		text = append(text, c.given.operands[0])
	}
	return text
}

func gitUsage(args []Word) usage {
	c := readGit(args)
	u := usage{paths: wordsWithout(c.args, c.text()...), dir: c.dir, access: toolcall.AccessRead}
	if c.configured {
		u.paths = append(slices.Clone(args[:len(args)-len(c.args)]), u.paths...)
	}
	runsMore := c.configured || c.given.mayHave("--ext-diff --textconv --filters --open-files-in-pager --pathspec-from-file -O")
	hasPattern := slices.ContainsFunc(c.given.operands, isPathspecPattern)
	switch {
	case c.given.mayHave("--output"):
		u.access = ""
	case c.onlyLooks():
		u.does, u.search = lookIf(!runsMore), c.search()
		u.namesOnly = isAmong(c.subcommand, "ls-files ls-tree check-ignore check-attr") || (c.subcommand == "status" && !c.given.mayHave("-v --verbose"))
		u.searchesHere = c.given.afterDashes < 1 || hasPattern
		if u.search != nil && u.searchesHere {
			u.search.FromTop = hasPattern || u.search.InHistory
		}
	case c.subcommand == "add": // what is added can then be shown
		u.searchesHere = len(c.given.operands) == 0 || hasPattern
		u.search = &toolcall.Search{SkipsIgnored: !c.given.mayHave("-f --force"), SkipsTracked: true, FromTop: u.searchesHere}
		if !runsMore && !c.given.mayHave("-e --edit") {
			u.does = Edit
		}
	case c.subcommand == "commit":
	case c.subcommand == "rm" && c.given.has("--cached"):
		u.access, u.vague = "", true
	case c.subcommand == "restore" && !c.discards():
		u.namesOnly = true
	case c.subcommand == "rm" || c.subcommand == "mv":
		u.access = toolcall.AccessDelete
	default:
		u.access, u.vague = "", true
		u.restores = c.subcommand == "checkout" && !c.given.has("-b --orphan")
	}
	if c.discards() {
		u.does = Discard
	}
	return u
}

func isPathspecPattern(operand argument) bool {
	return strings.ContainsAny(operand.value, "*?[") || strings.HasPrefix(operand.value, ":")
}

func (c gitCommand) onlyLooks() bool {
	switch c.subcommand {
	case "branch":
		const lists = "-l --list --contains --merged --no-merged"
		return c.given.hasOnly(lists+" -a --all -r --remotes -v --verbose --show-current --sort --format --no-color") &&
			(len(c.given.operands) == 0 || c.given.has(lists))
	case "tag":
		return c.given.hasOnly("-l --list --sort") && (len(c.given.operands) == 0 || c.given.has("-l --list"))
	case "stash", "worktree", "submodule":
		return len(c.args) > 0 && isAmong(c.args[0].Text, "list show status")
	case "reflog":
		return len(c.given.operands) == 0 || c.args[0].Text == "show"
	}
	return c.subcommand == "" || isAmong(c.subcommand, "status diff log show blame grep ls-files ls-tree check-ignore check-attr "+
		"rev-parse rev-list merge-base describe shortlog show-ref for-each-ref name-rev version")
}

// search describes the files whose content the command shows. It is nil if that is only changes, or no file.
func (c gitCommand) search() *toolcall.Search {
	var patterns []string
	for _, operand := range c.given.operands[len(c.given.operands)-max(c.given.afterDashes, 0):] {
		patterns = append(patterns, strings.TrimLeft(operand.value[strings.LastIndexByte(operand.value, ')')+1:], ":"))
	}
	if slices.ContainsFunc(patterns, func(p string) bool {
		return !strings.ContainsAny(p[:min(len(p), 1)], "*?") && !strings.HasPrefix(p, ".e")
	}) {
		patterns = nil // a folder, or an exception
	}
	showsPatches := c.given.mayHave("-p -u -U -c -L --cc --dd --patch-with-stat --patch-with-raw --unified --binary --diff-merges --remerge-diff")
	mayNameCommit := c.subcommand == "grep" && len(c.given.operands)-max(c.given.afterDashes, 0)+len(c.given.given("-e -f")) > 1
	switch {
	case c.given.mayHave("--no-index --untracked"):
		return &toolcall.Search{}
	case c.subcommand == "grep" || c.subcommand == "ls-files":
		return &toolcall.Search{Only: patterns, OnlyTracked: !c.given.mayHave("-o --others"), InHistory: mayNameCommit || c.given.mayHave("--cached")}
	case isAmong(c.subcommand, "log reflog") && showsPatches, len(patterns) > 0 && isAmong(c.subcommand, "show diff"):
		return &toolcall.Search{Only: patterns, OnlyTracked: true, InHistory: true}
	}
	return nil
}

func (c gitCommand) discards() bool {
	given := c.given
	switch c.subcommand {
	case "restore":
		return !given.has("-S --staged") || given.mayHave("-W --worktree")
	case "checkout":
		namesFiles := given.afterDashes > 0 || (len(given.operands) > 1 && !given.has("-b"))
		return namesFiles || isAmong(given.operand(0), ". .. ./") || given.mayHave("-f -p -B --force --patch --ours --theirs --pathspec-from-file")
	case "switch":
		return given.mayHave("-f -C --force-create --discard-changes")
	case "reset":
		return given.mayHave("--hard")
	case "clean":
		return !given.has("-n --dry-run") || given.mayHave("--no-dry-run")
	case "branch":
		return given.mayHave("-D -M -C -f --force")
	case "tag", "update-ref":
		return given.mayHave("-d -f --delete --force")
	case "checkout-index", "read-tree":
		return given.mayHave("-f -u --force")
	case "rebase":
		return given.mayHave("--skip")
	case "apply":
		return given.mayHave("-R --reverse")
	case "gc":
		return given.mayHave("--prune")
	case "stash", "worktree", "submodule", "reflog":
		return isAmong(given.operand(0), "drop clear remove deinit expire delete") || given.mayHave("-f --force")
	}
	return isAmong(c.subcommand, "rm prune filter-branch filter-repo")
}
