package autostart

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/assent/assent/internal/agent/hook/userfile"
	"github.com/assent/assent/internal/config"
)

const (
	unitName        = "assent.service"
	environmentFile = "service.env" // in the home
)

// The gate is restarted without limit, because its port may be busy for a while, and no agent can
// work until it is up. With KillMode=mixed only the gate is told to stop, and not its running actions.
const unit = `# %s
[Unit]
Description=Assent approval gate
StartLimitIntervalSec=0

[Service]
%sExecStart=%s serve --home %s
ExecReload=kill -HUP $MAINPID
Restart=on-failure
RestartSec=3
KillMode=mixed
TimeoutStopSec=%d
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

func (systemd) describe(program, home string, env []Variable) (string, error) {
	if strings.ContainsAny(program, `"'\`) {
		return "", fmt.Errorf("systemd cannot run %s, whose path has a quote or a backslash; move the program, and try again", program)
	}
	environment := ""
	if len(env) > 0 {
		// This path takes no quotes, and is read as a glob.
		escape := strings.NewReplacer("%", "%%", `\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`)
		environment = "EnvironmentFile=" + escape.Replace(filepath.Join(home, environmentFile)) + "\n"
	}
	// Specifiers (%) are expanded in every word, and variables ($) only in arguments.
	program = strings.ReplaceAll(program, "%", "%%")
	home = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$").Replace(home)
	return fmt.Sprintf(unit, marker, environment, `"`+program+`"`, `"`+home+`"`, stopSeconds), nil
}

// write keeps the variables out of the unit, whose settings `systemctl show` prints.
func (systemd) write(path, description, home string, env []Variable) error {
	if len(env) > 0 {
		escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
		lines := []string{"# " + marker}
		for _, variable := range env {
			lines = append(lines, variable.Name+`="`+escape.Replace(variable.Value)+`"`)
		}
		if err := config.WritePrivate(filepath.Join(home, environmentFile), strings.Join(lines, "\n")); err != nil {
			return err
		}
	}
	return userfile.Replace(path, []byte(description))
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
