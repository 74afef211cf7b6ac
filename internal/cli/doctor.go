package cli

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/store"
)

func (a *app) doctorCommand() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the set-up, and say how to fix what is wrong", Example: "  assent doctor", Args: takes(),
		Long: "Check the configuration, the database, each node of the gate, the agent's token,\n" +
			"the Telegram bot, enrolment, chats, file modes, hooks and the service.\n" +
			"The exit status is 1 if any check fails.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			d := doctor{app: a}
			if d.examine(cmd.Context(), url); d.failures > 0 {
				return fmt.Errorf("checks that failed: %d", d.failures)
			}
			return nil
		},
	}
	addURLFlag(cmd, &url)
	return cmd
}

// doctor prints a line for each finding.
type doctor struct {
	*app
	failures int

	config *config.Config
	store  *store.Store // nil when the database is elsewhere, or cannot be opened
	// nodeAnswered says that some node at the checked URLs is running.
	nodeAnswered bool
}

func (d *doctor) report(mark, subject, format string, args ...any) {
	shown, _ := redact.Visible(d.spell(fmt.Sprintf(format, args...)))
	say("%-4s  %-12s %s", mark, subject, strings.ReplaceAll(shown, "\n", "\n"+strings.Repeat(" ", 19)))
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
	if d.config, err = d.app.config(); err != nil {
		d.fail("config", "%v", err)
		return
	}
	d.ok("config", "the home is %s", d.config.Home)
	url, err := d.gateURL(namedURL)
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

// checkModes skips Windows, where access lists take the place of modes.
func (d *doctor) checkModes() {
	if runtime.GOOS == "windows" {
		return
	}
	const othersWrite, othersAny = 0o022, 0o077
	c, before := d.config, d.failures
	check := func(path string, forbidden os.FileMode, fix string) {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&forbidden != 0 {
			d.fail("file modes", "%s is open to other users (%04o). Run: chmod %s %s", path, info.Mode().Perm(), fix, quotePath(path))
		}
	}
	check(string(c.Home), othersWrite, "700")
	if store.IsPostgres(c.Database) { // its URL may hold a password
		check(c.Home.ConfigFile(), othersAny, "600")
	} else {
		check(c.Home.ConfigFile(), othersWrite, "go-w")
	}
	for _, path := range []string{c.Home.AgentTokenFile(), c.Home.Resolve("service.env"), c.TelegramTokenFile, c.TelegramSecretFile, c.Database} {
		check(path, othersAny, "600")
	}
	for _, action := range c.Actions {
		check(action.SecretFile, othersAny, "600")
	}
	check(c.TLS.KeyFile, 0o007, "o-rwx") // a group often shares a key between services
	if d.failures == before {
		d.ok("file modes", "no other user can read a secret or change the home")
	}
}
