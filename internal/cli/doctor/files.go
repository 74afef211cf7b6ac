package doctor

import (
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/assent/assent/internal/action"
	"github.com/assent/assent/internal/cli/autostart"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/console"
)

// renewalNotice is how long before a certificate's end doctor mentions it.
const renewalNotice = 14 * 24 * time.Hour

func (d *doctor) checkTLS() {
	files := d.config.TLS
	if !files.On() {
		return
	}
	pair, err := files.Certificate()
	if err != nil {
		d.fail("tls", "%v", err)
		return
	}
	switch leaf, now := pair.Leaf, time.Now(); {
	case now.After(leaf.NotAfter) || now.Before(leaf.NotBefore):
		d.fail("tls", "%s is valid only from %s to %s, so other machines refuse it. Renew it; the gate needs no restart",
			files.CertFile, leaf.NotBefore.Format(time.DateOnly), leaf.NotAfter.Format(time.DateOnly))
	case leaf.NotAfter.Sub(now) < renewalNotice:
		d.note("tls", "%s ends on %s. Renew it; the gate needs no restart", files.CertFile, leaf.NotAfter.Format(time.DateOnly))
	default:
		d.ok("tls", "the certificate matches its key, and lasts until %s", leaf.NotAfter.Format(time.DateOnly))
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
			d.fail("file modes", "%s is open to other users (%04o). Run: chmod %s %s", path, info.Mode().Perm(), fix, console.QuotePath(path))
		}
	}
	check(string(c.Home), othersWrite, "700")
	if store.IsPostgres(c.Database) { // its URL may hold a password
		check(c.Home.ConfigFile(), othersAny, "600")
	} else {
		check(c.Home.ConfigFile(), othersWrite, "go-w")
	}
	for _, path := range slices.Concat([]string{c.Home.AgentTokenFile(), c.Home.Resolve("service.env")}, c.ChatSecretFiles(), []string{c.Database}) {
		check(path, othersAny, "600")
	}
	for _, path := range c.SigningSecretFiles() {
		check(path, othersAny, "600")
	}
	check(c.TLS.KeyFile, 0o007, "o-rwx") // a group often shares a key between services
	if d.failures == before {
		d.ok("file modes", "no other user can read a secret or change the home")
	}
}

func (d *doctor) checkActions() {
	if actions, err := action.Load(d.config.Actions, clock.System()); err != nil {
		d.fail("actions", "%v", err)
	} else if len(actions) > 0 {
		d.ok("actions", "%d configured, with all that they need", len(actions))
	}
}

func (d *doctor) checkService() {
	s, err := autostart.For(runtime.GOOS)
	if err != nil {
		return
	}
	if installed, err := s.Installed(); installed {
		d.ok("service", "installed as %s", s.Path)
	} else if err == nil && d.store != nil {
		d.note("service", "the gate does not start at login. To have it do so, run `assent service install`")
	}
}
