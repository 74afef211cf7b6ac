package card_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/test/check"
)

func TestAWriteNeverPassesForACreation(t *testing.T) {
	const path = "/src/shop/a"
	for tool, args := range map[string]string{
		"Write":       `{"file_path":"a","content":"hi\n"}`,
		"write_file":  `{"file_path":"a","content":"hi\n"}`,
		"apply_patch": patch("*** Begin Patch", "*** Add File: a", "+hi", "*** End Patch"),
	} {
		for name, c := range map[string]struct {
			file       api.DiskFile
			verb, want string
		}{
			"no facts":    {api.DiskFile{Path: "/other", Exists: true}, "write", "Write `a`:\n«+hi»"},
			"40 lines":    {api.DiskFile{Path: path, Exists: true, Lines: 40}, "overwrite", "Overwrite `a` (replaces the file's 40 lines, which are not shown):\n«+hi»"},
			"one line":    {api.DiskFile{Path: path, Exists: true, Lines: 1}, "overwrite", "Overwrite `a` (replaces the file's 1 line, which is not shown):\n«+hi»"},
			"not counted": {api.DiskFile{Path: path, Exists: true}, "overwrite", "Overwrite `a` (replaces whatever the file holds, which is not shown):\n«+hi»"},
			"unseen": {api.DiskFile{Path: path, Unseen: true}, "write",
				"Write `a`:\n«+hi»\n❓ `/src/shop/a` may stand for files that the hook could not see"},
		} {
			t.Run(tool+"/"+name, func(t *testing.T) {
				r := hooked(tool, args)
				r.Hook.Disk.Files = []api.DiskFile{c.file}
				check.DeepEqual(t, middle(r), c.want)
				check.DeepEqual(t, lockScreen(r), "🔐 Claude Code in shop (main) wants to "+c.verb+" a")
				headline, _ := card.Headline(r.Wire(people), 40)
				check.DeepEqual(t, headline, c.verb+" a …")
			})
		}
	}
}

func TestWhatTheHookSaw(t *testing.T) {
	many := strings.Fields("/a /b /c /d /e /f /g")
	for name, c := range map[string]struct {
		tool, args  string
		files       []api.DiskFile
		title, want string
	}{
		"a file that is emptied": {"Write", `{"file_path":"/h/.gitconfig","content":""}`,
			[]api.DiskFile{{Path: "/h/.gitconfig", Exists: true, Lines: 40}}, "overwrite /h/.gitconfig",
			"Overwrite `/h/.gitconfig` with no content (replaces the file's 40 lines, which are not shown)"},
		"another spelling of the name": {"Write", `{"file_path":"a ","content":"x\n"}`,
			[]api.DiskFile{{Path: "/src/shop/a "}, {Path: "/src/shop/a", Exists: true, Lines: 2}}, "overwrite a ",
			"Overwrite `a ` (replaces the file's 2 lines, which are not shown):\n«+x»"},
		"a move onto a file": {"apply_patch", patch("*** Begin Patch", "*** Update File: a", "*** Move to: b", "*** End Patch"),
			[]api.DiskFile{{Path: "/src/shop/b", Exists: true, Lines: 3}}, "move a …",
			"Move `a` (replaces the destination's 3 lines, which are not shown):\n«rename to b»"},
		"a link": {"Write", `{"file_path":"notes","content":"x\n"}`,
			[]api.DiskFile{{Path: "/src/shop/notes", Leads: []string{"/h/.bashrc"}, Exists: true, Lines: 9}}, "overwrite /h/.bashrc via a link",
			"Overwrite `notes` (replaces the file's 9 lines, which are not shown):\n«+x»\n🔗 `/src/shop/notes` leads to `/h/.bashrc`"},
		"a name that goes on with the sentence": {"Bash", `{"command":"cat a*"}`,
			[]api.DiskFile{{Path: "/a leads to /b", Leads: []string{"/h/.ssh/id"}}}, "run cat a*",
			"«cat a*»\n🔗 `\"/a leads to /b\"` leads to `/h/.ssh/id`"},
		"a redirection": {"Bash", `{"command":"echo > a"}`, []api.DiskFile{{Path: "/src/shop/a", Exists: true, Lines: 3}}, "run echo > a",
			"«echo > a»\n⚠️ `/src/shop/a` exists: this replaces the file's 3 lines, which are not shown"},
		"a name that only the hook can follow": {"Write", `{"file_path":"~/a","content":"x\n"}`,
			[]api.DiskFile{{Path: "/h/a", Exists: true, Lines: 3}}, "write ~/a",
			"Write `~/a`:\n«+x»\n⚠️ `/h/a` exists: this replaces the file's 3 lines, which are not shown"},
		"some of a pattern's matches": {"Bash", `{"command":"cat *"}`, []api.DiskFile{{Path: "/*", Leads: []string{"/k.pem"}}}, "run cat *",
			"«cat *»\n🔎 `/*` stands for, among others, `/k.pem`"},
		"a search": {"Bash", `{"command":"grep -r KEY . /*"}`,
			[]api.DiskFile{{Path: "/*", Glob: true, Leads: many}, {Path: "/src/shop", Secrets: []string{"/src/shop/.env"}}}, "run grep -r KEY . /*",
			"«grep -r KEY . /*»\n🔑 `/src/shop` holds 1 secret file that this would read: `/src/shop/.env`\n" +
				"🔎 `/*` matches `/a`, `/b`, `/c`, `/d`, `/e` and 2 more"},
	} {
		t.Run(name, func(t *testing.T) {
			r := hooked(c.tool, c.args)
			r.Hook.Disk.Files = c.files
			check.DeepEqual(t, middle(r), c.want)
			check.DeepEqual(t, lockScreen(r), "🔐 Claude Code in shop (main) wants to "+c.title)
		})
	}
}

func TestALongCardStillSaysWhatAWriteReplacesAndWhere(t *testing.T) {
	r := hooked("Write", `{"file_path":"/n","content":"`+strings.Repeat("x", 5000)+`"}`)
	r.Hook.Disk.Files = []api.DiskFile{{Path: "/u", Unseen: true}, {Path: "/n", Leads: []string{"/h/.bashrc"}, Exists: true, Lines: 9}}
	text := card.Render(approval.Card{}, r, people, now).Text
	for _, want := range []string{"Too long for a card", "replaces the file's 9 lines", "/n leads to /h/.bashrc", "and 1 more finding on the disk"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
