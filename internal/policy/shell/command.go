package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assent/assent/internal/policy/toolcall"
)

// readCommand adds a simple command, and whatever it runs in turn. A bare one has no assignment or
// wrapper before it. stmt gives its standard input.
func (r *reader) readCommand(words []Word, text string, bare bool, stmt *syntax.Stmt) {
	size, literal, plain := 0, bare, bare && !r.hasUnknownInput(stmt)
	for _, w := range words {
		size += len(w.Text)
		literal = literal && w.Literal
		option, _, _ := strings.Cut(w.Text, "=")
		hidesOption := isOption(w.Text) && HasWildcard(option)
		plain = plain && !w.inexact && !hidesOption && !HasUnknown(w.Text)
	}
	if !r.spend(len(words), size) {
		return
	}
	words = slices.DeleteFunc(slices.Clone(words), func(w Word) bool { return w.Text == "" && w.Splits })
	if len(words) == 0 {
		r.addUnreadable(DynamicName)
		return
	}
	if text == "" {
		text = Display(strings.Join(texts(words), " "))
	}
	name, args := Program(words[0].Text), words[1:]
	part := Part{Text: text, Words: words, Literal: literal, Plain: plain, changesState: changesState(name, args)}
	if HasWildcard(words[0].Text) {
		part.Unreadable = DynamicName
	}
	if strings.Contains(words[0].Text, "/") {
		part.operands = []File{{Path: words[0].Text, Access: toolcall.AccessRead}}
	}
	if r.findsInputRunners && !r.hasOwnInput(stmt) && programRunsInput(name, args) {
		r.runsInput = true
	}
	at := len(r.parts)
	r.add(part)
	own := r.unwrap(name, args, stmt)
	// An unknown name may be empty or a wrapper, and an option belongs to the keyword time.
	if part.Unreadable != "" || name == "-" || name == "--" || name == "-p" {
		r.readInnerCommand(args, stmt)
	}
	use := usageOf(name, own)
	r.parts[at].operands = append(r.parts[at].operands, r.operands(name, use)...)
	// A program that is only named like a known one, or that runs another, may do more than that one.
	if use.does == Discard || (words[0].Text == name && len(own) == len(args) && !part.changesState) {
		r.parts[at].Does = use.does
	}
	if name == "cd" && (len(args) == 0 || strings.HasPrefix(args[len(args)-1].Text, "-")) {
		r.parts[at].operands = append(r.parts[at].operands, File{Path: r.variable("HOME"), Access: toolcall.AccessRead})
	}
	if !isAmong(name, "cd pushd popd") {
		return
	}
	moved := r.changeDirectory(name, args, stmt)
	if moved {
		r.parts[at].changesState = true
		r.stateChanges++
	}
	// Only a cd whose target is certain can be followed. A link in it is the hook's to look at.
	if moved && name == "cd" && len(args) == 1 && !HasWildcard(args[0].Text) && !strings.HasPrefix(args[0].Text, "-") {
		r.dirChanges++
		r.followedChanges++
	}
}

// hasUnknownInput reports whether a here-document or a here-string expands something.
func (r *reader) hasUnknownInput(stmt *syntax.Stmt) bool {
	return stmt != nil && slices.ContainsFunc(stmt.Redirs, func(redirect *syntax.Redirect) bool {
		if redirect.Op == syntax.WordHdoc {
			return HasWildcard(r.word(redirect.Word).Text)
		}
		return redirect.Hdoc != nil && HasUnknown(r.hereDocument(redirect))
	})
}

// readInnerCommand adds a command that another one runs.
func (r *reader) readInnerCommand(words []Word, stmt *syntax.Stmt) {
	if len(words) > 0 {
		r.nest(func() { r.readCommand(words, "", false, stmt) })
	}
}

// changesState reports whether a built-in can change what the commands around it mean.
func changesState(name string, args []Word) bool {
	switch name {
	case "export", "declare", "typeset", "local", "readonly", "unset", "set", "shopt", "setopt", "alias", "unalias", "hash",
		"enable", "source", ".", "eval", "exec", "trap", "read", "mapfile", "readarray", "getopts", "let", "umask":
		return true
	case "printf", "wait", "test", "[":
		if name == "printf" && slices.ContainsFunc(args, assignsCount) {
			return true
		}
		return slices.ContainsFunc(args, func(w Word) bool {
			return strings.HasPrefix(w.Text, "-v") || (name == "wait" && strings.HasPrefix(w.Text, "-")) || HasWildcard(w.Text)
		})
	}
	return false
}

// assignsCount reports whether a format of printf may have %n, which sets the variable that it is given.
func assignsCount(format Word) bool {
	for _, directive := range strings.Split(format.Text, "%")[1:] {
		if strings.HasPrefix(strings.TrimLeft(directive, "#0- +'123456789.*hjlLtz"), "n") {
			return true
		}
	}
	return false
}

// unwrap adds what a command runs, and returns the arguments that are the command's own.
func (r *reader) unwrap(name string, args []Word, stmt *syntax.Stmt) (own []Word) {
	if changesState(name, args) {
		r.readSubscripts(args)
	}
	if name == "env" || name == "sudo" || (changesState(name, args) && name != "test" && name != "[") {
		for i, arg := range args {
			if name != "printf" || i == 0 || args[i-1].Text == "-v" {
				r.noteAssignment(arg.Text)
			}
		}
	}
	switch name {
	case "sh", "bash", "zsh", "dash", "ash", "ksh", "mksh", "fish", "csh", "tcsh":
		return r.readShell(args, stmt)
	case "source", ".":
		_, rest := wrapper{}.leadingOptions(args)
		if len(rest) == 0 {
			return nil
		}
		r.readScriptFile(rest, stmt)
		return rest[:1]
	case "eval":
		if len(args) > 0 && args[0].Text == "--" {
			args = args[1:]
		}
		r.readCode(strings.Join(texts(args), " "))
		return nil
	case "trap":
		r.repeats = true
		if _, rest := (wrapper{}).leadingOptions(args); len(rest) > 0 {
			r.readCode(rest[0].Text)
		}
		return nil
	case "alias":
		for _, arg := range args {
			if _, value, found := strings.Cut(arg.Text, "="); found || HasWildcard(arg.Text) {
				r.addUnreadable(DynamicCode)
				r.readCode(value)
			}
		}
		return nil
	case "hash", "enable", "mapfile", "readarray", "compgen": // with these options they name code to run
		if hasFlag(slices.DeleteFunc(texts(args), func(s string) bool { return !strings.HasPrefix(s, "-") }), "pfCFW") {
			r.addUnreadable(DynamicCode)
		}
	case "find":
		return r.readFind(args)
	case "apply_patch", "applypatch":
		r.readPatch(args, stmt)
		return nil
	case "assent":
		r.readAssent(args, stmt)
		return nil
	}
	if w, ok := wrapperFor(name); ok {
		return r.readWrapped(name, w, args, stmt)
	}
	return args
}

func (r *reader) readShell(args []Word, stmt *syntax.Stmt) []Word {
	args = slices.Clone(args)
	for i, arg := range args { // a shell's options may also begin with a plus
		if strings.HasPrefix(arg.Text, "+") {
			args[i].Text = "-" + arg.Text[1:]
		}
	}
	options, rest := wrapper{valued: "oO", long: "rcfile init-file command", separate: true}.leadingOptions(args)
	r.checkOptions(args[:len(args)-len(rest)])
	if code, found := options.get("command"); found {
		r.readCode(code)
	}
	switch {
	case options.has("c") && len(rest) > 0:
		r.readCode(rest[0].Text)
		return rest[1:]
	case options.has("version", "help", "command"):
	case len(rest) == 0 || options.has("s"):
		r.readCode(r.input(stmt))
	default:
		r.readScriptFile(rest, stmt)
	}
	return nil
}

// readScriptFile adds a script that a shell is told to run, as if it were run by name.
func (r *reader) readScriptFile(words []Word, stmt *syntax.Stmt) {
	switch name := r.resolve(r.env.Cwd, words[0].Text); {
	case name == "/dev/stdin" || name == "/dev/fd/0":
		r.readCode(r.input(stmt))
	case strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/proc/"):
		r.addUnreadable(DynamicCode)
	default:
		r.readInnerCommand(words, stmt)
	}
}

// checkOptions notes options of a wrapper that could turn into a command.
func (r *reader) checkOptions(words []Word) {
	if slices.ContainsFunc(words, func(w Word) bool {
		option, _, _ := strings.Cut(w.Text, "=")
		return w.Splits || strings.IndexByte(w.Text, Star) >= 0 || HasWildcard(option)
	}) {
		r.addUnreadable(DynamicName)
	}
}

func (r *reader) readFind(args []Word) (own []Word) {
	// An unknown word could start a command of its own, or end one early.
	runs := slices.ContainsFunc(args, func(w Word) bool { return w.Text == ";" || w.Text == "+" })
	if slices.ContainsFunc(args, func(w Word) bool { return w.Splits || (runs && strings.Trim(w.Text, "-") == string(Any)) }) {
		r.addUnreadable(DynamicName)
	}
	for i := 0; i < len(args); i++ {
		if !slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, args[i].Text) {
			own = append(own, args[i])
			continue
		}
		if strings.HasSuffix(args[i].Text, "dir") {
			r.enterDir(string(Any))
		}
		start := i + 1
		for i = start; i < len(args) && args[i].Text != ";" && (args[i].Text != "+" || args[i-1].Text != "{}"); {
			i++
		}
		r.readInnerCommand(substitute(args[start:i], "{}"), nil)
	}
	return own
}

// substitute returns the words with a placeholder replaced by unknown text.
func substitute(words []Word, placeholder string) []Word {
	words = slices.Clone(words)
	for i := range words {
		words[i].Text = strings.ReplaceAll(words[i].Text, placeholder, string(Any))
	}
	return words
}

// readPatch adds the files of a patch, which Codex also takes through its shell.
func (r *reader) readPatch(args []Word, stmt *syntax.Stmt) {
	text := r.input(stmt)
	if len(args) > 0 {
		text = args[0].Text
	}
	if HasWildcard(text) {
		r.addUnreadable(BrokenPatch)
	}
	for _, file := range toolcall.PatchFiles(text, "") {
		if file.Unreadable {
			r.addUnreadable(BrokenPatch)
		} else if r.spend(1, len(file.Path)) {
			r.add(Part{Text: Display(file.Path), operands: []File{{Path: r.expandHome(file.Path), Access: file.Access}}})
		}
	}
}

// Subcommand splits the arguments of the assent command at the first that is not a flag. Like the
// command itself, it takes an unknown flag to have a value. name is unknown if a flag hides it.
func Subcommand(args []Word) (name string, rest []Word) {
	for i := 0; i < len(args); i++ {
		switch text := args[i].Text; {
		case args[i].Splits || (HasWildcard(text) && !strings.Contains(text, "=")):
			return string(Any), args[i+1:]
		case text == "--" || text == "-h" || text == "--help" || text == "--version":
		case !strings.HasPrefix(text, "-"):
			return text, args[i+1:]
		case !strings.Contains(text, "=") && i+1 < len(args) && !args[i+1].Splits:
			i++
		}
	}
	return "", nil
}

func (r *reader) readAssent(args []Word, stmt *syntax.Stmt) {
	name, rest := Subcommand(args)
	if name != "run" && name != "mcp" {
		return
	}
	if name == "mcp" {
		_, rest = Subcommand(rest)
	}
	r.readWrapped("assent", wrapper{long: "home url token-file tool project initiator summary expires session name hold upstream"}, rest, stmt)
}
