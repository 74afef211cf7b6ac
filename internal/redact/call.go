package redact

import (
	"fmt"
	"maps"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/util/strictjson"
)

// Masked is a call's arguments without their secrets.
type Masked struct {
	Args  []byte // compact JSON, with the keys in their order and every digit of numbers
	Count int    // of the secrets that were masked in Args

	table maskTable
	nodes []node // of Args, if it has masks
}

// Call masks the secrets in a call's arguments. Files is what a hook found at the call's paths, if
// anything: it tells when a write reaches a file of secrets through a link. The error is
// strictjson.Check's.
func Call(tool string, args []byte, files []api.DiskFile) (Masked, error) {
	if err := strictjson.Check(args); err != nil {
		return Masked{}, err
	}
	doc := document{reader: reader{files: files}, takesPatch: toolcall.IsPatch(tool)}
	if err := doc.parse(args); err != nil {
		return Masked{}, fmt.Errorf("%w: %w", strictjson.ErrMalformed, err)
	}
	doc.find(0, field{need: never})
	count := doc.mask()
	masked := Masked{Args: doc.write(make([]byte, 0, len(args)), 0), Count: count, table: doc.table}
	if count > 0 {
		masked.nodes = doc.nodes
	}
	return masked, nil
}

// JSON is Call for a document of which nothing else is known.
func JSON(data []byte) (masked []byte, count int, err error) {
	call, err := Call("", data, nil)
	return call.Args, call.Count, err
}

// Text masks words about the call, such as its summary or its result. Beside what the package's
// Text finds, it masks the call's own secrets wherever the words repeat them.
func (m Masked) Text(s string) string {
	masked, _ := m.text(s)
	return masked
}

func (m Masked) text(s string) (masked string, count int) {
	own := maskTable{masks: maps.Clone(m.table.masks), last: m.table.last}
	own.reserve(s)
	return own.replaceInWords(s)
}

// replaceInWords masks text that nothing runs, and in which a mask can therefore hide nothing.
func (l *maskTable) replaceInWords(s string) (masked string, count int) {
	var r reader
	found := slices.DeleteFunc(r.text(s, prose), func(s secret) bool { return s.unnamed })
	return l.replace(s, append(found, l.findRepeats(s)...))
}

// A reader finds the secrets in the strings of one call, and learns what the call does with them.
type reader struct {
	files  []api.DiskFile
	linked map[string]format // of files, once it is needed
	usage  usage
	depth  int // of texts within texts
}

// deepest bounds how often a byte is read: a script in a here-document in a command is at depth 3.
const deepest = 6
