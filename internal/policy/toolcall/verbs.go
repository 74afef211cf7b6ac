package toolcall

import (
	"slices"
	"strings"
	"unicode"
)

// verbs are the words of a tool's name, after any MCP server's, in lower case.
type verbs []string

func verbsOf(tool string) verbs {
	if at := strings.LastIndex(tool, "__"); at >= 0 {
		tool = tool[at:]
	}
	var spaced strings.Builder
	previous := ' '
	for _, c := range tool {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		previous = c
	}
	return strings.FieldsFunc(spaced.String(), func(c rune) bool { return !unicode.IsLetter(c) })
}

// include reports whether the name has one of the words in a list that spaces separate.
func (v verbs) include(list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(verb string) bool { return slices.Contains(v, verb) })
}

const (
	removingVerbs = "delete remove rm rmdir unlink trash"
	writingVerbs  = "write edit create replace update append save set copy patch download"
	readingVerbs  = "read list ls search grep glob view tree info stat lsp get"
)

// accessOf goes by the verbs in a tool's name. A tool that does not say that it only reads is taken to write.
func accessOf(tool string) (access Access, moves bool) {
	switch name := verbsOf(tool); {
	case name.include(removingVerbs):
		return AccessDelete, false
	case name.include("move rename"):
		return AccessWrite, true
	case name.include(writingVerbs):
		return AccessWrite, false
	case name.include(readingVerbs):
		return AccessRead, false
	}
	return AccessWrite, false
}

// NameSaysItDiscards reports whether a tool's name says that it removes something.
func NameSaysItDiscards(tool string) bool {
	name := verbsOf(tool)
	return !name.onlyReads() && name.include(removingVerbs+" drop destroy purge wipe truncate revoke terminate reset clear flush flushdb flushall uninstall")
}

// onlyReads recognises a name that starts with a verb of reading, and joins no other to it, as in list_trash.
func (v verbs) onlyReads() bool {
	return v[:min(len(v), 1)].include("get list read search describe show find") && !v.include("and or then")
}

// NameSaysItChanges reports whether a tool's name says that it changes or sends something. A word
// that may be a noun, as in get_post, counts only in a name that has no verb of reading.
func NameSaysItChanges(tool string) bool {
	const (
		surely = writingVerbs + " move rename add insert upsert put send publish push upload submit approve assign cancel pay execute modify scale transition fork"
		maybe  = "post reply comment merge deploy close archive transfer refund charge invite run start stop restart commit apply"
	)
	name := verbsOf(tool)
	reads := name.include(readingVerbs + " get fetch find describe show")
	if name.onlyReads() {
		return false
	}
	return name.include(surely) || (name.include(maybe) && !reads)
}
