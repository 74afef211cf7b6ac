package redact

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An argument is a shell word as its program gets it, with what has been learnt about it.
type argument struct {
	view
	found   []secret // in the view
	use     use      // of an expansion in it that is no secret
	targets []string // the variables that it goes into
	isCode  bool     // it was read as shell, with its variables in place
}

func literalArgument(text string) *argument {
	whole := span{0, len(text)}
	return &argument{view: view{text, []piece{{in: whole, from: whole}}}, use: asData}
}

// secrets returns what was found, by its place in the source.
func (a *argument) secrets() []secret { return storedIn(a.inSource(a.found), a.targets...) }

// markSecret takes the rest of the argument for a secret, if it may, and reports whether it did.
func (a *argument) markSecret(start int, need strength) bool {
	found := dataAt(a.text, span{afterScheme(a.text, start), len(a.text)}, need)
	a.found = append(a.found, found...)
	return found != nil
}

func (a *argument) isOption() bool { return len(a.text) > 1 && a.text[0] == '-' }

// spellVariables puts ${NAME} in the place of each stand-in, for a second shell to read.
func (a *argument) spellVariables() {
	var b viewBuilder
	for _, p := range a.pieces {
		text := p.in.of(a.text)
		if p.expansion != nil {
			text = "${OUTPUT}"
		}
		if variable, ok := p.expansion.(*syntax.ParamExp); ok && variable.Param != nil {
			text = "${" + variable.Param.Value + "}"
		}
		b.add(text, p)
	}
	a.view, a.isCode = b.view(), true
}

// quoting says which characters a backslash escapes.
type quoting uint8

const (
	unquoted quoting = iota
	doubleQuoted
	inHereDocument
	verbatim
)

func (q quoting) escapes(c byte) bool {
	switch q {
	case unquoted:
		return true
	case doubleQuoted:
		return oneOf(c, "$`\"\\")
	case inHereDocument:
		return oneOf(c, "$`\\")
	}
	return false
}

// argumentOf reads a word of a script.
func argumentOf(source string, word *syntax.Word, q quoting) *argument {
	var b viewBuilder
	if word != nil {
		b.addParts(source, word.Parts, q)
	}
	return &argument{view: b.view(), use: asData}
}

func (b *viewBuilder) addParts(source string, parts []syntax.WordPart, q quoting) {
	for _, part := range parts {
		start := int(part.Pos().Offset())
		switch part := part.(type) {
		case *syntax.Lit:
			b.addLiteral(source, start, part.Value, q)
		case *syntax.SglQuoted:
			if part.Dollar {
				start++
			}
			b.addLiteral(source, start+len("'"), part.Value, verbatim)
		case *syntax.DblQuoted:
			b.addParts(source, part.Parts, doubleQuoted)
		case *syntax.ParamExp:
			if b.text.Len() > 0 && isRestOfPassword(part) {
				b.addLiteral(source, start, "$"+part.Param.Value, verbatim)
				continue
			}
			b.add(standIn, piece{expansion: part, quoted: q != unquoted})
		default:
			b.add(standIn, piece{expansion: part, quoted: q != unquoted})
		}
	}
}

// isRestOfPassword reports whether an expansion is rather a password's "$" that nobody escaped, as
// in "Xk9$mQ2vLp7w".
func isRestOfPassword(p *syntax.ParamExp) bool {
	if !p.Short || p.Param == nil {
		return false
	}
	name := p.Param.Value
	return countOf(name, isLower) > 0 && countOf(name, isDigit) > 0 && isJumbledName(name) && needOf(name) == never
}

// addLiteral adds a literal that starts at an offset of the source. The parser leaves some bytes out
// of its value, such as an escaped line break, so the two are compared as they are read. What cannot
// be found in the source gets no place there, and so is never masked.
func (b *viewBuilder) addLiteral(source string, offset int, value string, q quoting) {
	if offset <= len(source) && strings.HasPrefix(source[offset:], value) && (q == verbatim || !strings.Contains(value, `\`)) {
		b.add(value, piece{from: span{offset, offset + len(value)}})
		return
	}
	for i := 0; i < len(value); i++ {
		written := value[i : i+1]
		if value[i] == '\\' && i+1 < len(value) && q.escapes(value[i+1]) {
			written = value[i : i+2]
			i++
		}
		for offset < len(source) && !strings.HasPrefix(source[offset:], written) && oneOf(source[offset], "\\\r\n\t\x00") {
			offset++
		}
		if offset > len(source) || !strings.HasPrefix(source[offset:], written) {
			b.add(value[i:], piece{})
			return
		}
		b.add(value[i:i+1], piece{from: span{offset, offset + len(written)}})
		offset += len(written)
	}
}

func isVariable(p piece) bool {
	_, ok := p.expansion.(*syntax.ParamExp)
	return ok
}
