package redact

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A setting is what surrounds a command.
type setting struct {
	output     sink
	allSecrets bool // it is in a file of secrets, where any variable holds one
}

// script finds the secrets in shell.
func (r *reader) script(source string, in setting) []secret {
	const longestParsed = 256 << 10
	if r.depth >= deepest {
		r.usage.unread = append(r.usage.unread, source)
		return nil
	}
	r.depth++
	defer func() { r.depth-- }()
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

// unparsed is for a command that is not Bash, or is broken. Where its quotes begin and end is not
// known, so a mask covers neither white space nor what could be the next command.
func (r *reader) unparsed(source string, in setting) []secret {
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

func (r *reader) statements(source string, statements []*syntax.Stmt, in setting) []secret {
	w := walker{reader: r, source: source}
	for _, statement := range statements {
		w.statement(statement, in)
	}
	if w.isUnsure {
		return withoutCommands(w.found)
	}
	return w.found
}

func (w *walker) statement(statement *syntax.Stmt, in setting) {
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
func (w *walker) chain(command *syntax.BinaryCmd, in setting) {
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

func (w *walker) function(declaration *syntax.FuncDecl, in setting) {
	if w.functions == nil {
		w.functions = map[string]bool{}
	}
	if declaration.Name != nil {
		w.functions[declaration.Name.Value] = true
	}
	in.output = sink{kind: toUnknown} // wherever its callers send it
	w.statement(declaration.Body, in)
}

// compound reads a loop, a condition, a group or a test.
func (w *walker) compound(command syntax.Node, in setting) {
	syntax.Walk(command, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			w.statement(node, in)
		case *syntax.WordIter:
			for _, item := range node.Items {
				w.store(argumentOf(w.source, item, unquoted), node.Name.Value, in)
			}
		case *syntax.ArithmCmd, *syntax.ArithmExp, *syntax.LetClause, *syntax.CStyleLoop:
			w.arithmetic(node)
		case *syntax.Word:
			w.finish(argumentOf(w.source, node, unquoted), in)
		default:
			return true
		}
		return false
	})
}

// arithmetic notes each name in an expression, which a shell evaluates as code.
func (w *walker) arithmetic(expression syntax.Node) {
	syntax.Walk(expression, func(node syntax.Node) bool {
		if name, ok := node.(*syntax.Lit); ok {
			w.usage.note(name.Value, asCode)
		}
		return true
	})
}

func (w *walker) call(call *syntax.CallExpr, in setting) {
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
		if isFunction && i > 0 {
			arg.targets = append(arg.targets, arguments)
		}
		w.finish(arg, in)
	}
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
func (w *walker) declaration(declaration *syntax.DeclClause, in setting) {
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
		w.finish(arg, in)
	}
}

func (w *walker) assignment(assignment *syntax.Assign, in setting) {
	name := assignment.Name.Value
	if name == "IFS" && assignment.Value != nil && !all(argumentOf(w.source, assignment.Value, unquoted).text, isUsualSeparator) {
		w.usage.readsUnnamed, w.usage.runsOutput = true, true // any letter may now divide a value into words
	}
	if assignment.Array != nil {
		for _, element := range assignment.Array.Elems {
			w.store(argumentOf(w.source, element.Value, unquoted), name, in)
		}
		return
	}
	value := argumentOf(w.source, assignment.Value, unquoted)
	w.value(value, 0, name, needIn(in))
	if len(value.found) == 0 && !strings.Contains(value.text, standIn) && value.hide(0, credential) {
		value.found[0].unnamed = true
	}
	w.finish(value, in)
}

func isUsualSeparator(c byte) bool { return isSpace(c) || oneOf(c, `\nt,;|`) }

// needIn says what a value needs to be a secret under a name that does not mark it as one.
func needIn(in setting) strength {
	if in.allSecrets {
		return ordinary
	}
	return never
}

// store reads a word that goes into a variable as one of several.
func (w *walker) store(arg *argument, variable string, in setting) {
	arg.found = w.word(arg.text)
	arg.targets = append(arg.targets, variable)
	w.finish(arg, in)
}

// finish keeps the secrets of an argument, and notes how its expansions are used.
func (w *walker) finish(arg *argument, in setting) {
	w.found = append(w.found, arg.secrets()...)
	var around map[int]secret // by piece
	for _, s := range arg.found {
		first, end := arg.overlapping(span{s.parts[0].start, s.parts[len(s.parts)-1].end})
		for i := first; i < end; i++ {
			if arg.pieces[i].expansion == nil {
				continue
			}
			if around == nil {
				around = map[int]secret{}
			}
			around[i] = s
		}
	}
	for i, p := range arg.pieces {
		if p.expansion == nil {
			continue
		}
		s, isSecret := around[i]
		how := arg.use
		switch {
		case arg.isCode:
			how = inSecret // at least: the second shell has noted the rest
		case how == asCode:
		case isSecret && p.quoted && p.in.end == len(arg.text) && !hasSpace(arg.text) && !s.inURL:
			how = asSecret
		case isSecret:
			how = inSecret
		case isPartOfPlace(arg.text, p.in):
			how = max(how, asPlace)
		}
		w.expansion(p.expansion, how, slices.Concat(arg.targets, s.variables), arg.isCode, in)
	}
}

// expansion notes one use of a variable or of a command's output, which goes on into targets.
func (w *walker) expansion(part syntax.WordPart, how use, targets []string, isCode bool, in setting) {
	switch part := part.(type) {
	case *syntax.ParamExp:
		w.parameter(part, how, targets, in)
	case *syntax.CmdSubst:
		w.isUnsure = w.isUnsure || part.Backquotes
		if isCode {
			how = asCode
		}
		w.substitution(part.Stmts, how, targets, in)
	case *syntax.ProcSubst:
		w.substitution(part.Stmts, max(how, asData), targets, in)
	case *syntax.ArithmExp:
		w.arithmetic(part)
	}
}

func (w *walker) substitution(statements []*syntax.Stmt, how use, targets []string, in setting) {
	switch how {
	case asCode, asPlace:
		in.output = sink{kind: toCode}
	case asSecret, inSecret:
		in.output = sink{kind: toSecret, variables: targets}
	default:
		w.usage.note(substituted, asData)
		in.output = sink{kind: toProgram, variables: append(slices.Clip(targets), substituted)}
	}
	for _, statement := range statements {
		w.statement(statement, in)
	}
}

func (w *walker) parameter(p *syntax.ParamExp, how use, targets []string, in setting) {
	if p.Param == nil || p.Excl {
		w.usage.readsUnnamed = true
		w.usage.runsOutput = w.usage.runsOutput || how >= asData
		return
	}
	name := p.Param.Value
	if name == "*" || all(name, isDigit) {
		name = arguments
	}
	if name == "BASH_COMMAND" || name == "BASH_EXECUTION_STRING" {
		w.usage.readsUnnamed = true
	}
	hasDefault := p.Exp != nil && p.Exp.Op >= syntax.AlternateUnset && p.Exp.Op <= syntax.AssignUnsetOrNull
	isCut := p.Slice != nil || p.Repl != nil || p.Exp != nil && !hasDefault
	switch {
	case p.Length:
		return
	case isCut && (how >= asData || includesVariable(targets)):
		how = asCode
	}
	w.usage.note(name, how)
	w.usage.noteCopy(name, targets)
	switch {
	case hasDefault: // ${PASSWORD:-x}
		fallback := argumentOf(w.source, p.Exp.Word, unquoted)
		w.value(fallback, 0, name, never)
		w.finish(fallback, in)
	case p.Exp != nil && p.Exp.Word != nil:
		w.arithmetic(p.Exp.Word)
	case p.Repl != nil && p.Repl.With != nil:
		w.arithmetic(p.Repl.With)
	}
}
