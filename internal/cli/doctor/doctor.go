// Package doctor checks a set-up, and says how to fix what is wrong.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/internal/approval"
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
	d.checkGate(ctx, url)
	if d.store != nil {
		d.checkPeople(d.checkTelegram(ctx))
		d.checkChats()
	}
	d.checkModes()
	d.checkHooks()
	d.checkService()
}

func (d *doctor) checkPeople(hasBot bool) {
	dir := d.store.LastDirectory()
	switch paired := slices.ContainsFunc(dir.People, func(p approval.Person) bool { return p.TelegramID != 0 }); {
	case len(dir.People) == 0:
		d.fail("people", "nobody is enrolled, so nothing can be approved. Run `assent pair NAME` for Telegram, or `assent people add NAME`")
	case hasBot && !paired:
		d.fail("people", "nobody has a Telegram account enrolled, so no tap counts. Run `assent pair %s`", dir.People[0].Name)
	default:
		d.ok("people", "%d enrolled", len(dir.People))
	}
	if dir.Pause.On() {
		d.note("pause", "%s paused the gate, so every request is denied. Run `assent resume --as NAME`", dir.Pause.By)
	}
}

func (d *doctor) checkChats() {
	working := 0
	for _, chat := range d.store.LastDirectory().Chats {
		switch {
		case !chat.Bound:
		case chat.Problem == "":
			working++
		default:
			d.fail("chats", "the bot cannot write in %s: %s\nUnblock it or add it there again, or run `assent chats remove --id=%d`",
				chat.ChatRef, chat.Problem, chat.ID)
		}
	}
	if working > 0 {
		d.ok("chats", "%d bound and working", working)
	}
}
