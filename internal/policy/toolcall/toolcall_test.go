package toolcall_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/assent/assent/internal/policy/toolcall"
)

func patch(body string) string {
	args, _ := json.Marshal(map[string]string{"command": "*** Begin Patch\n" + body + "\n*** End Patch\n"})
	return string(args)
}

func TestShell(t *testing.T) {
	for args, want := range map[string]toolcall.ShellCall{
		`{"command":"ls","dir_path":"a"}`: {Line: "ls", Dir: "a"},
		`{"command":["ls","-l"]}`:         {Argv: []string{"ls", "-l"}},
		`{"command":["ls",1]}`:            {Malformed: true},
		`{"command":null}`:                {Malformed: true},
	} {
		if got, ok := toolcall.Shell("Bash", []byte(args)); !ok || !reflect.DeepEqual(got, want) || !toolcall.Read([]byte(args)).Shell {
			t.Errorf("%s: %+v", args, got)
		}
	}
	if _, ok := toolcall.Shell("apply_patch", []byte(patch("*** Delete File: a"))); ok {
		t.Error("a patch is no shell call")
	}
	if got, err := toolcall.Essence([]byte(`{"description":"a","command":"b"}`)); err != nil || string(got) != `{"command":"b"}` {
		t.Errorf("essence: %s, %v", got, err)
	}
}

func TestFiles(t *testing.T) {
	for _, c := range [][3]string{
		{"Read", `{"file_path":"a/../b"}`, "read /p/b"},
		{"Write", `{"file_path":"~/a/./b"}`, "write ~/a/b"},
		{"Write", `{"file_path":" /a"}`, "write /p/ /a, write /a"},
		{"Write", `{"file":"a"}`, "?"},
		{"NotebookEdit", `{"notebook_path":"/a"}`, "write /a"},
		{"Delete", `{"path":"file:///a"}`, "delete /a"},
		{"Grep", `{"pattern":"/x"}`, "read /p"},
		{"Glob", `{"path":"a","pattern":"../../*"}`, "read /p/a, read /*"},
		{"Glob", `{"pattern":"{a,/b}"}`, "read /p, read /p/{a,/b}, ?"},
		{"mcp__fs__read_multiple_files", `{"paths":["a","~"]}`, "read /p/a, read ~"},
		{"mcp__fs__move_file", `{"source":"a","destination":"b"}`, "delete /p/a, write /p/b"},
		{"mcp__read__upload", `{"path":"a"}`, "write /p/a"},
		{"run_shell_command", `{"command":"ls","dir_path":"a"}`, ""},
		{"send", `{"source":{"a":1}}`, ""},
		{"apply_patch", patch("*** Add File: a\n+*** Delete File: x\n*** Update File: b\r\n*** Move to: /c\n@@ f\n-a\n+b\n*** End of File\n*** Delete File: d"),
			"write /p/a, delete /p/b, write /c, delete /p/d"},
		{"apply_patch", patch("*** Update File: a\n@@\n *** Delete File: b"), "write /p/a, delete /p/b, ?"},
		{"apply_patch", patch("*** Add File: a\n*** Copy File: b"), "write /p/a, ?"},
		{"apply_patch", `{"command":"diff --git a b"}`, "?"},
		{"apply_patch", `{}`, "?"},
	} {
		files, known := toolcall.Files(c[0], []byte(c[1]), "/p")
		var got []string
		for _, f := range files {
			if f.Unreadable {
				got = append(got, "?")
			} else {
				got = append(got, fmt.Sprint(f.Access, " ", f.Path))
			}
		}
		if strings.Join(got, ", ") != c[2] || known != (c[2] != "") {
			t.Errorf("%s %s: %q, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestChanges(t *testing.T) {
	const noNewline = "\n\\ No newline at end of file\n"
	for _, c := range [][4]string{
		{"Write", `{"file_path":"a","content":"hi\n","mode":7}`, "write a\n+hi\n", `{"mode":7}`},
		{"write_file", `{"path":"a","file_path":"b","content":"hi"}`, "write b\n+hi" + noNewline, `{"path":"a"}`},
		{"Edit", `{"file_path":"a","old_string":"x\ny\n","new_string":"x\ny","replace_all":false}`, "edit a\n@@ -1,2 +1,2 @@\n x\n-y\n+y" + noNewline, `{}`},
		{"Edit", `{"file_path":"a","old_string":"x\n","new_string":"","replace_all":true}`, "edit a\n@@ -1,1 +0,0 @@\n-x\n", `{"replace_all":true}`},
		{"mcp__fs__edit_file", `{"path":"a","edits":[{"oldText":"x\n","newText":"y\n"}],"dryRun":false}`, "edit a\n@@ -1 +1 @@\n-x\n+y\n", `{"dryRun":false}`},
		{"apply_patch", patch("*** Update File: a\n*** Move to: b\n@@\n-x\n*** Delete File: c"), "move a\nrename to b\n@@\n-x\ndelete c\n", `{}`},
		{"MultiEdit", `{"file_path":"a","edits":[{"old_string":"x","new_string":"y","replace_all":true}]}`},
		{"Write", `{"file_path":"a","content":7}`}, {"append", `{"path":"a","content":"b"}`}, {"Read", `{"file_path":"a"}`},
		{"apply_patch", patch("junk")}, {"Edit", `[]`},
	} {
		changes, rest, ok := toolcall.Changes(c[0], []byte(c[1]))
		got := ""
		for _, change := range changes {
			got += change.Verb + " " + change.Path + "\n" + change.Diff
		}
		if got != c[2] || string(rest) != c[3] || ok != (c[2] != "") {
			t.Errorf("%s %s:\n%s%s", c[0], c[1], got, rest)
		}
	}
}

// FuzzEdit checks that both texts of an edit can be read back from its diff.
func FuzzEdit(f *testing.F) {
	f.Add("a\n"+strings.Repeat("same\n", 40)+"b", "c\n"+strings.Repeat("same\n", 40)+"b\n")
	f.Add("@@\n\\ a\r\n", "@@\n")
	f.Add("same", "same")
	f.Add(strings.Repeat("a\nb\n", 100_000), strings.Repeat("b\nc\n", 100_000))
	f.Fuzz(func(t *testing.T, before, after string) {
		before, after = string([]rune(before)), string([]rune(after))
		args, _ := json.Marshal(map[string]string{"file_path": "a", "old_string": before, "new_string": after})
		changes, _, ok := toolcall.Changes("Edit", args)
		if !ok {
			t.Fatal("not read as an edit")
		}
		var removed, added strings.Builder
		lines := strings.SplitAfter(changes[0].Diff, "\n")
		for i, line := range lines[:len(lines)-1] {
			if strings.HasPrefix(lines[i+1], `\`) {
				line = strings.TrimSuffix(line, "\n")
			}
			if line[0] == ' ' || line[0] == '-' {
				removed.WriteString(line[1:])
			}
			if line[0] == ' ' || line[0] == '+' {
				added.WriteString(line[1:])
			}
		}
		if removed.String() != before || added.String() != after {
			t.Fatalf("%q to %q gave\n%s", before, after, changes[0].Diff)
		}
	})
}

// FuzzPatch checks that a patch that is read in full hides neither a file nor a line.
func FuzzPatch(f *testing.F) {
	f.Add("*** Add File: a\n+b\n*** Update File: c\n*** Move to: d\n@@\n-e\n f")
	f.Add("*** Delete File: a\n\t*** Add File: b")
	f.Fuzz(func(t *testing.T, body string) {
		body = string([]rune(body))
		files, _ := toolcall.Files("apply_patch", []byte(patch(body)), "/p")
		changes, _, ok := toolcall.Changes("apply_patch", []byte(patch(body)))
		if ok == files[len(files)-1].Unreadable {
			t.Fatalf("readable is %t, but the files are %+v", ok, files)
		}
		headers, shown := strings.Count("\n"+body, "\n*** ")-strings.Count("\n"+body, "\n*** End of File"), 0
		for _, change := range changes {
			shown += 1 + strings.Count(change.Diff, "\n")
		}
		if ok && (len(files) != headers || shown != strings.Count(body, "\n")+1) {
			t.Fatalf("%q gave %+v and %+v", body, files, changes)
		}
	})
}

func TestOnlyAPatchIsTrimmed(t *testing.T) {
	const args = `{"command":"\n*** Begin Patch\n+ <a> \n*** End Patch\n","n":1.0}`
	for tool, want := range map[string]string{"Bash": args, "apply_patch": `{"command":"*** Begin Patch\n+ <a> \n*** End Patch","n":1.0}`} {
		if got, err := toolcall.TrimPatch(tool, []byte(args)); err != nil || string(got) != want {
			t.Errorf("%s: %s, %v", tool, got, err)
		}
	}
}
