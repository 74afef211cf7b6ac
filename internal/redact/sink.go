package redact

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A sink is where printed text goes. That decides how the text is read.
type sink struct {
	kind      sinkKind
	format    format   // of toFile
	file      string   // the name of toFile
	variables []string // that the text ends up in
}

type sinkKind uint8

const (
	toScreen  sinkKind = iota
	toProgram          // one that takes it as data, or a variable
	toFile             // a file, or the input of an interpreter
	toSecret           // a program that reads a password
	toShell            // a shell, as it is
	toUnknown          // a loop, or a function's caller
	toCode             // it is changed and then run, or becomes a program, a host or a path
)

func (s sink) runs() bool { return s.kind == toShell || s.kind == toCode }

func (r *reader) fileSink(path string) sink {
	return sink{kind: toFile, format: r.formatOf(path), file: filePrefix + baseName(path)}
}

// redirectedOutput returns where a statement's output goes, which is outer unless it says otherwise.
func (w *walker) redirectedOutput(statement *syntax.Stmt, outer sink) sink {
	output := outer
	for _, redirection := range statement.Redirs {
		isOutput := redirection.N == nil || redirection.N.Value == "1"
		writes := slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll}, redirection.Op)
		if !isOutput || !writes || len(redirection.Word.Parts) == 0 {
			continue
		}
		path := argumentOf(w.source, redirection.Word, unquoted).text
		_, isProcess := redirection.Word.Parts[0].(*syntax.ProcSubst)
		switch {
		case isProcess:
			output = sink{kind: toCode}
		case !startsWith(path, "/dev/", "/proc/"):
			output = w.fileSink(path)
		}
	}
	return output
}

// inputOf returns where a statement's input goes. Its own output goes to outer.
func (w *walker) inputOf(statement *syntax.Stmt, outer sink) sink {
	output := w.redirectedOutput(statement, outer)
	call, isSimple := statement.Cmd.(*syntax.CallExpr)
	if !isSimple || len(call.Args) == 0 {
		return sink{kind: toUnknown}
	}
	args := w.arguments(call)
	if w.functions[args[0].text] {
		return sink{kind: toUnknown}
	}
	return w.inputOfCommand(args, output)
}

// inputOfScript returns where the standard input of a whole command line goes.
func (r *reader) inputOfScript(source string) sink {
	statements := parse(source).statements
	if len(statements) != 1 {
		return sink{kind: toUnknown}
	}
	w := walker{reader: r, source: source}
	return w.inputOf(statements[0], sink{})
}

func (r *reader) inputOfCommand(args []*argument, output sink) sink {
	start := programIndex(args)
	program := ""
	if start < len(args) {
		program = programName(args[start].text)
	}
	isShell := func(a *argument) bool { return roleOf(programName(a.text)) == shell }
	switch role := roleOf(program); {
	case hasWord(args, "xargs", "parallel"), strings.Contains(program, standIn), role == evaluator, equalsAny(program, "source", "."):
		return sink{kind: toCode}
	case output.runs() && (program != "cat" || len(args) > 1):
		return sink{kind: toCode}
	case slices.ContainsFunc(args, isShell), program == "", equalsAny(program, "at", "batch", "crontab"):
		return sink{kind: toShell}
	case role == interpreter:
		return sink{kind: toFile, format: sourceFile}
	case readsPassword(args[start:]):
		return sink{kind: toSecret}
	case role == remote:
		return sink{kind: toShell}
	case equalsAny(program, "read", "mapfile", "readarray"):
		const mostWords = 16 // each secret of the input is noted with each variable
		if len(args) > mostWords {
			return sink{kind: toCode}
		}
		return sink{kind: toProgram, variables: append(operandsOf(args[start+1:]), "REPLY", "MAPFILE")}
	case program == "tee" && len(operandsOf(args[start+1:])) == 1:
		return r.fileSink(operandsOf(args[start+1:])[0])
	case program == "cat", program == "tee", role == filter:
		return output
	case hasWord(args[:start], "-S", "--stdin"): // sudo's
		return sink{kind: toSecret}
	}
	return sink{kind: toProgram, variables: output.variables}
}

// readsPassword reports whether a command takes a secret, and nothing else, from its input.
func readsPassword(args []*argument) bool {
	if hasWord(args, "--password-stdin", "--with-token", "--with-api-key", "--passphrase-fd") || hasWord(args[:1], "chpasswd", "passwd") {
		return true
	}
	return storeCommandOf(args).verb > 0 && !hasWord(args, "apply", "-f")
}

func hasWord(args []*argument, words ...string) bool {
	return slices.ContainsFunc(args, func(a *argument) bool { return slices.Contains(words, a.text) })
}

func operandsOf(args []*argument) []string {
	var operands []string
	for _, arg := range args {
		if !arg.isOption() {
			operands = append(operands, arg.text)
		}
	}
	return operands
}

func (w *walker) redirection(redirection *syntax.Redirect, statement *syntax.Stmt, in surroundings) {
	var arg *argument
	switch redirection.Op {
	case syntax.WordHdoc:
		arg = argumentOf(w.source, redirection.Word, unquoted)
	case syntax.Hdoc, syntax.DashHdoc:
		delimiter := redirection.Word.Lit()
		q := inHereDocument
		if delimiter == "" || strings.Contains(delimiter, `\`) {
			q = verbatim
		}
		arg = argumentOf(w.source, redirection.Hdoc, q)
		if mayEndEarly(arg.text, argumentOf(w.source, redirection.Word, unquoted).text) {
			w.isUnsure = true
			arg.found, arg.use = scan(arg.text, prose), asCode
			w.usage.unread = append(w.usage.unread, arg.text)
			w.collect(arg, in)
			return
		}
	default:
		file := argumentOf(w.source, redirection.Word, unquoted)
		file.use = asPlace
		if redirection.Op == syntax.RdrIn && w.inputOf(statement, in.output).runs() {
			w.usage.note(filePrefix+baseName(file.text), asCode)
		}
		w.collect(file, in)
		return
	}
	w.send(arg, w.inputOf(statement, in.output), "")
	w.collect(arg, in)
}

// mayEndEarly reports whether a shell could end a here-document before the parser does, and run the rest.
func mayEndEarly(body, delimiter string) bool {
	for line := range strings.Lines(body) {
		rest, found := strings.CutPrefix(strings.TrimLeft(line, "\t"), delimiter)
		if found && (rest == "\n" || strings.Contains(rest, ")")) {
			return true
		}
	}
	return false
}

// readPrinted reads the arguments of echo or printf.
func (r *reader) readPrinted(args []*argument, output sink) {
	isFormatted := programName(args[0].text) == "printf"
	escapable := ""
	if isFormatted || hasWord(args, "-e", "-ne", "-en") {
		escapable = "nt"
	}
	words := args[1:]
	if isFormatted && len(words) > 1 && words[0].text == "-v" {
		output, words = sink{kind: toProgram, variables: []string{words[1].text}}, words[2:]
	}
	for len(words) > 0 && equalsAny(words[0].text, "-n", "-e", "-ne", "-en", "--") {
		words = words[1:]
	}
	if len(words) > 1 && output.kind == toShell {
		output.kind = toCode // no word is a script by itself
	}
	for i, arg := range words {
		switch {
		case isFormatted && i == 0 && strings.Trim(arg.text, `%s\n`) == "":
		case isFormatted && i > 0 && !output.runs() && r.fillsSecret(words[0].text, i, output):
			arg.markSecret(0, ordinary)
			arg.targets = append(arg.targets, output.variables...)
		case !isFormatted && len(words) > 1 && output.kind == toFile && output.format.holdsSecrets():
			r.sendWord(arg, words[max(0, i-1)].text, output)
		default:
			r.send(arg, output, escapable)
		}
		if !isFormatted && i > 0 && !output.runs() && endsIn(words[i-1].text, ":", "=") && len(arg.found) == 0 {
			arg.markSecret(0, max(mixed, needOf(strings.TrimRight(words[i-1].text, ":="))))
		}
	}
}

// fillsSecret reports whether the nth argument of printf lands where its format has a secret.
func (r *reader) fillsSecret(format string, n int, output sink) bool {
	const longestFormat, mostArguments = 1024, 16
	if len(format) > longestFormat || n > mostArguments {
		return false
	}
	pieces := strings.Split(format, "%s")
	if n >= len(pieces) || pieces[n-1] == "" || strings.HasSuffix(pieces[n-1], `\n`) {
		return false
	}
	filled := literalArgument(strings.Join(pieces[:n], "x") + standIn + strings.Join(pieces[n:], "x"))
	r.send(filled, output, "nt")
	return slices.ContainsFunc(filled.found, func(s secret) bool { return s.value == standIn })
}

// sendWord reads one of several words that echo puts on a line of a file of secrets.
func (r *reader) sendWord(arg *argument, previous string, output sink) {
	switch {
	case equalsAny(previous, "password"): // as in .netrc
		arg.markSecret(0, ordinary)
	case strings.Contains(arg.text, "="), previous == "=":
		r.send(arg, output, "")
	default:
		arg.found = r.word(arg.text)
	}
}

// send reads text that goes to a sink. In it, a backslash may escape the given characters.
func (r *reader) send(arg *argument, to sink, escapable string) {
	if to.kind == toCode {
		arg.use = asCode
		r.usage.unread = append(r.usage.unread, arg.text)
		return
	}
	if to.kind == toShell {
		arg.spellVariables()
	}
	text := view{text: arg.text}
	if escapable != "" {
		text = unescaped(arg.text, escapable)
	}
	var found []secret
	switch {
	case to.kind == toShell:
		found = r.script(text.text, surroundings{})
	case to.kind == toSecret:
		found = r.secretInput(text.text)
	case isPatch(text.text) && to.kind != toFile:
		found = r.patch(text.text)
	default:
		found = r.content(text.text, to.format)
	}
	if escapable != "" {
		found = text.inSource(found)
	}
	if to.kind == toUnknown {
		found = slices.DeleteFunc(found, func(s secret) bool { return strengthOf(s.value) < credential || encodesText(s.value) })
		arg.use = asPlace
	}
	if to.kind == toScreen {
		arg.use = onScreen
	}
	for i, s := range found {
		isNamed := slices.ContainsFunc(s.variables, func(name string) bool { return name != "" })
		if to.file != "" && to.format.holdsSecrets() && !isNamed { // a line by itself, should the file be run
			storedIn(found[i:i+1], to.file)
		}
	}
	arg.found = found
	arg.targets = append(arg.targets, to.variables...)
	if to.file != "" && len(found) == 0 {
		arg.targets = append(arg.targets, to.file)
	}
}

// secretInput reads what is given to a program that asks for a secret: the secret, "user:secret",
// or lines of settings.
func (r *reader) secretInput(s string) []secret {
	whole := span{0, len(s)}.trimmed(s)
	user, _, hasUser := strings.Cut(whole.of(s), ":")
	name, value, hasName := strings.Cut(whole.of(s), "=")
	switch {
	case strings.Contains(whole.of(s), "\n"), hasName && all(name, isIdent) && countOf(name, isLower) == 0 && strings.Trim(value, "=") != "":
		return r.content(s, settingsFile)
	case hasUser && all(user, isLowerName) && !strings.Contains(s, "://"):
		whole.start += len(user) + len(":")
	}
	found := dataAt(s, whole, ordinary)
	if found == nil || hasSpace(whole.of(s)) { // sudo passes on its input if it needs no password
		return r.text(s, prose)
	}
	return found
}
