package turn

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/store"
)

// tokenFilePattern is the name by which a built-in rule knows a turn's token file.
const tokenFilePattern = ".assent-turn-*.token"

// CheckSandbox says why turns are refused, if they are, and what to do about it.
func (c Config) CheckSandbox() error {
	if c.Unconfined {
		return nil
	}
	const wayOut = "Or set `chat.sandbox = false` to run turns unconfined, within reach of the gate's files and each other's"
	if c.Dir != "" && c.Sandbox.GateHome != "" && disk.RealPath(c.Dir) == disk.RealPath(c.Sandbox.GateHome) {
		return fmt.Errorf("chat.dir is the gate's home, which a turn may not see; name another folder. %s", wayOut)
	}
	err := sandbox.Check(c.Sandbox.GateHome)
	if err != nil {
		return fmt.Errorf("chat turns run in a sandbox, but %w. %s", err, wayOut)
	}
	return nil
}

// prepare gives a command its environment and its token's file, and confines it. scratch is a file
// that must not outlast the turn, and done removes it.
func (c Config) prepare(cmd *exec.Cmd, run started) (scratch string, done func(), err error) {
	if c.Unconfined {
		scratch, err = writeTokenFile(run.credential)
		cmd.Env = c.environment(run, scratch)
		return scratch, func() { _ = os.Remove(scratch) }, err
	}
	// The file exists only inside, where no other turn can look.
	tokenFile := filepath.Join(sandbox.TurnFolder, ".assent-turn-own.token")
	turn := c.Sandbox
	turn.Session, turn.Resumed = run.session.Name, run.session.State == store.SessionEstablished
	turn.Files = map[string]string{tokenFile: run.credential + "\n"}
	if c.HomeFiles != nil {
		maps.Copy(turn.Files, c.HomeFiles())
	}
	cmd.Env = c.environment(run, tokenFile)
	done, err = turn.Confine(cmd)
	return "", done, err
}

func writeTokenFile(credential string) (string, error) {
	file, err := os.CreateTemp("", tokenFilePattern)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(credential + "\n")
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return file.Name(), err
}
