package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// readScript reads every statement up to the first that does not parse, since a shell runs those too.
func (r *reader) readScript(source string) {
	outer := r.source
	defer func() {
		r.source = outer
		if recover() != nil { // the parser is not ours, and the input is hostile
			r.addUnreadable(DoesNotParse)
		}
	}()
	if !r.spend(0, min(len(source), maxSource)) {
		return
	}
	if strings.IndexByte(source, 0) >= 0 {
		r.addUnreadable(DoesNotParse)
	}
	// The parser takes a carriage return for white space, where a shell takes it for a letter.
	r.source = strings.ReplaceAll(source[:min(len(source), maxSource+1)], "\r", string(One))
	stmts := r.parse()
	if closed := closeComments(r.source, stmts); closed != r.source {
		r.addUnreadable(OpenComment)
		r.source = closed
		stmts = r.parse()
	}
	for _, stmt := range stmts {
		r.walk(stmt)
	}
}

// parse returns the statements of r.source that can be read, and notes why any others cannot.
func (r *reader) parse() []*syntax.Stmt {
	stmts, err := Statements(syntax.NewParser(), r.source, Limits{Bytes: maxSource, Frames: maxFrames})
	if errors.Is(err, errOverLimit) {
		r.addUnreadable(TooComplex)
	} else if err != nil {
		r.addUnreadable(DoesNotParse)
	}
	return stmts
}

// closeComments removes the backslash from the end of each comment. The parser joins the next line
// to the command before such a comment, where Bash starts a new command.
func closeComments(source string, stmts []*syntax.Stmt) string {
	if !strings.Contains(source, "\\\n") || !strings.Contains(source, "#") {
		return source
	}
	inWord := make([]bool, len(source))
	for _, stmt := range stmts {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			switch node.(type) {
			case *syntax.Lit, *syntax.SglQuoted:
				for i := int(node.Pos().Offset()); i < min(int(node.End().Offset()), len(source)); i++ {
					inWord[i] = true
				}
			}
			return true
		})
	}
	closed, inComment := []byte(source), false
	for i := range len(source) {
		switch {
		case source[i] == '#' && !inWord[i] && (i == 0 || strings.IndexByte(" \t\n;&|()<>`", source[i-1]) >= 0):
			inComment = true
		case source[i] == '\n':
			if inComment && source[i-1] == '\\' {
				closed[i-1] = ' '
			}
			inComment = false
		}
	}
	return string(closed)
}

// checkHereDocument notes a body that Bash may end sooner than the parser does: at a delimiter that
// is split over lines, inside a substitution, or followed by a closing parenthesis.
func (r *reader) checkHereDocument(redirect *syntax.Redirect) {
	if redirect.Hdoc == nil {
		return
	}
	delimiter, body := r.word(redirect.Word), r.text(redirect.Hdoc)
	if !r.spend(0, len(body)) {
		return
	}
	for line := range strings.Lines(strings.ReplaceAll(body, "\\\n", "")) {
		if redirect.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		rest, found := strings.CutPrefix(line, delimiter.Text)
		if !delimiter.Literal || (found && (rest == "\n" || strings.Contains(rest, ")"))) {
			r.addUnreadable(UnclearEnd)
			return
		}
	}
}

// checkBackquotes notes what the parser and Bash read differently between backquotes.
func (r *reader) checkBackquotes(subst *syntax.CmdSubst) {
	if !subst.Backquotes {
		return
	}
	text := strings.ReplaceAll(r.text(subst), "\\`", "")
	if r.spend(0, len(text)) && (strings.Count(text, "`") > 2 || strings.Contains(text, "#")) {
		r.addUnreadable(UnclearEnd)
	}
}
