package redact

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// surroundings are what is known around a command: where its output goes, and what file it is in.
type surroundings struct {
	output     sink
	allSecrets bool // it is in a file of secrets, where any variable holds one
}

// script finds the secrets in shell.
func (r *reader) script(source string, in surroundings) []secret {
	const longestParsed = 256 << 10
	if r.depth >= deepest {
		r.usage.unread = append(r.usage.unread, source)
		return nil
	}
	r.depth++
	defer func() { r.depth-- }()
	if strings.Contains(source, "$'") && containsAny(source, `\x24`, `\044`, `\44`, `\u24`, `\u0024`) { // a "$" in disguise
		r.usage.readsUnnamed, r.usage.runsOutput = true, true
	}
	var script parsed
	if len(source) <= longestParsed {
		script = parse(source)
	}
	found := r.statements(source, script.statements, in)
	if script.end == len(source) {
		return found
	}
	return append(found, shifted(r.unparsed(source[script.end:], in), script.end)...)
}

// unparsed finds the secrets in a command that is not Bash, or is broken. Where its quotes begin and end
// is not known, so a mask covers neither white space nor what could be the next command.
func (r *reader) unparsed(source string, in surroundings) []secret {
	found := r.text(source, prose)
	if in.allSecrets {
		found = append(found, r.settings(source, settingsFile)...)
	}
	return withoutCommands(found)
}

func withoutCommands(found []secret) []secret {
	return slices.DeleteFunc(found, func(s secret) bool {
		return hasSpace(s.value) || commandAfterOperator(s.value) < len(s.value)
	})
}

// A walker reads the statements of one script.
type walker struct {
	*reader
	source    string
	found     []secret
	functions map[string]bool
	isUnsure  bool // shells may disagree on where a quote or a here-document ends
}

func (r *reader) statements(source string, statements []*syntax.Stmt, in surroundings) []secret {
	w := walker{reader: r, source: source, functions: map[string]bool{}}
	for _, statement := range statements {
		w.statement(statement, in)
	}
	if w.isUnsure {
		return withoutCommands(w.found)
	}
	return w.found
}

func (w *walker) statement(statement *syntax.Stmt, in surroundings) {
	for _, comment := range statement.Comments {
		w.comment(comment)
	}
	in.output = w.redirectedOutput(statement, in.output)
	switch command := statement.Cmd.(type) {
	case nil: // $(< file)
		w.usage.runsOutput = w.usage.runsOutput || in.output.runs()
	case *syntax.CallExpr:
		w.call(command, in)
	case *syntax.DeclClause:
		w.declaration(command, in)
	case *syntax.BinaryCmd:
		w.chain(command, in)
	case *syntax.FuncDecl:
		w.function(command, in)
	default:
		w.compound(command, in)
	}
	for _, redirection := range statement.Redirs {
		w.redirection(redirection, statement, in)
	}
}

func (w *walker) comment(comment syntax.Comment) {
	start := int(comment.Hash.Offset()) + len("#")
	if start <= len(w.source) && strings.HasPrefix(w.source[start:], comment.Text) {
		w.found = append(w.found, shifted(withoutCommands(scan(comment.Text, prose)), start)...)
	}
}

// chain reads two commands that are joined by &&, || or a pipe.
func (w *walker) chain(command *syntax.BinaryCmd, in surroundings) {
	first := in
	if isPipe(command) {
		first.output = w.inputOf(command.Y, in.output)
	}
	w.statement(command.X, first)
	w.statement(command.Y, in)
}

func isPipe(command *syntax.BinaryCmd) bool {
	return command.Op == syntax.Pipe || command.Op == syntax.PipeAll
}

func (w *walker) function(declaration *syntax.FuncDecl, in surroundings) {
	if declaration.Name != nil {
		w.functions[declaration.Name.Value] = true
	}
	in.output = sink{kind: toUnknown} // wherever its callers send it
	w.statement(declaration.Body, in)
}

// compound reads a loop, a condition, a group or a test.
func (w *walker) compound(command syntax.Node, in surroundings) {
	syntax.Walk(command, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			w.statement(node, in)
		case *syntax.WordIter:
			for _, item := range node.Items {
				w.readIntoVariable(argumentOf(w.source, item, unquoted), node.Name.Value, in)
			}
		case *syntax.ArithmCmd, *syntax.ArithmExp, *syntax.LetClause, *syntax.CStyleLoop:
			w.arithmetic(node)
		case *syntax.Word:
			w.collect(argumentOf(w.source, node, unquoted), in)
		default:
			return true
		}
		return false
	})
}

func (w *walker) call(call *syntax.CallExpr, in surroundings) {
	args := w.arguments(call)
	isFunction := len(args) > 0 && w.functions[args[0].text]
	isPrivate := len(args) > 0 && !isFunction && keepsEnvironment(args)
	for _, assignment := range call.Assigns {
		first := len(w.found)
		w.assignment(assignment, in)
		for i := first; i < len(w.found); i++ {
			w.found[i].private = isPrivate
		}
	}
	w.command(args, in)
	for i, arg := range args {
		arg.found = slices.DeleteFunc(arg.found, func(s secret) bool { return becomesSeveralWords(call.Args[i], s.value) })
		if isFunction && i > 0 {
			arg.targets = append(arg.targets, arguments)
		}
		w.collect(arg, in)
	}
}

// becomesSeveralWords reports whether the shell may expand a value in a word, as it does {a,b} and *.
func becomesSeveralWords(word *syntax.Word, value string) bool {
	hasBraces := strings.Contains(value, ",") || strings.Contains(value, "..")
	isPattern := strings.ContainsAny(value, "*?") && strengthOf(value) < credential
	if !hasBraces && !isPattern {
		return false
	}
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		bare, isBare := part.(*syntax.Lit)
		return isBare && (hasBraces && strings.Contains(bare.Value, "{") || isPattern && strings.ContainsAny(bare.Value, "*?"))
	})
}

func (w *walker) arguments(call *syntax.CallExpr) []*argument {
	args := make([]*argument, len(call.Args))
	for i, word := range call.Args {
		args[i] = argumentOf(w.source, word, unquoted)
	}
	return args
}

// keepsEnvironment reports whether a command's variables are out of reach of the shell around it.
func keepsEnvironment(args []*argument) bool {
	switch name := programName(args[0].text); roleOf(name) {
	case wrapper, shell, evaluator, actor, filter, printer:
		return false
	default:
		return !equalsAny(name, "printenv", "set", ":")
	}
}

// declaration reads export, declare, local and their like.
func (w *walker) declaration(declaration *syntax.DeclClause, in surroundings) {
	w.usage.runsOutput = w.usage.runsOutput || in.output.runs()
	if len(declaration.Args) == 0 {
		w.usage.readsUnnamed = true
	}
	for _, assignment := range declaration.Args {
		if assignment.Name != nil {
			w.assignment(assignment, in)
			continue
		}
		arg := argumentOf(w.source, assignment.Value, unquoted)
		switch {
		case arg.isOption() && strings.Contains(arg.text, "n"): // one variable stands for another
			w.usage.readsUnnamed, w.usage.runsOutput = true, true
		case arg.isOption() && strings.Contains(arg.text, "p"):
			w.usage.readsUnnamed = true
		case !w.pair(arg, needIn(in)):
			arg.use = asCode
		}
		w.collect(arg, in)
	}
}

func (w *walker) assignment(assignment *syntax.Assign, in surroundings) {
	name := assignment.Name.Value
	if assignment.Index != nil {
		w.arithmetic(assignment.Index)
	}
	if name == "IFS" && assignment.Value != nil && !all(argumentOf(w.source, assignment.Value, unquoted).text, isUsualSeparator) {
		w.usage.readsUnnamed, w.usage.runsOutput = true, true // any letter may now divide a value into words
	}
	if assignment.Array != nil {
		for _, element := range assignment.Array.Elems {
			if element.Index != nil {
				w.arithmetic(element.Index)
			}
			w.readIntoVariable(argumentOf(w.source, element.Value, unquoted), name, in)
		}
		return
	}
	value := argumentOf(w.source, assignment.Value, unquoted)
	if !syntax.ValidName(name) { // the parser takes a/b=[c for an assignment, where a shell runs it
		value.use = asCode
		w.collect(value, in)
		return
	}
	w.value(value, 0, name, needIn(in))
	if len(value.found) == 0 && !strings.Contains(value.text, standIn) && value.markSecret(0, credential) {
		value.found[0].unnamed = true
	}
	w.collect(value, in)
}

func isUsualSeparator(c byte) bool { return isSpace(c) || oneOf(c, `\nt,;|`) }

// needIn says what a value needs to be a secret under a name that does not mark it as one.
func needIn(in surroundings) strength {
	if in.allSecrets {
		return ordinary
	}
	return never
}

// readIntoVariable reads a word that goes into a variable as one of several.
func (w *walker) readIntoVariable(arg *argument, variable string, in surroundings) {
	arg.found = w.word(arg.text)
	arg.targets = append(arg.targets, variable)
	w.collect(arg, in)
}
