package toolcall

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
)

const (
	// A body of more than longBody bytes is cut to about keptBytes.
	longBody  = 2048
	keptBytes = 512
	// cutMark shows a reader where a text was cut. An agent can type it too: only the list that
	// ShortenBodies returns proves a cut.
	cutMark = "…[shortened]"
)

// bodyKeys name the arguments in which file tools take a file's text, or a part of it.
var bodyKeys = []string{
	"content", "contents", "file_text", "new_source", "new_str", "new_string", "newText", "old_str", "old_string", "oldText",
}

// ShortenBodies cuts the long texts of a call that writes a file to their beginnings, and lists what
// it cut. Paths and commands stay whole. Args must be masked already, so that a digest offers nothing
// to test a guess at a secret against. If nothing is cut, it returns args and no list.
func ShortenBodies(tool string, args []byte) ([]byte, []api.Shortened, error) {
	if len(args) <= longBody {
		return args, nil, nil
	}
	fields := readObject(args)
	if !IsPatch(tool) && !fields.writesFile(tool) {
		return args, nil, nil
	}
	short := []byte{'{'}
	var cuts []api.Shortened
	for name, value := range members(args) {
		beginning, whole := fields.beginningOf(tool, name)
		if beginning != nil {
			encoded, err := json.Marshal(beginning, json.Deterministic(true))
			if err != nil {
				return nil, nil, fmt.Errorf("write the beginning of a file: %w", err)
			}
			digest := sha256.Sum256(whole)
			cuts = append(cuts, api.Shortened{Arg: name, Bytes: len(whole), SHA256: hex.EncodeToString(digest[:])})
			value = encoded
		}
		if len(short) > 1 {
			short = append(short, ',')
		}
		short, _ = jsontext.AppendQuote(short, name) // it was read from valid JSON
		short = append(append(short, ':'), value...)
	}
	if len(cuts) == 0 {
		return args, nil, nil
	}
	return append(short, '}'), cuts, nil
}

// writesFile is false for any call that may run something, and for a tool whose name does not say that it writes.
func (o object) writesFile(tool string) bool {
	words := WordsOfTool(tool)
	if words.RunCode() || words.Include("run command terminal") {
		return false
	}
	for name := range o {
		if WordsOf(name).NameCode() {
			return false
		}
	}
	return len(o.pathKeys()) > 0 && words.Include(writingVerbs)
}

// beginningOf returns what stands in for an argument, and the whole that it stands for. The beginning
// is nil if the argument is to stay as it is.
func (o object) beginningOf(tool, name string) (beginning any, whole []byte) {
	value := o[name]
	if len(value) <= longBody {
		return nil, nil
	}
	if name == "edits" && !IsPatch(tool) {
		return beginningOfEdits(value), value
	}
	text, isText := unquote(value)
	switch {
	case !isText || len(text) <= longBody:
		return nil, nil
	case IsPatch(tool) && name == o.patchKey():
		return beginningOfPatch(string(text)), text
	case !IsPatch(tool) && slices.Contains(bodyKeys, name):
		return cut(string(text[:keptBytes+1]), keptBytes), text
	}
	return nil, nil
}

// cut keeps the start of a text, and marks the cut if it makes one.
// The line break spares a diff the remark that the file ends without one.
func cut(text string, keep int) string {
	if len(text) <= keep {
		return text
	}
	return start(text, keep) + cutMark + "\n"
}

// start is the whole characters that fit in a number of bytes.
func start(text string, keep int) string {
	if len(text) <= keep {
		return text
	}
	for keep > 0 && !utf8.RuneStart(text[keep]) {
		keep--
	}
	return text[:keep]
}

// beginningOfEdits keeps the first edits of a list, each cut short. It is nil if any edit has more
// than texts, such as a path of its own, which must not be lost.
func beginningOfEdits(list jsontext.Value) any {
	const keptEdits = 2
	var edits []map[string]any
	if json.Unmarshal(list, &edits) != nil {
		return nil
	}
	for _, edit := range edits {
		for name, value := range edit {
			text, isText := value.(string)
			_, isFlag := value.(bool)
			switch {
			case isText && slices.Contains(bodyKeys, name):
				edit[name] = cut(text, keptBytes/keptEdits)
			case !isFlag || name != "replace_all":
				return nil
			}
		}
	}
	return edits[:min(len(edits), keptEdits)]
}

// beginningOfPatch keeps every header, so that the patch still names each file and what happens to
// it. It is nil for a patch that cannot be read, or that has little but headers.
func beginningOfPatch(patch string) any {
	if _, ok := readPatch(patch); !ok {
		return nil
	}
	var kept []string
	room, marked := keptBytes, false
	for line := range strings.SplitSeq(strings.TrimSpace(patch), "\n") {
		switch {
		case strings.HasPrefix(line, "***"):
			kept, marked = append(kept, line), false
		case len(line) < room:
			kept = append(kept, line)
			room -= len(line) + 1
		case !marked && strings.TrimSpace(line) != "":
			const sign = len("@@") // the longest start that says what sort of line it is
			kept = append(kept, start(line, max(room, sign))+cutMark)
			room, marked = 0, true
		}
	}
	beginning := strings.Join(kept, "\n")
	if room > 0 || len(beginning) >= len(patch) {
		return nil
	}
	return beginning
}
