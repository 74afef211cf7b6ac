package redact

import (
	"slices"
	"strings"
)

// editsFile reads a sed or a perl that writes a file, in place or by its output, and reports whether
// the command is one.
func (r *reader) editsFile(args []*argument, output sink) bool {
	isInPlace := func(a *argument) bool { return startsWith(a.text, "-i", "-pi", "-Ei", "-ri", "--in-place") }
	if !equalsAny(programName(args[0].text), "sed", "gsed", "perl") {
		return false
	}
	format := output.format
	if slices.ContainsFunc(args, isInPlace) {
		file := args[len(args)-1]
		file.use = asPlace
		format, args = r.formatOf(file.text), args[:len(args)-1]
	} else if !format.holdsSecrets() {
		return false
	}
	for _, arg := range args[1:] {
		texts, isUnderstood := sedTexts(arg.text)
		if !isUnderstood {
			arg.found = r.word(arg.text)
		}
		for _, where := range texts {
			text := unescaped(where.of(arg.text), `/|&#.$*[]\n`)
			found := text.inSource(r.fragments(text.text, format))
			arg.found = append(arg.found, shifted(found, where.start)...)
		}
	}
	return true
}

// sedTexts returns the patterns and the new texts of a script that only substitutes or adds lines.
func sedTexts(script string) (texts []span, isUnderstood bool) {
	for i := 0; i < len(script); {
		i = skip(script, i, func(c byte) bool { return isDigit(c) || isSpace(c) || oneOf(c, "$,;") })
		if at(script, i) == '/' {
			i = skip(script, delimited(script, i+1, '/')+1, isBlank)
		}
		switch command, delimiter := at(script, i), at(script, i+1); {
		case i >= len(script):
		case command == 'd':
			i++
		case oneOf(command, "aic"):
			start := skip(script, i+1, func(c byte) bool { return c == '\\' || isSpace(c) })
			i = lineEnd(script, start)
			texts = append(texts, span{start, i})
		case command == 's' && !isAlnum(delimiter) && delimiter != 0:
			middle := delimited(script, i+2, delimiter)
			end := delimited(script, middle+1, delimiter)
			flagsEnd := skip(script, end+1, func(c byte) bool { return isDigit(c) || oneOf(c, "gIip") })
			if end >= len(script) || isLetter(at(script, flagsEnd)) { // "e" runs the text, and "w" names a file
				return nil, false
			}
			texts = append(texts, bareText(script, span{i + 2, middle}), bareText(script, span{middle + 1, end}))
			i = flagsEnd
		default:
			return nil, false
		}
	}
	return texts, len(texts) > 0
}

// delimited returns the index of the first delimiter from i on that is not escaped, or len(s).
func delimited(s string, i int, delimiter byte) int {
	for ; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case delimiter:
			return i
		}
	}
	return len(s)
}

// bareText leaves out the anchors of a pattern, and the group that a replacement starts with.
func bareText(script string, where span) span {
	text := where.of(script)
	for _, prefix := range []string{"^", `\1`, "$1", "${1}"} {
		if strings.HasPrefix(text, prefix) {
			where.start += len(prefix)
		}
	}
	if where.end > where.start && strings.HasSuffix(text, "$") && !strings.HasSuffix(text, `\$`) {
		where.end--
	}
	return where
}
