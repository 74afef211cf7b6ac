package toolcall_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/test/check"
)

type fields = map[string]any

var longText = strings.Repeat("a line of 日本語\n", 1500)

func shorten(t *testing.T, tool string, call fields) (whole, short []byte, cuts []api.Shortened) {
	t.Helper()
	whole = check.Must(json.Marshal(call))
	short, cuts, err := toolcall.ShortenBodies(tool, whole)
	check.NoError(t, err)
	return whole, short, cuts
}

func TestAFilesBodyIsCutToItsBeginning(t *testing.T) {
	want := api.Shortened{Bytes: len(longText), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(longText)))}
	for _, c := range []struct{ tool, path, body string }{
		{"Write", "file_path", "content"}, {"Edit", "file_path", "old_string"}, {"replace", "file_path", "new_string"},
		{"NotebookEdit", "notebook_path", "new_source"}, {"mcp__fs__write_file", "path", "content"},
	} {
		_, short, cuts := shorten(t, c.tool, fields{c.path: "/a/b.txt", c.body: longText})
		want.Arg = c.body
		check.DeepEqual(t, cuts, []api.Shortened{want})
		var got map[string]string
		check.NoError(t, json.Unmarshal(short, &got))
		beginning, marked := strings.CutSuffix(got[c.body], "…[shortened]\n")
		if !marked || !strings.HasPrefix(longText, beginning) || len(beginning) < 500 || len(beginning) > 512 || got[c.path] != "/a/b.txt" {
			t.Errorf("%s: got %s", c.tool, short)
		}
	}
}

func TestAnythingElseStaysWhole(t *testing.T) {
	for name, c := range map[string]struct {
		tool string
		call fields
	}{
		"a command":               {"Bash", fields{"command": longText}},
		"a command's input":       {"write_file", fields{"command": "sh", "path": "a", "content": longText}},
		"a script that is run":    {"mcp__box__write_and_run", fields{"path": "a.sh", "content": longText}},
		"a statement":             {"mcp__db__execute_update", fields{"source": "orders", "content": longText}},
		"the input of a cmd":      {"create_job", fields{"cmd": "sh", "directory": "/srv", "content": longText}},
		"a message":               {"send_message", fields{"path": "/general", "content": longText}},
		"no file":                 {"create_issue", fields{"content": longText}},
		"a long path":             {"Write", fields{"file_path": longText, "content": "x"}},
		"a short body":            {"Write", fields{"file_path": "a", "content": strings.Repeat("\n", 2048)}},
		"a body that is no text":  {"Write", fields{"file_path": "a", "content": []string{longText}}},
		"an unreadable patch":     {"apply_patch", fields{"command": longText}},
		"edits of several files":  {"MultiEdit", fields{"file_path": "a", "edits": []fields{{"new_string": longText}, {"file_path": "b"}}}},
		"a patch of only headers": {"apply_patch", fields{"command": "*** Begin Patch\n" + strings.Repeat("*** Delete File: a\n", 200) + "*** End Patch"}},
	} {
		whole, short, cuts := shorten(t, c.tool, c.call)
		if string(short) != string(whole) || cuts != nil {
			t.Errorf("%s was cut: %v", name, cuts)
		}
	}
}

func TestManySmallEditsAreCutToTheFirst(t *testing.T) {
	var edits []fields
	for i := range 500 {
		edits = append(edits, fields{"old_string": fmt.Sprint("old ", i), "new_string": "new", "replace_all": false})
	}
	_, short, cuts := shorten(t, "MultiEdit", fields{"file_path": "a", "edits": edits})
	check.Equal(t, cuts[0].Arg, "edits")
	check.Equal(t, cuts[0].SHA256, fmt.Sprintf("%x", sha256.Sum256(check.Must(json.Marshal(edits)))))
	changes, _, _ := toolcall.Changes("MultiEdit", short)
	check.Equal(t, len(changes), 2)
}

func TestAShortenedPatchStillNamesEveryFile(t *testing.T) {
	added := strings.Repeat("+a line of 日本語\n", 500)
	patch := "*** Begin Patch\n*** Add File: a\n" + added + "*** Update File: b\n*** Move to: c\n@@ 日本\n" + added +
		"*** Add File: d\n+日本語\n*** Delete File: e\n*** End Patch"
	whole, short, cuts := shorten(t, "apply_patch", fields{"command": patch})
	check.Equal(t, cuts[0].Bytes, len(patch))
	before, _ := toolcall.Files("apply_patch", whole, "/w")
	after, _ := toolcall.Files("apply_patch", short, "/w")
	check.DeepEqual(t, after, before)
	check.Equal(t, strings.Count(string(short), "[shortened]"), 3)
	if len(short) > 1024 {
		t.Errorf("got %d bytes", len(short))
	}
}
