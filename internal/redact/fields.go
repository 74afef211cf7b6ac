package redact

import (
	"cmp"
	"strings"

	"github.com/assent/assent/internal/policy/toolcall"
)

// A field is what the keys around a JSON value say about it.
type field struct {
	name    string
	need    strength // from its name, or from that of a list or an object around it
	path    string   // of the file that the call names, if any
	program string   // that a list of arguments is for

	fillsPlaceholder bool // an edit puts it in the place of YOUR_API_KEY, or the like
}

// find looks for secrets in node i.
func (d *document) find(i int, f field) {
	switch n := d.nodes[i]; n.kind {
	case '{':
		d.findInObject(i, f)
	case '[':
		d.findInArray(i, f)
	case '"':
		d.record(i, d.findInString(n.text, f))
	case '0':
		if f.need == ordinary {
			d.record(i, storedIn([]secret{secretAt(n.text, span{0, len(n.text)})}, f.name))
		}
	}
}

func (d *document) findInObject(object int, outer field) {
	path := d.member(object, "file_path", "path", "filePath", "filename", "absolute_path", "notebook_path", "target_file", "file")
	path = cmp.Or(path, outer.path)
	label := d.member(object, "name", "key", "secret_name", "secretName") // as in {"name":"API_KEY","value":"x"}
	program := d.member(object, "command", "cmd", "program")
	replaced := d.member(object, "old_string", "oldText")
	formField := d.member(object, "element", "selector", "label", "locator") // that a browser's tool types into
	isPasswordField := strings.Contains(strings.ToLower(formField), "password")
	isEntry := d.member(object, "value", "bucket") != ""
	for key := object + 1; key < d.nodes[object].next; key = d.nodes[key+1].next {
		name := d.nodes[key].text
		value := d.nodes[key+1]
		isOwnText := object == 0 && value.kind == '"' && (program != "" || path != "")
		if isOwnText && equalsAny(name, "description", "instruction", "justification", "explanation") {
			d.descriptions = append(d.descriptions, key+1)
			continue
		}
		if isOwnText && name == toolcall.ArgInput {
			input := literalArgument(value.text)
			d.send(input, d.inputOfScript(program), "")
			d.record(key+1, input.secrets())
			continue
		}
		f := field{name: name, need: needOf(name), path: path, program: program}
		switch {
		case isPasswordField && equalsAny(name, "text", "value"):
			f.need = mixed
		case label != "" && equalsAny(name, "value"):
			f.name, f.need = label, needOf(label)
		case isEntry && equalsAny(name, "key"):
			f.need = never
		case equalsAny(name, "new_string", "newText") && isPlaceholder(replaced) && !hasSpace(value.text) && len(value.text) >= longRandom:
			f.fillsPlaceholder = true
		}
		if f.need == never && outer.need != never && !isAboutSecret(name) {
			f.need = max(outer.need, mixed)
		}
		d.find(key+1, f)
	}
}

func isPlaceholder(s string) bool {
	name := strings.Trim(s, `"'<>`)
	return all(name, isName) && needOf(strings.TrimSuffix(strings.ToLower(name), "here")) != never
}

func isAboutSecret(name string) bool { return describesSecret(lastWord(name)) }

func lastWord(name string) string {
	words := wordsOf(name[max(0, len(name)-longestName):])
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

func (d *document) findInArray(array int, f field) {
	args := d.argumentVector(array, f)
	if args == nil {
		for i := array + 1; i < d.nodes[array].next; i = d.nodes[i].next {
			d.find(i, f)
		}
		return
	}
	d.command(args, surroundings{})
	elements := d.nodes[array].next - array - 1
	for i, arg := range args[len(args)-elements:] {
		d.usage.unread = append(d.usage.unread, " x "+arg.text)
		d.record(array+1+i, arg.secrets())
	}
}

// argumentVector reads an array of strings as a command, if its name, a familiar program or an
// option says that it is one.
func (d *document) argumentVector(array int, f field) []*argument {
	elements := d.nodes[array+1 : d.nodes[array].next]
	if len(elements) == 0 || equalsAny(f.name, "commands") {
		return nil
	}
	isCommand := isProgram(programName(elements[0].text)) || equalsAny(f.name, "command", "cmd", "argv") ||
		f.program != "" && equalsAny(f.name, "args", "arguments")
	for _, element := range elements {
		if element.kind != '"' {
			return nil
		}
		isOption := at(element.text, 0) == '-' && isLetter(at(strings.TrimLeft(element.text, "-"), 0))
		isCommand = isCommand || isOption
	}
	if !isCommand {
		return nil
	}
	var args []*argument
	if equalsAny(f.name, "args", "arguments") && f.program != "" {
		args = append(args, literalArgument(f.program))
	} else if at(elements[0].text, 0) == '-' {
		args = append(args, literalArgument("program"))
	}
	for _, element := range elements {
		args = append(args, literalArgument(element.text))
	}
	return args
}

func (d *document) findInString(s string, f field) []secret {
	isCommand := equalsAny(f.name, "command", "commands", "cmd", "command_line", "shell_command")
	isContent := f.path != "" && holdsContent(f.name)
	switch {
	case isPatch(s) && (d.takesPatch || !isCommand && !isContent):
		return d.patch(s)
	case isCommand:
		return d.script(s, surroundings{})
	case f.fillsPlaceholder && isJumbledName(strings.Trim(s, `"'`)):
		return dataAt(s, span{skip(s, 0, isQuote), skipBack(s, len(s), isQuote)}, credential)
	case isContent:
		return d.content(s, d.formatOf(f.path))
	case f.need != never:
		return storedIn(d.namedValue(s, f.need), f.name)
	case !hasSpace(s) && !strings.Contains(s, "://") && isPlaceField(f.name):
		return nil
	}
	return storedIn(d.content(s, unknownFormat), f.name)
}

// holdsContent reports whether tools that write files give a file's text this name.
func holdsContent(name string) bool {
	return equalsAny(name, "content", "contents", "text", "file_text", "data", "body", "old_string", "new_string", "oldText", "newText",
		"old_text", "new_text", "old_str", "new_str", "oldString", "newString", "insert_text", "new_source", "code_edit", "search", "replace",
		"replacement", "lines")
}

func isPlaceField(name string) bool {
	return equalsAny(name, "file_path", "path", "paths", "filename", "directory", "dir_path", "cwd", "workdir", "source", "destination",
		"host", "hostname", "program")
}

// namedValue masks all of a value with a secret's name if it may, and otherwise looks inside it.
func (r *reader) namedValue(s string, need strength) []secret {
	start := afterScheme(s, 0)
	if isReference(s[start:]) {
		r.usage.unread = append(r.usage.unread, "x "+s)
		return nil
	}
	found := dataAt(s, span{start, len(s)}.trimmed(s), need)
	switch {
	case found != nil:
		return found
	case need == ordinary && strings.Contains(s, "\n"):
		return r.content(s, settingsFile)
	}
	return r.content(s, unknownFormat)
}
