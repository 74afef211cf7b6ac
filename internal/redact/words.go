package redact

import (
	"iter"
	"strings"
)

// A word is a piece of text between white space and shell operators, with what
// a shell would make of it. Quotes do not join words, since quoted text may be
// run too.
type word struct {
	span
	text         string // without quotes and backslashes
	line         string
	program      role     // of the command that it belongs to
	variables    []string // that it is stored in; valid until the next word
	command      bool     // it names the program to run
	leading      bool     // it is an assignment before the command
	piped        bool     // its command reads from a pipe
	redirected   bool     // it names a redirection's file
	delimiter    string   // the delimiter of a here-document, if it begins one
	operand      bool     // an actor acts on it
	maybeOperand bool     // it follows "--", or an actor's name, as in git rm
}

type lexer struct {
	s    string
	next word // what is known of the next word so far

	quote, actorQuote byte // the quote that is open now, and at the actor's name
	previous          string
	wrapped           bool // the next command is a wrapper's
	heredoc           bool // the next word begins a delimiter
	delimiterEnd      int

	open      []assignment // those whose value is being read, outermost first
	inValue   bool         // within the value of a leading one, and no command has begun there
	receiver  string       // the variable that for, read or printf -v fills
	variables []string
}

type assignment struct {
	name    string
	end     int
	leading bool
}

// deepestAssignment bounds how often a byte is read. Nothing deeper is masked.
const deepestAssignment = 8

func words(s string) iter.Seq[word] {
	return func(yield func(word) bool) {
		l := lexer{s: s, next: word{command: true, line: lineAt(s, 0)}}
		for i := 0; i < len(s); {
			switch {
			case strings.HasPrefix(s[i:], "\\\n"):
				i += 2
			case endsWord(s[i]):
				i = l.operator(i)
			default:
				w := l.word(i)
				if !yield(w) {
					return
				}
				i = w.end
			}
		}
	}
}

func lineAt(s string, start int) string {
	line, _, _ := strings.Cut(s[start:], "\n")
	return strings.TrimSpace(line)
}

// operator reads the white space or operator at i, and returns its end.
func (l *lexer) operator(i int) int {
	s, next := l.s, &l.next
	switch c := s[i]; c {
	case '<', '>':
		end := skip(s, i+1, func(c byte) bool { return oneOf(c, "<>&|") })
		after := skip(s, end, func(c byte) bool { return !endsWord(c) })
		arrow := c == '>' && oneOf(at(s, i-1), "=-")
		tag := c == '>' && strings.HasPrefix(s[after:], "</")
		next.redirected = !arrow && !tag && s[i:end] != "<<<"
		l.heredoc = s[i:end] == "<<"
		return end
	case '(', ')', '`':
		next.command, l.wrapped, l.inValue = true, false, false
	case ';', '&', '|', '\n':
		line := next.line
		if c == '\n' {
			line = lineAt(s, i+1)
		}
		quoted := next.operand && l.quote != 0 && l.quote != l.actorQuote
		piped := c == '|' && at(s, i-1) != '|' || next.piped && next.command && c != '|'
		*next = word{command: true, line: line, piped: piped, operand: quoted}
		l.wrapped, l.inValue, l.receiver = false, false, ""
	}
	return i + 1
}

func (l *lexer) word(start int) word {
	for last := len(l.open) - 1; last >= 0 && start >= l.open[last].end; last-- {
		if l.open[last].leading {
			l.next.command, l.inValue = true, false
		}
		l.open = l.open[:last]
	}
	w, outerQuote := l.next, l.quote
	w.span = span{start, l.wordEnd(start)}
	w.text = unquote(l.s[start:w.end])
	if l.heredoc && start >= l.delimiterEnd {
		l.delimiterEnd = shellWordEnd(l.s[:min(len(l.s), start+longestName)], start, outerQuote)
		w.delimiter = unquote(l.s[start:l.delimiterEnd])
	}
	w.redirected = w.redirected || start < l.delimiterEnd
	l.next.redirected, l.heredoc = false, false

	w.leading = w.command && !l.inValue
	assigns := l.assignment(w, outerQuote)
	w.leading = w.leading && assigns
	w.variables = l.storedIn()
	descriptor := oneOf(at(l.s, w.end), "<>") && all(w.text, isDigit)
	program := roleOf(w.text)
	switch {
	case assigns, l.inValue, w.redirected, descriptor:
		w.command = false
	case !w.command:
	case program == wrapper || program == shell:
		l.wrapped = true
	case l.wrapped && (at(w.text, 0) == '-' || isDigit(at(w.text, 0))):
	default:
		l.next.command, l.next.program = false, program
		if program == actor {
			l.next.operand, l.actorQuote = true, l.quote
		}
	}
	l.remember(w, program)
	return w
}

func (l *lexer) storedIn() []string {
	l.variables = l.variables[:0]
	for _, a := range l.open {
		l.variables = append(l.variables, a.name)
	}
	if l.receiver != "" {
		l.variables = append(l.variables, l.receiver)
	}
	return l.variables
}

// remember notes what w means for the rest of its command.
func (l *lexer) remember(w word, program role) {
	switch {
	case w.text == "-r": // read -r NAME
		return
	case program == actor, w.text == "--":
		l.next.maybeOperand = true
	case program == fetcher && l.previous == "--": // kubectl exec pod -- curl
		l.next.maybeOperand = false
	case l.previous == "for", l.previous == "read", l.previous == "-v" && w.program == printer:
		l.receiver = w.text
	}
	l.previous = w.text
}

// wordEnd also keeps track of quotes.
func (l *lexer) wordEnd(i int) int {
	for s := l.s; i < len(s) && !endsWord(s[i]); i++ {
		switch c := s[i]; {
		case c == '\\' && at(s, i+1) == '\n':
			return i
		case c == '\\' && l.quote != '\'' && i+1 < len(s):
			i++
		case c == l.quote:
			l.quote = 0
		case l.quote == 0 && isQuote(c):
			l.quote = c
		}
	}
	return i
}

// assignment reports whether w is NAME=value, and notes how far the value goes.
func (l *lexer) assignment(w word, outerQuote byte) bool {
	name := skipQuote(l.s, w.start)
	sign := skip(l.s, name, isIdent)
	end := sign
	if at(l.s, end) == '[' {
		end = skip(l.s[:w.end], end, func(c byte) bool { return c != '=' })
	} else if at(l.s, end) == '+' {
		end++
	}
	if sign == name || at(l.s, end) != '=' {
		return false
	}
	if len(l.open) < deepestAssignment {
		within := l.s
		if len(l.open) > 0 {
			within = l.s[:l.open[len(l.open)-1].end]
		}
		leading := w.leading && name == w.start
		l.open = append(l.open, assignment{l.s[name:sign], shellWordEnd(within, w.start, outerQuote), leading})
		l.inValue = l.inValue || leading
	}
	return true
}

// shellWordEnd returns where the word at i ends for a shell, for which quotes
// and brackets do join. It stops at the quote that encloses the word.
func shellWordEnd(s string, i int, outerQuote byte) int {
	var quote byte
	for depth := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == outerQuote && c != 0:
			return i
		case isQuote(c) || c == '`':
			quote = c
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case depth == 0 && endsWord(c):
			return i
		}
	}
	return len(s)
}

func unquote(s string) string {
	quoting := func(c byte) bool { return isQuote(c) || c == '\\' }
	start := skip(s, 0, quoting)
	s = s[start:max(start, skipBack(s, len(s), quoting))]
	if !strings.ContainsAny(s, `"'\`) {
		return s
	}
	bare := make([]byte, 0, len(s))
	for i := range len(s) {
		if !quoting(s[i]) {
			bare = append(bare, s[i])
		}
	}
	return string(bare)
}
