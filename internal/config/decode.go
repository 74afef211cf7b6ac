package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/assent/assent/internal/redact"
)

// mistake is what is wrong at a dotted path.
type mistake struct{ path, message string }

// decode sets keys from a document. It matches them itself, because go-toml's decoding of structs
// skips a string type's own checks, and loses the line of some wrong values.
func decode(file string, document []byte, keys []key) error {
	var root map[string]any
	if err := toml.Unmarshal(document, &root); err != nil {
		return syntaxError(file, err)
	}
	mistakes := apply(root, "", keys)
	if len(mistakes) == 0 {
		return nil
	}
	lineOf := locate(document)
	slices.SortFunc(mistakes, func(a, b mistake) int {
		return cmp.Or(lineOf(a.path)-lineOf(b.path), strings.Compare(a.path, b.path))
	})
	var all []error
	for _, m := range mistakes {
		shown, _ := redact.Text(m.path)
		all = append(all, fmt.Errorf("%s, line %d: %s %s", file, lineOf(m.path), shown, m.message))
	}
	return errors.Join(all...)
}

// apply takes a prefix that is empty or ends in a dot.
func apply(table map[string]any, prefix string, keys []key) (mistakes []mistake) {
	for name, value := range table {
		path := prefix + name
		i := slices.IndexFunc(keys, func(k key) bool { return k.path == path && !strings.Contains(name, ".") })
		isSection := slices.ContainsFunc(keys, func(k key) bool { return strings.HasPrefix(k.path, path+".") })
		inner, isTable := value.(map[string]any)
		switch {
		case isSection && isTable:
			mistakes = append(mistakes, apply(inner, path+".", keys)...)
		case isSection:
			mistakes = append(mistakes, mistake{path, "is a section; write [" + path + "] on a line of its own, with its keys below it"})
		case i < 0:
			mistakes = append(mistakes, mistake{path, "is not a known key; " + remedy(prefix, name, keys)})
		case !keys[i].set(value):
			mistakes = append(mistakes, mistake{path, "has a wrong value; it takes " + keys[i].want})
		}
	}
	return mistakes
}

func remedy(prefix, name string, keys []key) string {
	if name == "token" || name == "bot_token" {
		return "put the bot token in " + EnvBotToken + ", or in a file that telegram.token_file names"
	}
	var known []string
	for _, k := range keys {
		if k.path == name && !strings.Contains(name, ".") {
			return "move " + name + " to the top of the file, above every [section]"
		}
		if section, found := strings.CutSuffix(k.path, "."+name); found {
			return "move " + name + " under [" + section + "]"
		}
		if rest, inside := strings.CutPrefix(k.path, prefix); inside {
			if section, _, nested := strings.Cut(rest, "."); nested {
				rest = "[" + section + "]"
			}
			known = append(known, rest)
		}
	}
	place := "the file"
	if prefix != "" {
		place = "[" + strings.TrimSuffix(prefix, ".") + "]"
	}
	return place + " takes " + strings.Join(slices.Compact(known), ", ")
}

// locate returns a function that gives the line on which a valid document first names a path, or
// the inline table that holds it.
func locate(document []byte) func(path string) int {
	lines := map[string]int{}
	var parser unstable.Parser
	var table []string
	line, counted := 1, 0
	for parser.Reset(document); parser.NextExpression(); {
		expression, path := parser.Expression(), slices.Clip(table)
		if expression.Kind != unstable.KeyValue {
			path = nil
		}
		for parts := expression.Key(); parts.Next(); {
			offset := int(parts.Node().Raw.Offset)
			line, counted = line+bytes.Count(document[counted:offset], []byte("\n")), offset
			path = append(path, string(parts.Node().Data))
			dotted := strings.Join(path, ".")
			lines[dotted] = cmp.Or(lines[dotted], line)
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
	return func(path string) int {
		for lines[path] == 0 && strings.Contains(path, ".") {
			path = path[:strings.LastIndex(path, ".")]
		}
		return lines[path]
	}
}

// syntaxError leaves out the parser's picture of the line, which may hold a secret.
func syntaxError(file string, err error) error {
	cause, _ := redact.Text(strings.TrimPrefix(err.Error(), "toml: "))
	fix := `write each setting as key = "value" on a line of its own, with text in straight quotes`
	switch {
	case strings.Contains(cause, "already"):
		fix = "keep only one of them"
	case strings.Contains(cause, "UTF-8"):
		fix = "save the file as UTF-8"
	case strings.Contains(cause, "U+00C2"), strings.Contains(cause, "U+00E2"): // the parser names only a character's first byte
		cause, fix = "a no-break space, a curly quote or the like", "type that line again, with plain spaces and straight quotes"
	case strings.Contains(cause, "carriage return"):
		fix = "save the file with LF or CRLF line ends"
	case strings.Contains(cause, "escape"):
		fix = "put a path with backslashes in single quotes"
	}
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		file += fmt.Sprintf(", line %d", line)
	}
	return fmt.Errorf("%s: this is not valid TOML (%s); %s", file, cause, fix)
}
