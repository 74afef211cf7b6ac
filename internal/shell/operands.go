package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/assent/assent/internal/toolcall"
)

// File is a path that a part of a script names.
type File struct {
	Path   string          // absolute and clean; may hold wildcards
	Access toolcall.Access // empty if the command may read it or write it
	Tree   bool            // if it is a folder, all that it holds is removed or replaced
	// Implied marks the directory that a command runs in, which it may read without naming it.
	Implied bool
}

// operand is a File before its directory is known.
type operand struct {
	name          string
	access        toolcall.Access
	tree, implied bool
}

// operands lists every argument that could be a path, with what the command would do to it.
func (r *reader) operands(name string, args []Word) []operand {
	switch name {
	case "echo", "printf", "true", "false", ":", "sleep", "exit", "return", "shift", "set", "unset", "read", "wait",
		"kill", "seq", "tr", "basename", "dirname", "which", "type":
		return nil
	case "git":
		args = withoutMessages(args)
	case "find", "grep":
		args = withoutExclusions(name, args)
	}
	var flags, names, values []string
	for i, arg := range args {
		if arg.Text == "--" {
			names = append(names, texts(args[i+1:])...)
			break
		}
		if strings.HasPrefix(arg.Text, "-") {
			flags = append(flags, arg.Text)
		} else if arg.Text != "" {
			names = append(names, arg.Text)
		}
		values = append(values, r.embedded(arg.Text)...)
	}
	access := accessOf(name, flags, names)
	list := []operand{{name: ".", access: toolcall.AccessRead, implied: true}}
	add := func(access toolcall.Access, names ...string) {
		for _, name := range names {
			if !isStream(name) {
				list = append(list, operand{name: name, access: access, tree: access == toolcall.AccessDelete})
			}
		}
	}
	switch {
	case name == "sed" && len(names) > 0 && !hasFlag(flags, "ef", "--e", "--f"):
		// The script is no path, though it often looks like one.
		add(access, "./"+path.Base(names[0]))
		add(access, names[1:]...)
	case slices.Contains([]string{"cp", "mv", "ln", "install", "rsync"}, name) && len(names) > 0:
		add("", values...)
		return append(list, r.transfer(name, flags, names, values)...)
	case name == "find" && access == toolcall.AccessDelete && !slices.Equal(flags, []string{"-delete"}):
		// Tests narrow it down, so the starting points themselves may stay.
		add(toolcall.AccessWrite, names...)
		for _, folder := range names {
			add(access, folder+"/"+string(Star)+string(Star))
			list[len(list)-1].tree = false
		}
	default:
		add(access, names...)
		add(access, values...)
	}
	return list
}

// embedded finds the paths inside an argument: --file=X, of=X, -oX, @X and HEAD:X.
func (r *reader) embedded(text string) (names []string) {
	if strings.Contains(text, "://") && !strings.Contains(text, "file://") && !strings.Contains(text, "/../") {
		return nil
	}
	for _, separator := range []string{"=", "@", ":"} {
		// Words with spaces are prose or code, except as an option's value.
		before, value, _ := strings.Cut(text, separator)
		if value != "" && (!strings.ContainsAny(value, " \n") || (separator == "=" && strings.HasPrefix(before, "--"))) {
			names = append(names, r.expandHome(value))
		}
	}
	if len(text) > 2 && text[0] == '-' && text[1] != '-' {
		names = append(names, text[2:])
		if at := strings.IndexAny(text, "/."+string(Any)); at > 2 {
			names = append(names, text[at:])
		}
	} else if strings.HasPrefix(text, "-") && strings.IndexByte(text, Any) >= 0 {
		names = append(names, string(Any))
	}
	return names
}

// withoutMessages drops git's commit messages, which are often substitutions and never paths.
func withoutMessages(args []Word) []Word {
	if len(args) == 0 || !slices.Contains([]string{"commit", "tag", "merge", "stash"}, args[0].Text) {
		return args
	}
	var kept []Word
	for i, arg := range args {
		if i == 0 || arg.Splits || !slices.Contains([]string{"-m", "-am", "--message"}, args[i-1].Text) {
			kept = append(kept, arg)
		}
	}
	return kept
}

// withoutExclusions drops the patterns that tell a search what to leave alone.
func withoutExclusions(name string, args []Word) []Word {
	var kept []Word
	at := func(i int) string {
		if i < 0 || i >= len(args) {
			return ""
		}
		return args[i].Text
	}
	for i, arg := range args {
		pruned := (at(i-1) == "-path" || at(i-1) == "-name") && (at(i-2) == "-not" || at(i-2) == "!" || at(i+1) == "-prune")
		excluded := strings.HasPrefix(arg.Text, "--exclude=") || strings.HasPrefix(arg.Text, "--exclude-dir=")
		if arg.Text == "--" {
			return append(kept, args[i:]...)
		}
		if arg.Splits || (name == "find" && !pruned) || (name == "grep" && !excluded) {
			kept = append(kept, arg)
		}
	}
	return kept
}

// hasFlag reports whether one of the short options, or a long one with one of the prefixes, is given.
func hasFlag(flags []string, short string, long ...string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool {
		if !strings.HasPrefix(flag, "--") {
			return strings.ContainsAny(flag, short)
		}
		return slices.ContainsFunc(long, func(prefix string) bool { return strings.HasPrefix(flag, prefix) })
	})
}

func accessOf(name string, flags, names []string) toolcall.Access {
	reads := false
	switch name {
	case "rm", "rmdir", "unlink", "shred", "trash":
		return toolcall.AccessDelete
	case "touch", "mkdir", "tee", "truncate", "chmod", "chown", "chgrp":
		return toolcall.AccessWrite
	case "cat", "head", "tail", "less", "more", "ls", "stat", "file", "wc", "du", "df", "grep", "egrep", "fgrep", "rg", "diff",
		"cmp", "cut", "nl", "tac", "od", "jq", "strings", "realpath", "readlink", "md5sum", "sha256sum", "shasum", "pwd",
		"cd", "pushd", "test", "[":
		reads = true
	case "sed": // its scripts can write files and run programs, unless they just print some lines
		reads = len(names) > 0 && strings.TrimLeft(names[0], "0123456789,$") == "p" &&
			!slices.ContainsFunc(flags, func(flag string) bool { return flag != "-n" })
	case "awk":
		reads = !hasFlag(flags, "iI", "--i")
	case "sort", "tree":
		reads = !hasFlag(flags, "o", "--o")
	case "find":
		if slices.Contains(flags, "-delete") {
			return toolcall.AccessDelete
		}
		reads = !slices.ContainsFunc(flags, func(f string) bool { return strings.HasPrefix(f, "-fp") || f == "-fls" })
	case "git":
		if len(names) > 0 && (names[0] == "rm" || names[0] == "mv") {
			return toolcall.AccessDelete
		}
		reads = len(names) > 0 && !hasFlag(flags, "", "--ou") &&
			slices.Contains([]string{"status", "diff", "log", "show", "blame", "grep", "ls-files", "add", "commit"}, names[0])
	}
	if reads {
		return toolcall.AccessRead
	}
	return ""
}

// transfer lists the files of a copy, a move or a link. The destination may be a folder to put them in.
func (r *reader) transfer(name string, flags, names, values []string) (list []operand) {
	sources, targets := names[:len(names)-1], names[len(names)-1:]
	source := toolcall.AccessRead
	switch {
	case name != "rsync" && hasFlag(flags, "tS", "--t", "--su"): // the destination may be any of them
		sources, targets = names, slices.Concat(names[:min(len(names), 4)], targets, values[:min(len(values), 4)])
	case len(names) == 1:
		sources, targets = names, []string{"./"}
	}
	switch name {
	case "mv":
		source = toolcall.AccessDelete
	case "ln": // a link gives a way to write
		source = ""
	}
	folders := name == "mv" || name == "ln" || hasFlag(flags, "rRa", "--rec", "--ar")
	for _, from := range sources {
		list = append(list, operand{name: from, access: source, tree: name == "mv"})
		for _, to := range targets {
			if !r.spend(0, len(to)) {
				return list
			}
			base := path.Base(from)
			if name == "rsync" && strings.HasSuffix(from, "/") {
				base = "."
			}
			list = append(list, operand{name: to + "/" + base, access: toolcall.AccessWrite, tree: folders})
		}
	}
	for _, to := range targets {
		if !isStream(to) {
			list = append(list, operand{name: to, access: toolcall.AccessWrite, tree: folders && !strings.HasSuffix(to, "/")})
		}
	}
	return list
}
