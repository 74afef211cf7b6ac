package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const unitName = "assent.service"

// The gate is restarted without limit, because its port may be busy for a while, and no agent can
// work until it is up.
const unit = `# %s
[Unit]
Description=Assent approval gate
StartLimitIntervalSec=0

[Service]
ExecStart=%s serve --home %s
ExecReload=kill -HUP $MAINPID
Restart=on-failure
RestartSec=3
UMask=0077

[Install]
WantedBy=default.target
`

type systemd struct{}

func newSystemd() (Service, error) {
	dir, err := os.UserConfigDir()
	return Service{filepath.Join(dir, "systemd", "user", unitName), systemd{}}, err
}

func (systemd) tool() string { return "systemctl" }

func (systemd) describe(program, home string) (string, error) {
	if strings.ContainsAny(program, `"'\`) {
		return "", fmt.Errorf("systemd cannot run %s, whose path has a quote or a backslash; move the program, and try again", program)
	}
	// Specifiers (%) are expanded in every word, and variables ($) only in arguments.
	program = strings.ReplaceAll(program, "%", "%%")
	home = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$").Replace(home)
	return fmt.Sprintf(unit, marker, `"`+program+`"`, `"`+home+`"`), nil
}

func (s systemd) start(ctx context.Context, _ string) error {
	for _, args := range [][]string{{"daemon-reload"}, {"enable", unitName}, {"restart", unitName}} {
		if err := s.control(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (s systemd) stop(ctx context.Context) error { return s.control(ctx, "disable", "--now", unitName) }

func (s systemd) forget(ctx context.Context) error { return s.control(ctx, "daemon-reload") }

func (systemd) logs(string) string { return "`journalctl --user -u " + unitName + "`" }

func (s systemd) control(ctx context.Context, args ...string) error {
	return run(ctx, s.tool(), append([]string{"--user"}, args...)...)
}
