package gate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/look"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

func TestAMaskedSecretIsStoredNowhere(t *testing.T) {
	const password = "swordfish"
	home := t.TempDir()
	w := onSQLite(t)
	w.Must(os.MkdirAll(filepath.Join(home, "volume", "shop"), 0o700))
	w.Must(os.Symlink(filepath.Join(home, "volume"), filepath.Join(home, "src"))) // so every word leads somewhere
	root := filepath.Join(home, "src", "shop")
	for _, form := range []string{
		"mytool --password %s go", "mytool --password Xk9*%s", "unzip -P %s a.zip", "sshpass -p %s ssh box", "mysql -pXk9/%s shop",
		"PGPASSWORD=%s psql", "psql postgres://app:%s@db/shop", `mysql -pXk9\$%s`,
	} {
		event := claudeRuns(fmt.Sprintf(form, password))
		event.Root, event.Call.Cwd = root, root
		event.Disk = look.Machine{UserHome: home}.At(policy.Call{Tool: "Bash", Args: event.Call.Args, Cwd: root, Root: root}, "").Disk
		r := ask(w, event)
		w.Decide(w.Ana, r.ID, api.ApproveAlways)
		check.DeepEqual(t, code(w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, event.Call.Args, "", 0)), "")
		event.Stage, event.Report = api.HookResult, &api.Report{Outcome: api.OutcomeFailed, Result: "failed: " + fmt.Sprintf(strings.ReplaceAll(form, `\`, ""), password)}
		r = ask(w, event)
		check.Contains(t, r.Result, "failed: ")
		stored := fmt.Sprintf("%s %+v %+v %+v", r.Args, *r, w.Entries(r.ID), liveGrants(w))
		if strings.Contains(stored, password) {
			t.Errorf("%s: the password is in %s", form, stored)
		}
	}
}

func TestAMaskHidesNoLink(t *testing.T) {
	w := onSQLite(t)
	event := claudeRuns(`PASSWORD=swordfish tee notes keys/ne""w`)
	event.Disk.Files = []api.DiskFile{
		{Path: "/srv/shop/notes", Leads: []string{"/home/ana/.profile"}},
		{Path: "/srv/shop/keys/new", Leads: []string{"/home/ana/.ssh/new"}},
	}
	check.DeepEqual(t, w.Wire(ask(w, event)).Files, []api.DiskFile{
		event.Disk.Files[0], {Path: "/srv/shop/keys/[masked]", Leads: []string{"/home/ana/.ssh/[masked]"}},
	})
}

func TestAnyDiskIsStoredOrRefused(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		event := claudeCall("Read", `{"file_path":"/srv/a\u0000b/c"}`)
		event.Disk = api.Disk{Home: "/home/a\x00", Files: []api.DiskFile{{Path: "/srv/a\x00b/c", Exists: true}}}
		check.DeepEqual(t, ask(w, event).Hook.Disk, event.Disk)

		for _, huge := range []api.Disk{
			{Roots: []string{strings.Repeat("x", 1<<20)}}, {Files: make([]api.DiskFile, 100_000)},
			{Files: []api.DiskFile{{Leads: make([]string, 100_000)}}},
		} {
			event.Disk = huge
			check.DeepEqual(t, code(w.Gate.AnswerHook(t.Context(), w.Agent.Token, event, "")), api.CodeInvalid)
		}
	})
}
