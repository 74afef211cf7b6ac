package action

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/util/procgroup"
)

// pipeGrace is how long a program's children may keep its output open once it has ended.
const pipeGrace = 2 * time.Second

type command config.Action

func newCommand(c config.Action) (runner, error) {
	if _, err := exec.LookPath(c.Command[0]); err != nil {
		return nil, fmt.Errorf("command cannot be run: %w; install it, make it executable, or correct its path", err)
	}
	info, err := os.Stat(c.Dir)
	isDir := err == nil && info.IsDir()
	if !isDir {
		return nil, fmt.Errorf("dir %s is not a directory; create it, or correct the path", c.Dir)
	}
	return command(c).run, nil
}

func (c command) run(ctx context.Context, r *approval.Request, args []byte) api.Report {
	var stdout, stderr head
	cmd := exec.CommandContext(ctx, c.Command[0], c.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Dir, c.environment(r), pipeGrace
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(bytes.Clone(args), '\n')), &stdout, &stderr
	killed, err := procgroup.Run(cmd, procgroup.Options{KeepChildren: true})
	if cmd.Process == nil {
		return failed(fmt.Sprintf("It could not be started: %v.", err))
	}
	// ProcessState says how it ended, whatever became of its pipes.
	output := cmp.Or(stderr.String(), stdout.String())
	switch state := cmd.ProcessState; {
	case state != nil && state.Success():
		return succeeded(stdout.String())
	case killed:
		return unknown(fmt.Sprintf("It was ended because %v, and may have done some or all of its work.", cmp.Or(context.Cause(ctx), err)), output)
	case state == nil || !state.Exited():
		return unknown(fmt.Sprintf("It was cut off (%v), and may have done some or all of its work.", state), output)
	default:
		return failed(fmt.Sprintf("It exited with status %d.", state.ExitCode()), output)
	}
}

// environment holds what programs need in order to work, what the action lists, and who asked.
func (c command) environment(r *approval.Request) []string {
	basic := []string{"PATH", "HOME", "LANG", "TZ", "TMPDIR", "SYSTEMROOT", "PATHEXT", "USERPROFILE", "TEMP", "TMP"}
	env := procgroup.Inherit(append(basic, c.Env...))
	return append(env, "ASSENT_REQUEST_ID="+r.ID, "ASSENT_ACTION="+r.Tool, "ASSENT_AGENT="+r.Agent,
		"ASSENT_PROJECT="+r.Project, "ASSENT_INITIATOR="+r.Initiator, "ASSENT_DECIDED_BY="+r.DecidedBy.Person)
}
