package autostart

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/assent/assent/internal/config"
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
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>ExitTimeOut</key><integer>%d</integer>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><true/>
	<key>Umask</key><integer>63</integer>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>`

type launchd struct{ domain string }

func newLaunchd() (Service, error) {
	dir, err := os.UserHomeDir()
	return Service{filepath.Join(dir, "Library", "LaunchAgents", label+".plist"), launchd{fmt.Sprintf("gui/%d", os.Getuid())}}, err
}

func (launchd) tool() string { return "launchctl" }

func (l launchd) describe(program, home string, env []Variable) (string, error) {
	var variables strings.Builder
	for _, variable := range env {
		fmt.Fprintf(&variables, "\t\t<key>%s</key><string>%s</string>\n", variable.Name, html.EscapeString(variable.Value))
	}
	return fmt.Sprintf(plist, marker, label, html.EscapeString(program), html.EscapeString(home),
		variables.String(), stopSeconds, html.EscapeString(l.logs(home))), nil
}

// write makes the property list itself private, since launchd reads variables from no other file.
func (launchd) write(path, description, _ string, _ []Variable) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return config.WritePrivate(path, description)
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
	for range (stopSeconds + 5) * 10 {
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
