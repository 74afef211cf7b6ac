package look

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// journalLife is how long a session's journal is kept after its last entry.
const journalLife = 7 * 24 * time.Hour

// journal lists the files that a session's commands have created by a redirection, such as logs and
// one-off scripts, so that it can clear them up without asking. What it writes with its editing
// tools is work, and is not listed. Each line is a quoted path after "+", or after "-" once the file
// has been edited or replaced. A journal that cannot be kept only costs cards.
type journal struct {
	file    string   // empty if there is none
	pending []string // the lines that the call adds, if it runs
}

func (m Machine) journalOf(program, session string) *journal {
	if m.CacheDir == "" || session == "" {
		return &journal{}
	}
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(program+" "+session)))
	return &journal{file: filepath.Join(m.CacheDir, "created", name)}
}

// note records that the call creates, edits or replaces a file, which is given by its real path.
func (j *journal) note(file shell.File, target string, exists bool) {
	switch {
	case file.Access != toolcall.AccessWrite:
	case file.Redirected && !exists:
		j.pending = append(j.pending, "+"+strconv.Quote(target))
	case !file.Redirected && j.created(target): // edited as work, or replaced by another file
		j.pending = append(j.pending, "-"+strconv.Quote(target))
	}
}

func (j *journal) created(target string) bool {
	text := "\n" + string(readRegular(j.file))
	entry := strconv.Quote(target) + "\n"
	return strings.LastIndex(text, "\n+"+entry) > strings.LastIndex(text, "\n-"+entry)
}

func (j *journal) save() {
	if j.file == "" || len(j.pending) == 0 {
		return
	}
	if !disk.Exists(j.file) {
		_ = os.MkdirAll(filepath.Dir(j.file), 0o700)
		disk.RemoveOlder(filepath.Dir(j.file), journalLife)
	}
	file, err := os.OpenFile(j.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	_, _ = file.WriteString(strings.Join(j.pending, "\n") + "\n")
	_ = file.Close()
}

// isOwnScratch reports whether the session created a file, and it has not been added to Git since.
func (l *looker) isOwnScratch(target string) bool {
	if disk.IsFolder(target) || !l.journal.created(target) {
		return false
	}
	return !l.gitAround(filepath.Dir(target)).mayTrack(target)
}
