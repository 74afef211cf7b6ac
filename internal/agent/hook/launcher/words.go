package launcher

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const plainCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+:./-"

// quote makes text one word. It uses no backslash, which Codex's rules cannot read. The curly
// quotes are set apart because PowerShell, which Codex's model can ask for, ends a string at one.
func quote(text string) string {
	if text != "" && strings.Trim(text, plainCharacters) == "" && !syntax.IsKeyword(text) {
		return text
	}
	var word strings.Builder
	word.WriteByte('\'')
	for _, character := range text {
		if strings.ContainsRune("'‘’‚‛", character) {
			word.WriteString(`'"` + string(character) + `"'`)
		} else {
			word.WriteRune(character)
		}
	}
	word.WriteByte('\'')
	return word.String()
}

// JoinQuoted writes words as a command line, each quoted by the given function.
func JoinQuoted(words []string, quote func(string) string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// literal is the text of a word that expands nothing.
func literal(script string, parts []syntax.WordPart) (text string, isLiteral bool) {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.Contains(part.Value, `\`) {
				return "", false
			}
			word.WriteString(part.Value)
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false
			}
			word.WriteString(script[part.Left.Offset()+1 : part.Right.Offset()]) // Value drops a carriage return
		case *syntax.DblQuoted:
			inner, isLiteral := literal(script, part.Parts)
			if !isLiteral {
				return "", false
			}
			word.WriteString(inner)
		default:
			return "", false
		}
	}
	return word.String(), true
}

// Parts lists the words of each simple command in a script, in the order in which they are written.
// A word that expands something is given as it is written. A script that does not parse has no parts.
func Parts(script string) (parts [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 {
			return true
		}
		words := make([]string, len(call.Args))
		for i, word := range call.Args {
			text, isLiteral := literal(script, word.Parts)
			if !isLiteral {
				text = script[word.Pos().Offset():word.End().Offset()]
			}
			words[i] = text
		}
		parts = append(parts, words)
		return true
	})
	return parts
}
