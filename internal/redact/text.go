package redact

import (
	"slices"
	"strings"
)

// Mask stands where a secret was. An agent can type it too, but the count from
// Text and JSON includes only the masks that they put in.
const Mask = "[masked]"

// Text masks the secrets in free text or a shell command, and counts the masks.
// Masking the result again changes nothing.
func Text(s string) (masked string, count int) {
	// One mask can uncover the next, where secrets run into each other. Text that
	// does not settle in a few passes was built not to, and is shown.
	const passes = 4
	masked = s
	for range passes {
		found := find(masked)
		if len(found) == 0 {
			return masked, count
		}
		var call scope
		call.learn(masked)
		runs := call.secrets(masked, found)
		if len(runs) == 0 {
			return masked, count
		}
		masked, count = cover(masked, runs), count+len(runs)
	}
	return s, 0
}

// A span is the bytes from start up to end.
type span struct{ start, end int }

// secrets returns the runs of token characters to mask: those of each candidate
// whose place in s lets it be hidden.
func (sc *scope) secrets(s string, found []candidate) []span {
	var runs []span
	covered := 0
	for w := range words(s) {
		for ; len(found) > 0 && found[0].start < w.end; found = found[1:] {
			if c := found[0]; c.start >= covered && sc.mayHide(s, c, w) {
				runs = appendRuns(runs, s, c.span)
				covered = c.end
			}
		}
		if len(found) == 0 {
			break
		}
	}
	return runs
}

// mayHide judges candidate c, which lies in word w.
func (sc *scope) mayHide(s string, c candidate, w word) bool {
	switch {
	case c.client != 0 && sc.clients&c.client == 0:
		return false
	case w.operand, w.redirected, sc.endsHeredoc(w.line):
		return false
	case sc.expands(c.name), slices.ContainsFunc(w.variables, sc.expands), len(w.variables) >= deepestAssignment:
		return false
	case sc.indirect && (len(w.variables) > 0 || w.program == printer):
		return false
	case (w.command || w.leading) && c.form == separate:
		return false
	case w.command && c.form == keyShape && len(w.text) == c.end-c.start:
		return standsAlone(s, w.span)
	}
	need := c.need
	switch {
	case sc.computed, c.form == separate && w.maybeOperand:
		need = max(need, random)
	case c.form == separate && sc.wary && w.program != fetcher, sc.wary && w.program == printer:
		need = max(need, mixed)
	}
	return c.strength >= need
}

// standsAlone reports whether a word has a line, brackets, tags or backticks
// to itself, as a key does in a file or a message.
func standsAlone(s string, w span) bool {
	before := strings.TrimRight(s[:w.start], " \t")
	after := strings.TrimLeft(s[w.end:], " \t\r")
	opener, closer := at(before, len(before)-1), at(after, 0)
	switch opener {
	case 0, '\n':
		return closer == 0 || closer == '\n'
	case '>':
		return strings.HasPrefix(after, "</")
	case '(':
		return closer == ')' && at(before, len(before)-2) != '$'
	}
	return opener == '`' && closer == '`'
}

func appendRuns(runs []span, s string, value span) []span {
	for i := value.start; i < value.end; i++ {
		if end := skip(s[:value.end], i, isToken); end > i {
			runs = append(runs, span{i, end})
			i = end
		}
	}
	return runs
}

// cover replaces each of the ordered runs with Mask.
func cover(s string, runs []span) string {
	if len(runs) == 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	copied := 0
	for _, run := range runs {
		out.WriteString(s[copied:run.start])
		out.WriteString(Mask)
		copied = run.end
	}
	out.WriteString(s[copied:])
	return out.String()
}
