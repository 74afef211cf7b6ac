package turn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/procgroup"
)

const (
	maxOutput = 64 << 10
	// grace is how long a command has to end by itself, and its children to let go of its output.
	grace = 2 * time.Second

	// basics are the variables that say who and where the user is. None holds a secret.
	basics = "PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR " +
		"XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME " +
		"SystemRoot ComSpec PATHEXT USERNAME USERPROFILE APPDATA LOCALAPPDATA ProgramFiles TEMP TMP"
)

// Check says why the command could not be started, if it could not.
func (c Config) Check() error {
	if _, err := exec.LookPath(c.Command[0]); err != nil {
		return fmt.Errorf("cannot run chat.command (%w); install that program, or give its whole path", err)
	}
	if info, err := os.Stat(c.Dir); c.Dir != "" && (err != nil || !info.IsDir()) {
		return fmt.Errorf("chat.dir, %s, is not a directory; create it, or name another", c.Dir)
	}
	return nil
}

// defaultDir is the same at each start, since agents find their sessions by directory, and holds
// none of the gate's files. For a user with no cache it is empty: the gate's own directory.
func defaultDir() string {
	cache, err := os.UserCacheDir()
	dir := filepath.Join(cache, "assent", "chat")
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

// bounded keeps the start of what is written to it.
type bounded struct {
	kept []byte
	cut  bool
}

func (b *bounded) Write(data []byte) (int, error) {
	room := maxOutput - len(b.kept)
	b.kept, b.cut = append(b.kept, data[:min(room, len(data))]...), b.cut || len(data) > room
	return len(data), nil
}

// String leaves out a word that was cut, which could be too little of a secret to be known as one.
func (b *bounded) String() string {
	text := string(b.kept)
	if end := strings.LastIndexAny(text, " \t\n"); b.cut && end >= 0 {
		return text[:end]
	}
	return text
}

type output struct{ reply, errors bounded }

// execute runs the command to its end or that of ctx, and leaves none of its group running.
func (c Config) execute(ctx context.Context, run started) (out output, err error) {
	cmd := exec.CommandContext(ctx, c.Command[0], c.Command[1:]...)
	cmd.Dir, cmd.WaitDelay = c.Dir, grace
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(run.input), &out.reply, &out.errors
	scratch, done, err := c.prepare(cmd, run)
	if err != nil {
		return out, err
	}
	defer done()
	_, err = procgroup.Run(cmd, procgroup.Options{Gentle: true, Scratch: scratch})
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // It ended well, and only left a child behind.
	}
	return out, err
}

// environment ends with the turn's own variables, which thereby replace any of the same name.
func (c Config) environment(run started, tokenFile string) []string {
	env := procgroup.Inherit(slices.Concat(strings.Fields(basics), c.Env))
	if c.Home != "" {
		env = append(env, "ASSENT_HOME="+c.Home)
	}
	isNew := "1"
	if run.session.State == store.SessionEstablished {
		isNew = "0"
	}
	return append(env, "ASSENT_URL="+c.URL, "ASSENT_TOKEN="+run.credential, "ASSENT_TOKEN_FILE="+tokenFile,
		"ASSENT_SESSION="+run.session.Name, "ASSENT_SESSION_NEW="+isNew)
}
