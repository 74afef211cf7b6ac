package shell

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy/toolcall"
)

func sedUsage(args []Word) usage {
	given := grammar{valued: "efl", long: "expression file"}.parse(args)
	scripts := sedScripts(given)
	if len(scripts) == 0 {
		return usage{paths: args}
	}
	if !slices.ContainsFunc(scripts, func(script argument) bool { return !onlyEditsText(script.value) }) {
		if given.hasOnly("-n -E -r -e --expression") {
			return usage{paths: wordsWithout(args, scripts...), access: toolcall.AccessRead, does: Look}
		}
		return usage{paths: wordsWithout(args, scripts...)}
	}
	// Other scripts can read and write files. One that ends in a file's path counts, by its last name.
	paths := slices.Clone(args)
	for _, script := range scripts {
		paths[script.at].Text = "./" + script.value[strings.LastIndexAny(script.value, "/ ")+1:]
	}
	return usage{paths: paths}
}

// sedScripts lists sed's scripts. It is empty if one of them is in a file, or cannot be told from the files.
func sedScripts(given arguments) []argument {
	scripts := given.given("-e --expression")
	switch {
	case given.mayHave("-f --file") || (len(scripts) == 0 && (given.mayHave("--expression") || len(given.operands) == 0)):
		return nil
	case len(scripts) > 0:
		return scripts
	case given.operand(0) == "" && len(given.operands) > 1 && given.has("-i"): // macOS takes a suffix after -i
		return given.operands[1:2]
	}
	return given.operands[:1]
}

// onlyEditsText recognises scripts of sed that touch no file and run nothing, such as 1,20p;/a/d;s/a/b/g.
func onlyEditsText(script string) bool {
	if HasWildcard(script) {
		return false
	}
	for script != "" {
		command := afterAddresses(script)
		rest, known := afterSubstitution(command)
		if command != "" && strings.ContainsRune("pdq", rune(command[0])) {
			rest, known = command[1:], true
		}
		if !known || (rest != "" && rest[0] != ';') {
			return false
		}
		script = strings.TrimLeft(rest, "; ")
	}
	return true
}

// afterAddresses skips the line numbers and /patterns/ that start a command of sed. It stops at a
// pattern with a class, in which a slash would not end it.
func afterAddresses(script string) string {
	for {
		script = strings.TrimLeft(script, "0123456789,$+")
		body, isPattern := strings.CutPrefix(script, "/")
		pattern, rest, closed := strings.Cut(body, "/")
		if !isPattern || !closed || strings.HasSuffix(pattern, `\`) || strings.ContainsAny(pattern, "[\n") {
			return script
		}
		script = rest
	}
}

// afterSubstitution skips one s command, with those flags that are harmless. It does not know one
// whose pattern may have its separator inside a class, where that would not end it.
func afterSubstitution(script string) (rest string, known bool) {
	if len(script) < 2 || script[0] != 's' || !strings.ContainsRune("/|#,@:", rune(script[1])) || strings.Contains(script, "\n") {
		return "", false
	}
	separator, rest := script[1], script[2:]
	for field := range 2 {
		end := 0
		for end < len(rest) && rest[end] != separator {
			if rest[end] == '\\' {
				end++
			}
			end++
		}
		if end >= len(rest) || (field == 0 && mayEndInClass(rest[:end])) {
			return "", false
		}
		rest = rest[end+1:]
	}
	return strings.TrimLeft(rest, "gipI0123456789"), true
}

func mayEndInClass(pattern string) bool {
	start := strings.LastIndexByte(pattern, '[')
	if start < 0 {
		return false
	}
	members := strings.TrimPrefix(pattern[start+1:], "^")
	isNested := strings.Contains(pattern, "[:") || strings.Contains(pattern, "[.") || strings.Contains(pattern, "[=")
	return isNested || members == "" || !strings.Contains(members[1:], "]")
}

// sedKind is the kind of a sed command. It is empty for a script that could run a command.
func sedKind(name string, args []Word) string {
	scripts := sedScripts(grammar{valued: "efl", long: "expression file"}.parse(args))
	if len(scripts) == 0 || slices.ContainsFunc(scripts, func(script argument) bool { return !onlyEditsText(script.value) }) {
		return ""
	}
	return name
}
