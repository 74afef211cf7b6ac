package service

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"time"
)

const label = "assent.gate"

const plist = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- %s -->
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
		<string>%s</string>
		<string>serve</string>
		<string>--home</string>
		<string>%s</string>
	</array>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><true/>
	<key>Umask</key><integer>63</integer>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`

type launchd struct{ domain string }

func newLaunchd() (Service, error) {
	dir, err := os.UserHomeDir()
	return Service{filepath.Join(dir, "Library", "LaunchAgents", label+".plist"), launchd{fmt.Sprintf("gui/%d", os.Getuid())}}, err
}

func (launchd) tool() string { return "launchctl" }

func (l launchd) describe(program, home string) (string, error) {
	return fmt.Sprintf(plist, marker, label, html.EscapeString(program), html.EscapeString(home), html.EscapeString(l.logs(home))), nil
}

func (l launchd) start(ctx context.Context, path string) error {
	if err := l.stop(ctx); err != nil {
		return err
	}
	if err := run(ctx, l.tool(), "enable", l.target()); err != nil {
		return err
	}
	return run(ctx, l.tool(), "bootstrap", l.domain, path)
}

// stop waits for the service to go, since launchd refuses to load one that is still shutting down.
func (l launchd) stop(ctx context.Context) error {
	if !l.loaded(ctx) {
		return nil
	}
	err := run(ctx, l.tool(), "bootout", l.target())
	for range 300 {
		if !l.loaded(ctx) {
			return ctx.Err()
		} else if err != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
	return fmt.Errorf("%s is still running after `launchctl bootout`", l.target())
}

func (l launchd) loaded(ctx context.Context) bool {
	return run(ctx, l.tool(), "print", l.target()) == nil
}

func (l launchd) target() string { return l.domain + "/" + label }

func (launchd) forget(context.Context) error { return nil }

func (launchd) logs(home string) string { return filepath.Join(home, "assent.log") }
