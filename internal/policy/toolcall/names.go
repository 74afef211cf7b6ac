package toolcall

import (
	"slices"
	"strings"
	"unicode"
)

// Words are those of a tool's or an argument's name, in lower case.
type Words []string

// WordsOf splits a name such as "sqlQuery" or "sql_query".
func WordsOf(name string) Words {
	var spaced strings.Builder
	previous := ' '
	for _, c := range name {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		previous = c
	}
	return strings.FieldsFunc(spaced.String(), func(c rune) bool { return !unicode.IsLetter(c) })
}

// WordsOfTool splits a tool's own name, without that of any MCP server.
func WordsOfTool(tool string) Words { return WordsOf(tool[max(0, strings.LastIndex(tool, "__")):]) }

// Include reports whether the name has one of the words in a list that spaces separate.
func (w Words) Include(list string) bool {
	for word := range strings.FieldsSeq(list) {
		if slices.Contains(w, word) {
			return true
		}
	}
	return false
}

// EndIn is Include for the name's last word.
func (w Words) EndIn(list string) bool { return w[max(0, len(w)-1):].Include(list) }

const (
	removingVerbs = "delete remove rm rmdir unlink trash"
	writingVerbs  = "write edit create replace update append save set copy patch download"
	readingVerbs  = "read list ls search grep glob view tree info stat lsp get"
)

// accessOf goes by the verbs in a tool's name. A tool that does not say that it only reads is taken to write.
func accessOf(tool string) (access Access, moves bool) {
	switch name := WordsOfTool(tool); {
	case name.Include(removingVerbs):
		return AccessDelete, false
	case name.Include("move rename"):
		return AccessWrite, true
	case name.Include(writingVerbs):
		return AccessWrite, false
	case name.Include(readingVerbs):
		return AccessRead, false
	}
	return AccessWrite, false
}

// NameSaysItDiscards reports whether a tool's name says that it removes something.
func NameSaysItDiscards(tool string) bool {
	name := WordsOfTool(tool)
	return !name.onlyReads() && name.Include(removingVerbs+" drop destroy purge wipe truncate revoke terminate reset clear flush flushdb flushall uninstall")
}

// onlyReads recognises a name that starts with a verb of reading, and joins no other to it, as in list_trash.
func (w Words) onlyReads() bool {
	return w[:min(len(w), 1)].Include("get list read search describe show find") && !w.Include("and or then")
}

// NameSaysItChanges reports whether a tool's name says that it changes or sends something. A word
// that may be a noun, as in get_post, counts only in a name that has no verb of reading.
func NameSaysItChanges(tool string) bool {
	const (
		surely = writingVerbs + " move rename add insert upsert put send publish push upload submit approve assign cancel pay execute modify scale transition fork"
		maybe  = "post reply comment merge deploy close archive transfer refund charge invite run start stop restart commit apply"
	)
	name := WordsOfTool(tool)
	reads := name.Include(readingVerbs + " get fetch find describe show")
	if name.onlyReads() {
		return false
	}
	return name.Include(surely) || (name.Include(maybe) && !reads)
}
