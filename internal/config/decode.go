package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/assent/assent/internal/redact"
)

// mistake is what is wrong at a dotted path.
type mistake struct{ path, message string }

// entryMark stands in a path between a list of sections and the index of one.
const entryMark = "\x00"

// shownPath leaves indexes out, since the line tells the entries apart.
func shownPath(path string) string {
	shown, _ := redact.Text(regexp.MustCompile(entryMark+`\d*`).ReplaceAllString(path, ""))
	return redact.Line(shown)
}

// decode sets the keys from the document. It matches them itself, because go-toml's decoding of structs
// skips a string type's own checks, and loses the line of some wrong values.
func (c *Config) decode() error {
	var root map[string]any
	if err := toml.Unmarshal(c.document, &root); err != nil {
		return syntaxError(c.Home.ConfigFile(), err)
	}
	mistakes := apply(root, "", c.keys())
	return c.report(append(mistakes, c.missing(root)...))
}

// report gives each mistake a line of an error, in the order of the file.
func (c *Config) report(mistakes []mistake) error {
	if len(mistakes) == 0 {
		return nil
	}
	lineOf := locate(c.document)
	slices.SortStableFunc(mistakes, func(a, b mistake) int {
		return cmp.Or(lineOf(a.path)-lineOf(b.path), strings.Compare(a.path, b.path))
	})
	var all []error
	for _, m := range mistakes {
		all = append(all, fmt.Errorf("%s, line %d: %s %s", c.Home.ConfigFile(), lineOf(m.path), shownPath(m.path), m.message))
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
		case keys[i].read != nil:
			mistakes = append(mistakes, keys[i].read(value)...)
		case !keys[i].set(value):
			mistakes = append(mistakes, mistake{path, "has a wrong value; it takes " + keys[i].want})
		}
	}
	return mistakes
}

func remedy(prefix, name string, keys []key) string {
	if name == "token" || strings.HasSuffix(name, "_token") {
		return tokenRemedy(strings.TrimSuffix(prefix, "."))
	}
	var known, homes []string
	for _, k := range keys {
		if k.path == name && k.read == nil && !strings.Contains(name, ".") {
			return "move " + name + " to the top of the file, above every [section]"
		}
		if section, found := strings.CutSuffix(k.path, "."+name); found && isName(name, "_") {
			homes = append(homes, "["+section+"]")
		}
		if rest, inside := strings.CutPrefix(k.path, prefix); inside {
			if section, _, nested := strings.Cut(rest, "."); nested {
				rest = "[" + section + "]"
			} else if k.read != nil {
				rest = k.want
			}
			known = append(known, rest)
		}
	}
	place := "the file"
	if prefix != "" {
		place = "[" + shownPath(strings.TrimSuffix(prefix, ".")) + "]"
	}
	if strings.Contains(prefix, entryMark) {
		place = "[" + place + "]"
	}
	takes := place + " takes " + strings.Join(slices.Compact(known), ", ")
	if len(homes) > 0 {
		return "move " + name + " under " + strings.Join(homes, " or ") + ", or remove it: " + takes
	}
	return takes
}

// locate returns a function that gives the line on which a valid document first names a path, or
// the inline table that holds it.
func locate(document []byte) func(path string) int {
	lines, entries := map[string]int{}, map[string]int{}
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
			if expression.Kind == unstable.ArrayTable && parts.IsLast() {
				entries[dotted]++
			}
			if entries[dotted] > 0 {
				path[len(path)-1] += entryMark + strconv.Itoa(entries[dotted]-1)
				dotted = strings.Join(path, ".")
				lines[dotted] = cmp.Or(lines[dotted], line)
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = path
		}
	}
	return func(path string) int {
		for lines[path] == 0 && strings.ContainsAny(path, "."+entryMark) {
			path = path[:strings.LastIndexAny(path, "."+entryMark)]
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
