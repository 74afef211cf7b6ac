package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/secret"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/store"
)

func (a *app) doctorCommand() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the set-up, and say how to fix what is wrong", Example: "  assent doctor", Args: takes(),
		Long: "Check the configuration, the database, the gate, the agent's token, the Telegram bot,\n" +
			"enrolment, chats, file modes, hooks and the service. The exit status is 1 if any check fails.",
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
	if d.store, err = server.OpenStore(ctx, d.config); err == nil {
		defer func() { _ = d.store.Close() }() // it was only read
		d.ok("database", "%s", store.Describe(d.config.Database))
	} else if errors.Is(err, store.ErrMissing) && url != d.config.URL() {
		d.note("database", "none here; to check the bot and the people, run doctor on the gate's machine")
	} else {
		d.fail("database", "%v", err)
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

func (d *doctor) checkGate(ctx context.Context, url string) {
	url, valid := config.BaseURL(url)
	if !valid {
		d.fail("gate", "the gate's URL is not valid; write --url or %s as http://HOST:PORT or https://HOST", config.EnvURL)
		return
	}
	token, tokenErr := d.agentToken("")
	probe := token
	if tokenErr != nil {
		probe = "none" // a gate shows itself by how it refuses
	}
	var agent string
	gate, err := d.newClient(url, probe, client.WithPatience(0))
	if err == nil {
		agent, err = agentName(ctx, gate)
	}
	down := errors.Is(err, client.ErrUnreachable)
	if down {
		d.fail("gate", "%v", err)
	} else {
		d.ok("gate", "answers at %s", url)
	}

	fix := "Make another on the gate's machine, and save it with `assent connect URL`"
	local := d.store != nil && url == d.config.URL()
	if local {
		fix = "Replace it:\n" + d.newAgentToken(url)
	}
	_, refused := errors.AsType[*api.Problem](err)
	switch {
	case tokenErr != nil && local:
		d.fail("agent token", "there is no usable token in %s or %s. %s", config.EnvToken, d.config.Home.AgentTokenFile(), fix)
	case tokenErr != nil:
		d.fail("agent token", "%v", tokenErr)
	case down && local && d.knowsAgent(token):
		d.ok("agent token", "valid in the database")
	case down && !local:
		d.note("agent token", "cannot be checked until the gate answers")
	case down || refused:
		d.fail("agent token", "the gate does not know it, or it was revoked. %s", fix)
	case err != nil:
		d.fail("agent token", "%v", err)
	default:
		d.ok("agent token", "valid, for the agent %s", agent)
	}
}

func (d *doctor) knowsAgent(credential string) bool {
	token, _ := d.store.LastDirectory().TokenByHash(secret.Hash(credential))
	return token.Agent != ""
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
		d.note("pause", "%s paused the gate, so every request is denied. Run `assent resume --as %[1]s`", dir.Pause.By)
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
	for _, path := range []string{c.Home.AgentTokenFile(), c.TelegramTokenFile, c.TelegramSecretFile, c.Database} {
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
