// Package doctor checks a set-up, and says how to fix what is wrong.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
)

// Run prints a line for each check, and fails if any of them does. An empty url stands for the usual gate.
func Run(ctx context.Context, machine local.Setup, url string) error {
	d := doctor{Setup: machine}
	d.examine(ctx, url)
	if d.failures > 0 {
		return fmt.Errorf("checks that failed: %d", d.failures)
	}
	return nil
}

// doctor prints a line for each finding.
type doctor struct {
	local.Setup
	failures int

	config *config.Config
	store  *store.Store // nil when the database is elsewhere, or cannot be opened
	// nodeAnswered says that some node at the checked URLs is running.
	nodeAnswered bool
}

func (d *doctor) report(mark, subject, format string, args ...any) {
	shown, _ := redact.Visible(d.Spell(fmt.Sprintf(format, args...)))
	fmt.Printf("%-4s  %-12s %s\n", mark, subject, strings.ReplaceAll(shown, "\n", "\n"+strings.Repeat(" ", 19)))
}

func (d *doctor) ok(subject, format string, args ...any) { d.report("ok", subject, format, args...) }
func (d *doctor) note(subject, format string, args ...any) {
	d.report("note", subject, format, args...)
}

func (d *doctor) fail(subject, format string, args ...any) {
	d.failures++
	d.report("FAIL", subject, format, args...)
}

func (d *doctor) examine(ctx context.Context, namedURL string) {
	var err error
	d.config, err = d.Config()
	if err != nil {
		d.fail("config", "%v", err)
		return
	}
	d.ok("config", "the home is %s", d.config.Home)
	url, err := d.GateURL(namedURL)
	if err != nil {
		d.fail("gate", "%v", err)
		return
	}
	d.checkDatabase(ctx, url)
	if d.store != nil {
		defer func() { _ = d.store.Close() }() // nothing that was written need last
	}
	d.checkRules()
	d.checkRunningRules(ctx)
	d.checkTLS()
	d.checkActions()
	d.checkCallbacks(ctx)
	d.checkGate(ctx, url)
	if d.store != nil {
		d.checkPeople(d.checkServices(ctx))
		d.checkChats()
	}
	d.checkModes()
	d.checkHooks()
	d.checkService()
}

func (d *doctor) checkPeople(setUp []chat.Kind) {
	dir := d.store.LastDirectory()
	failures := d.failures
	if len(dir.People) == 0 {
		d.fail("people", "nobody is enrolled, so nothing can be approved. Run `assent pair NAME` for a chat, or `assent people add NAME`")
	}
	for _, kind := range setUp {
		paired := slices.ContainsFunc(dir.People, func(p approval.Person) bool { return !p.AccountOn(kind.Service).IsZero() })
		if len(dir.People) > 0 && !paired {
			d.fail("people", "nobody has a %s account enrolled, so no tap counts. Run `assent pair %s`", kind.Title, dir.People[0].Name)
		}
	}
	if d.failures == failures {
		d.ok("people", "%d enrolled", len(dir.People))
	}
	if dir.Pause.On() {
		d.note("pause", "%s paused the gate, so every request is denied. Run `assent resume --as NAME`", dir.Pause.By)
	}
	for _, pause := range dir.ProjectPauses {
		d.note("pause", "%s paused the project %q, so its requests are denied. Run `assent resume --project PROJECT --as NAME`", pause.By, pause.Project)
	}
}

func (d *doctor) checkChats() {
	working := 0
	for _, bound := range d.store.LastDirectory().Chats {
		switch {
		case !bound.Bound:
		case bound.Problem == "":
			working++
		default:
			d.fail("chats", "the bot cannot write in %s: %s\nIf it is no longer needed, run `assent chats remove --id=%s`",
				bound.Place, bound.Problem, bound.Whole())
		}
	}
	if working > 0 {
		d.ok("chats", "%d bound and working", working)
	}
}
