package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Wildcards stand, in a word or a path, for what only the running shell knows.
const (
	Any  = '\x00' // any text: a variable or a substitution
	Star = '\x01' // a glob's "*"
	One  = '\x02' // a glob's "?" or "[…]"

	AnyFolders = string(Star) + string(Star) // a glob's "**"
)

// Word is an argument, with quotes and escapes removed and braces expanded.
type Word struct {
	Text    string // may hold wildcards
	Literal bool   // no expansion went into it
	inexact bool   // "." stands in it for the working directory, where that is not a whole name
	Splits  bool   // it may become several words, or none
}

// HasWildcard reports whether the text is only partly known.
func HasWildcard(text string) bool {
	for i := range len(text) {
		if text[i] <= One {
			return true
		}
	}
	return false
}

// HasUnknown reports whether a variable or a substitution is in the text.
func HasUnknown(text string) bool { return strings.IndexByte(text, Any) >= 0 }

// Display writes wildcards for people.
func Display(text string) string {
	if !HasWildcard(text) {
		return text
	}
	return strings.NewReplacer(string(Any), "…", string(Star), "*", string(One), "?").Replace(text)
}

// Program is the name that a command goes by on any file system: "rm" for "/bin/RM".
func Program(name string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(strings.TrimPrefix(name, "="))), ".exe") // zsh looks up =rm
}

func texts(words []Word) []string {
	list := make([]string, len(words))
	for i, w := range words {
		list[i] = w.Text
	}
	return list
}

func (r *reader) variable(name string) string {
	if value := r.env.Vars[name]; value != "" {
		r.usedKnownVariable = true
		return value
	}
	return string(Any)
}

// noteAssignment notes that a variable may be set by a word such as NAME=value, NAME or -vNAME.
func (r *reader) noteAssignment(text string) {
	name, value, _ := strings.Cut(text, "=")
	name = strings.TrimSuffix(strings.TrimPrefix(name, "-v"), "+")
	name, _, _ = strings.Cut(name, "[")
	r.mayReassignKnown = r.mayReassignKnown || r.env.Vars[name] != "" || r.env.Vars[value] != "" || HasWildcard(name)
	if name == "PS4" || name == "PROMPT_COMMAND" || name == "BASH_ENV" { // shells run these
		r.addUnreadable(DynamicCode)
	}
}

func (r *reader) words(source ...*syntax.Word) []Word {
	var words []Word
	for _, w := range source {
		braces := 0
		for _, part := range w.Parts {
			if lit, ok := part.(*syntax.Lit); ok {
				braces += strings.Count(lit.Value, "{")
			}
		}
		if braces == 0 {
			words = append(words, r.word(w))
		} else {
			words = append(words, r.expandBraces(w, braces)...)
		}
	}
	return words
}

func (r *reader) expandBraces(w *syntax.Word, braces int) []Word {
	const mostBraces = 32
	unknown := Word{Text: string(Any), Splits: true}
	if braces > mostBraces {
		r.addUnreadable(TooComplex)
		return []Word{unknown}
	}
	split := &syntax.Word{Parts: slices.Clone(w.Parts)}
	syntax.SplitBraces(split)
	if !slices.ContainsFunc(split.Parts, func(p syntax.WordPart) bool { _, is := p.(*syntax.BraceExp); return is }) {
		return []Word{r.word(w)}
	}
	var words []Word
	for choice, err := range expand.BracesSeq(&expand.Config{}, split) {
		hasRoom := err == nil && len(words) < maxBraces
		if hasRoom {
			hasRoom = r.spend(1, int(w.End().Offset()-w.Pos().Offset()))
		}
		if !hasRoom {
			r.addUnreadable(TooComplex)
			return append(words, unknown)
		}
		word := r.word(choice)
		word.Literal = false
		if word.Text == "" { // dropped, unless it was quoted
			word.Splits = true
		}
		words = append(words, word)
	}
	return words
}

func (r *reader) word(w *syntax.Word) Word {
	word := Word{Literal: true}
	if w == nil {
		return word
	}
	var text strings.Builder
	r.writeParts(&word, &text, w.Parts, false)
	word.Text = text.String()
	if startsWithTilde(w) {
		user, _, _ := strings.Cut(word.Text[1:], "/")
		home := r.variable("HOME")
		switch user {
		case "", path.Base(home):
		case "+":
			home = "."
		default:
			home = "/" + string(Any)
		}
		word.Text, word.Literal = home+word.Text[1+len(user):], false
	}
	word.inexact = word.inexact && !strings.HasPrefix(word.Text+"/", "./")
	word.Text = closeClasses(word.Text)
	word.Literal = word.Literal && !HasWildcard(word.Text)
	return word
}

// startsWithTilde reports whether a word begins with a "~" that is not quoted.
func startsWithTilde(w *syntax.Word) bool {
	for _, part := range w.Parts {
		lit, isLit := part.(*syntax.Lit)
		if !isLit || lit.Value != "" {
			return isLit && lit.Value[0] == '~'
		}
	}
	return false
}

func (r *reader) writeParts(word *Word, text *strings.Builder, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			unescape(text, part.Value, quoted)
		case *syntax.SglQuoted:
			word.Literal = word.Literal && !part.Dollar
			text.WriteString(singleQuoted(part))
		case *syntax.DblQuoted:
			word.Literal = word.Literal && !part.Dollar
			r.writeParts(word, text, part.Parts, true)
		case *syntax.ParamExp:
			value := string(Any)
			if part.Param != nil && strings.Trim(r.text(part), "${}") == part.Param.Value {
				value = r.variable(part.Param.Value)
			}
			text.WriteString(value)
			word.Literal, word.inexact = false, word.inexact || value == "."
			word.Splits = word.Splits || (value == string(Any) && (!quoted || strings.Contains(r.text(part), "@")))
		case *syntax.CmdSubst:
			value := r.output(part, quoted)
			text.WriteString(value)
			word.Literal, word.inexact = false, word.inexact || value == "."
			word.Splits = word.Splits || (value == string(Any) && !quoted)
		case *syntax.ProcSubst:
			word.Literal = false
			if len(part.Stmts) > 0 {
				text.WriteString("/dev/fd/63")
			} else { // Bash expands an empty one to nothing
				word.Splits = true
			}
		default:
			text.WriteByte(Any)
			word.Splits = word.Splits || !quoted
		}
	}
}

// output is what a substitution prints, for the two that agents write all the time: $(pwd), and
// "$(cat <<'END' … END)" for a long text. Any other is unknown.
func (r *reader) output(subst *syntax.CmdSubst, quoted bool) string {
	if len(subst.Stmts) != 1 {
		return string(Any)
	}
	stmt := subst.Stmts[0]
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) != 1 || len(call.Assigns) > 0 {
		return string(Any)
	}
	hasOnlyText := len(stmt.Redirs) == 1 && stmt.Redirs[0].Hdoc != nil && stmt.Redirs[0].N == nil
	switch program := call.Args[0].Lit(); {
	case program == "pwd" && len(stmt.Redirs) == 0:
		r.usedKnownOutput = true
		return r.variable("PWD")
	case program == "cat" && hasOnlyText && quoted:
		r.usedKnownOutput = true
		return strings.TrimRight(r.hereDocument(stmt.Redirs[0]), "\n")
	}
	return string(Any)
}

func singleQuoted(part *syntax.SglQuoted) string {
	if !part.Dollar {
		return part.Value
	}
	text, _, err := expand.Format(&expand.Config{}, part.Value, nil)
	isUnderstood := err == nil && !strings.Contains(part.Value, `\c`) && !strings.Contains(part.Value, `\x{`) // Format does not know these
	if !isUnderstood {
		return string(Any)
	}
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

// openClass marks an unquoted "[" until it is known whether a "]" follows.
const openClass = '\x03'

func unescape(text *strings.Builder, lit string, quoted bool) {
	for i := 0; i < len(lit); i++ {
		c := lit[i]
		switch {
		case strings.HasPrefix(lit[i:], "\\\n"):
			i++
			continue
		case c == '\\' && i+1 < len(lit) && (!quoted || strings.IndexByte("$`\"\\", lit[i+1]) >= 0):
			i++
			c = lit[i]
		case quoted:
		case c == '*':
			c = Star
		case c == '?':
			c = One
		case c == '[':
			c = openClass
		}
		text.WriteByte(c)
	}
}

// closeClasses turns everything from the first "[" to the last "]" of a name into a wildcard.
func closeClasses(text string) string {
	if strings.IndexByte(text, openClass) < 0 {
		return text
	}
	names := strings.Split(text, "/")
	for i, name := range names {
		start, end := strings.IndexByte(name, openClass), strings.LastIndexByte(name, ']')
		if start >= 0 && end > start {
			wildcard := string(One)
			switch class := name[start+1 : end]; {
			case HasUnknown(class):
				wildcard = string(Any)
			case strings.IndexByte(class, ']') >= 0:
				wildcard = string(Star)
			}
			name = name[:start] + wildcard + name[end+1:]
		}
		names[i] = strings.ReplaceAll(name, string(openClass), "[")
	}
	return strings.Join(names, "/")
}
