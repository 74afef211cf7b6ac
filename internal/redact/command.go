package redact

import (
	"slices"
	"strings"
)

// command finds the secrets in one program's arguments, and says how each argument is used.
func (r *reader) command(args []*argument, in surroundings) {
	if len(args) == 0 {
		return
	}
	start := programIndex(args)
	r.wrappers(args[:start], in)
	if in.output.runs() && (start == len(args) || printsLocalText(programName(args[start].text))) {
		r.usage.runsOutput = true
	}
	if start == len(args) {
		r.usage.readsUnnamed = r.usage.readsUnnamed || hasWord(args, "env")
		return
	}
	last := args[len(args)-1]
	args = args[start:]
	args[0].use = asCode
	r.noteWindowsVariables(args[0], "")
	program := programName(args[0].text)
	switch role := roleOf(program); {
	case role == actor:
		r.readActorOperands(args)
	case role == evaluator, program == "alias":
		r.readEvalArguments(args[1:], in)
	case role == shell:
		r.shellArguments(args, in)
	case role == remote:
		r.remoteCommand(args, in)
	case role == printer:
		r.readPrinted(args, in.output)
	case equalsAny(program, "Add-Content", "Set-Content"):
		r.setContent(args)
	default:
		isEdit := r.editsFile(args, in.output)
		if !isEdit {
			r.operands(args, in)
		}
	}
	if program == "printenv" || program == "envsubst" || program == "set" && len(args) == 1 {
		r.usage.readsUnnamed = true
	}
	if program == "set" {
		storeAll(args[1:], arguments)
	}
	if strings.Contains(args[0].text, "/") {
		r.usage.note(filePrefix+program, asCode)
	}
	last.found = storedIn(last.found, lastArgument)
}

// innerCommand reads a command that another one runs. One that is nested too deeply is not masked.
func (r *reader) innerCommand(args []*argument, in surroundings) {
	if r.depth >= deepest {
		for _, arg := range args {
			arg.use = asCode
		}
		return
	}
	r.depth++
	r.command(args, in)
	r.depth--
}

// printsLocalText reports whether a program may print a value that the same call has put somewhere.
func printsLocalText(program string) bool {
	switch roleOf(program) {
	case actor, filter, printer, interpreter:
		return true
	}
	return program == "printenv" || program == "set"
}

// noteWindowsVariables notes %NAME% in an argument, as if it followed the given words.
func (r *reader) noteWindowsVariables(arg *argument, before string) {
	if strings.ContainsAny(arg.text, "%!") {
		r.usage.unread = append(r.usage.unread, before+arg.text)
	}
}

// setContent reads PowerShell's commands that write a file.
func (r *reader) setContent(args []*argument) {
	var file, text *argument
	for i := 1; i < len(args); i++ {
		previous := args[i-1]
		switch {
		case args[i].isOption():
		case equalsAny(previous.text, "-Path", "-LiteralPath"), file == nil && !previous.isOption():
			file = args[i]
			file.use = asPlace
		case equalsAny(previous.text, "-Value"), !previous.isOption():
			text = args[i]
		}
	}
	if file != nil && text != nil {
		r.send(text, r.fileSink(file.text), "")
	}
}

func storeAll(args []*argument, variable string) {
	for _, arg := range args {
		arg.targets = append(arg.targets, variable)
	}
}

// programIndex steps over sudo, env and their like. It is len(args) if they run no program.
func programIndex(args []*argument) int {
	i := 0
	for i < len(args) && roleOf(programName(args[i].text)) == wrapper {
		i = afterOptions(args, i)
	}
	return i
}

// afterOptions returns the index of the first operand of the wrapper, or the ssh, at i.
func afterOptions(args []*argument, i int) int {
	valued := valuedOptions(programName(args[i].text))
	for i++; i < len(args); i++ {
		text := args[i].text
		name, _, isPair := strings.Cut(text, "=")
		switch {
		case equalsAny(text, "--user", "--group", "--host", "--prompt", "--chdir", "--unset", "--signal", "--kill-after", "--package"):
			i++
		case strings.HasPrefix(text, "--"):
		case args[i].isOption():
			if strings.IndexAny(text, valued) == len(text)-1 {
				i++
			}
		case isPair && all(name, isIdent), isDuration(text):
		default:
			return i
		}
	}
	return len(args)
}

func isDuration(s string) bool {
	number := strings.TrimRight(s, "smhd")
	return number != "" && strings.Count(number, ".") <= 1 && all(number, func(c byte) bool { return isDigit(c) || c == '.' })
}

// wrappers reads the words that come before a program.
func (r *reader) wrappers(args []*argument, in surroundings) {
	current, previous := "", ""
	for _, arg := range args {
		arg.use = asCode
		switch {
		case current == "sshpass" && previous == "-p":
			arg.use = asData
			arg.markSecret(0, ordinary)
		case roleOf(programName(arg.text)) == wrapper:
			current = programName(arg.text)
		case current == "sshpass" && strings.HasPrefix(arg.text, "-p"):
			arg.use = asData
			arg.markSecret(len("-p"), ordinary)
		case strings.HasPrefix(previous, "-") && strings.ContainsAny(previous, "Sc"): // the value is a command line
			arg.found = r.word(arg.text)
		default:
			r.pair(arg, needIn(in))
		}
		previous = arg.text
	}
}

// readActorOperands reads the operands of rm, cat and their like, none of which is masked.
func (r *reader) readActorOperands(args []*argument) {
	runsThem := equalsAny(args[0].text, "source", ".")
	copiesThem := equalsAny(programName(args[0].text), "cp", "mv", "ln", "rsync")
	for _, arg := range args[1:] {
		arg.use = asPlace
		r.noteWindowsVariables(arg, "rm ")
		if runsThem {
			arg.use = asCode
			r.usage.note(filePrefix+baseName(arg.text), asCode)
		}
		if copiesThem { // the copy may be run
			r.usage.noteCopy(filePrefix+baseName(arg.text), []string{filePrefix + baseName(args[len(args)-1].text)})
		}
		if strings.HasSuffix(arg.text, "/environ") {
			r.usage.readsUnnamed = true
		}
	}
}

// readEvalArguments reads the arguments of eval, which joins them into a script.
func (r *reader) readEvalArguments(args []*argument, in surroundings) {
	for _, arg := range args {
		arg.use = asCode
		if slices.ContainsFunc(arg.pieces, isVariable) { // which may spell the name of any other
			r.usage.readsUnnamed, r.usage.runsOutput = true, true
		}
		if len(args) == 1 && !strings.Contains(arg.text, standIn) {
			arg.found = r.script(arg.text, surroundings{output: in.output})
			continue
		}
		arg.found = slices.DeleteFunc(r.word(arg.text), func(s secret) bool { return strengthOf(s.value) < credential })
		r.usage.unread = append(r.usage.unread, arg.text)
	}
}

// shellArguments reads the arguments of sh or su: a script, or the file that holds one, and then
// the script's own arguments.
func (r *reader) shellArguments(args []*argument, in surroundings) {
	for i := 1; i < len(args); i++ {
		arg := args[i]
		givesScript := arg.isOption() && strings.Contains(arg.text, "c") && arg.text[1] != '-' || arg.text == "--command"
		if givesScript && i+1 < len(args) {
			r.readInnerScript(args[i+1], in)
			for _, rest := range args[i+2:] {
				rest.found = r.word(rest.text)
			}
			storeAll(args[i+2:], arguments)
			return
		}
	}
	for i, arg := range args[1:] {
		arg.use = asCode
		if !arg.isOption() {
			r.usage.note(filePrefix+baseName(arg.text), asCode)
			r.operands(args[i+1:], in)
			return
		}
	}
}

// readInnerScript reads an argument that a second shell runs.
func (r *reader) readInnerScript(arg *argument, in surroundings) {
	arg.spellVariables()
	arg.found = r.script(arg.text, surroundings{output: in.output})
}

// remoteCommand reads the arguments of ssh, which joins those after the host into a script.
func (r *reader) remoteCommand(args []*argument, in surroundings) {
	host := afterOptions(args, 0)
	start := host
	if host < len(args) {
		start = host + afterOptions(append([]*argument{args[0]}, args[host+1:]...), 0)
	}
	for _, arg := range args[1:start] {
		arg.use = asCode // an option may hold a command
	}
	for start > host+1 && strings.Contains(args[start-1].text, "=") && !args[start-2].isOption() {
		start-- // a variable of the command
	}
	remote := args[start:]
	if len(remote) == 1 {
		r.readInnerScript(remote[0], in)
		return
	}
	r.innerCommand(append([]*argument{literalArgument("env")}, remote...), in)
	for _, arg := range remote {
		arg.found = withoutCommands(arg.found)
	}
}

// pair reads an argument of the form NAME=value, and reports whether it has that form. Under a name
// that does not mark a secret, the value needs the strength otherwise.
func (r *reader) pair(arg *argument, otherwise strength) bool {
	end := skip(arg.text, 0, isDotted)
	if end == 0 || at(arg.text, end) != '=' || arg.isOption() {
		return false
	}
	r.value(arg, end+len("="), arg.text[:end], otherwise)
	return true
}

// value reads the rest of an argument as the value of a variable.
func (r *reader) value(arg *argument, start int, name string, otherwise strength) {
	arg.targets = append(arg.targets, name)
	value := arg.text[start:]
	arg.use = unused
	if namesSubject(lastWord(name)) {
		arg.use = asPlace
	}
	if arg.markSecret(start, needOfSetting(name, value, otherwise)) {
		return
	}
	arg.found = append(arg.found, shifted(r.word(value), start)...)
}

// word finds the secrets within one argument, of whose meaning nothing is known.
func (r *reader) word(s string) []secret {
	if isPatch(s) {
		return r.patch(s)
	}
	if hasSpace(s) {
		return r.content(s, unknownFormat)
	}
	if strings.ContainsAny(s, "$%!.") || strings.Contains(s, "ENV") {
		r.usage.unread = append(r.usage.unread, "x "+s)
	}
	return scan(s, oneWord)
}
