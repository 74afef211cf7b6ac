package main

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

// sh runs a script in a directory, with the rest as $1 and so on.
func sh(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func needs(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		testenv.Missing(t, program)
	}
}

func TestInstallingARelease(t *testing.T) {
	t.Setenv("SOURCE_DATE_EPOCH", "1900000000")
	const version, name = "v1.2.3-rc.1", "assent_1.2.3-rc.1_"
	dist := t.TempDir()
	check.NoError(t, run(checkout, version, "linux/"+runtime.GOARCH, dist))
	archive, deb := name+"linux_"+runtime.GOARCH, filepath.Join(dist, name+runtime.GOARCH+".deb")
	check.Contains(t, sh(t, dist, "sha256sum -c SHA256SUMS"), ".deb: OK", ".tar.gz: OK")

	t.Run("a second build is the same", func(t *testing.T) {
		again := t.TempDir()
		check.NoError(t, run(checkout, version, "linux/"+runtime.GOARCH, again))
		sh(t, dist, `cmp SHA256SUMS "$1/SHA256SUMS"`, again)
	})
	t.Run("archive", func(t *testing.T) {
		dir := t.TempDir()
		sh(t, dir, `tar -xzf "$1"`, filepath.Join(dist, archive+".tar.gz"))
		dir = filepath.Join(dir, archive)
		check.Contains(t, sh(t, dir, "./assent version; grep ==== THIRD_PARTY_LICENSES.txt"), "assent "+version+" ", "modernc.org/sqlite")
		built, err := buildinfo.ReadFile(filepath.Join(dir, "assent"))
		check.NoError(t, err)
		check.Contains(t, built.String(), "CGO_ENABLED=0", "-trimpath=true")
		mainJob(t, filepath.Join(dir, "assent"))
	})
	t.Run("Debian package", func(t *testing.T) {
		needs(t, "dpkg-deb")
		root := t.TempDir()
		check.Contains(t, sh(t, root, `dpkg-deb -x "$1" .; dpkg-deb -e "$1"; dpkg-deb -f "$1"; usr/bin/assent version`, deb),
			"Version: 1.2.3~rc.1\n", "Architecture: "+runtime.GOARCH, "assent "+version+" ")
		sh(t, root, `for script in DEBIAN/postinst DEBIAN/prerm; do test -x $script; sh -n $script; done`)
		mainJob(t, filepath.Join(root, "usr/bin/assent"))

		// The unit is checked with the unpacked program in place of an installed one.
		needs(t, "systemd-analyze")
		if said := sh(t, root, `sed "s|=/usr/bin/assent|=\"$PWD/usr/bin/assent\"|" usr/lib/systemd/system/assent.service >assent.service
			systemd-analyze verify --man=no --recursive-errors=no ./assent.service`); strings.Contains(said, "assent.service") {
			t.Error(said)
		}
	})
}

// This tests the last commit, and not the working tree.
func TestInstallingFromAClone(t *testing.T) {
	needs(t, "git")
	top, err := filepath.Abs(checkout)
	check.NoError(t, err)
	if _, err := os.Stat(filepath.Join(top, ".git")); err != nil {
		testenv.Missing(t, "a git checkout")
	}
	dir := t.TempDir()
	// These settings are the release's own, so that the two share compiled packages.
	sh(t, dir, `git clone -q "file://$1" source; cd source
		GOBIN="$2/bin" CGO_ENABLED=0 go install -trimpath ./cmd/assent; cd ..; rm -rf source`, top, dir)
	mainJob(t, filepath.Join(dir, "bin", "assent"))
}

// mainJob has an installed program ask, show a card, take a tap, and run the command once.
func mainJob(t *testing.T, assent string) {
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	defer stop()
	telegram, err := telegramtest.Start(telegramtest.Options{NoRateLimits: true})
	check.NoError(t, err)
	defer telegram.Close()
	address, err := testenv.FreeAddress()
	check.NoError(t, err)
	home, project := t.TempDir(), t.TempDir()
	check.NoError(t, os.WriteFile(filepath.Join(home, "assent.toml"), fmt.Appendf(nil, "listen = %q\ntelegram.api_url = %q\n", address, telegram.URL()), 0o600))
	start := func(args ...string) (wait func()) {
		var output bytes.Buffer
		cmd := exec.CommandContext(ctx, assent, args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = project, &output, &output
		cmd.Env = []string{"PATH=/usr/bin:/bin", "ASSENT_HOME=" + home, "ASSENT_TELEGRAM_TOKEN=" + telegram.Token()}
		check.NoError(t, cmd.Start())
		return func() {
			if args[0] == "serve" {
				_ = cmd.Process.Signal(syscall.SIGTERM) // Wait tells if it had failed
			}
			if err := cmd.Wait(); err != nil {
				t.Errorf("assent %s: %v\n%s", args[0], err, &output)
			}
		}
	}
	ana := telegram.NewUser(111, "Ana", "ana")
	chat := telegram.Private(ana)
	start("people", "add", "ana", "--telegram", "111")()
	defer start("serve")()
	check.NoError(t, telegram.WaitPoll(ctx))

	runs := filepath.Join(project, "runs")
	finish := start("run", "--", "sh", "-c", "echo ran >>"+runs)
	card, err := chat.WaitMessage(ctx, func(m telegramtest.Message) bool { return len(m.Buttons) > 0 })
	check.NoError(t, err)
	if _, err := os.Stat(runs); err == nil {
		t.Error("it ran before the tap")
	}
	for _, want := range []string{"Decision recorded", "Already decided"} {
		tap, err := telegram.Tap(ana, card, "Approve")
		check.NoError(t, err)
		toast, err := tap.Wait(ctx)
		check.NoError(t, err)
		check.Contains(t, toast.Text, want)
	}
	finish()
	if ran, err := os.ReadFile(runs); string(ran) != "ran\n" {
		t.Errorf("its runs: %q, %v", ran, err)
	}
}
