package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cleanup is what is left to do when a sandbox's last process has ended.
type cleanup struct {
	Placeholders []placeholder
	Absent       []string // read-only paths with nothing there to mount
	NoRepository []string // where a .git would be new
	State        string
}

func (p *Plan) cleanup() cleanup {
	c := cleanup{Placeholders: p.placeholders, State: p.state}
	var held []string
	for _, placeholder := range p.placeholders {
		held = append(held, placeholder.Path)
	}
	for _, path := range p.ReadOnly {
		isHeld := len(nearest(held, path)) > len(nearest(p.Writable, path))
		if !isHeld && !exists(path) {
			c.Absent = append(c.Absent, path)
		}
	}
	for _, top := range p.tops {
		if gitDir := filepath.Join(top, ".git"); !exists(gitDir) {
			c.NoRepository = append(c.NoRepository, gitDir)
		}
	}
	return c
}

// setAside takes out of use what has appeared where nothing may be created, and says what it did.
func (c cleanup) setAside() (notes []string) {
	paths := slices.Clone(c.Absent)
	for _, gitDir := range c.NoRepository {
		if exists(gitDir) && !isPlainRepository(gitDir) {
			paths = append(paths, gitDir)
		}
	}
	for _, path := range paths {
		_, err := os.Lstat(path)
		if errors.Is(err, os.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
			continue
		}
		if _, links := follow(filepath.Dir(path)); len(links) > 0 {
			path = links[0] // what lies beyond a link is not the command's to have moved
		}
		moved, err := c.moveAway(path)
		if err != nil {
			notes = append(notes, fmt.Sprintf("%s would run later, outside the sandbox, and could not be moved away (%v); look at it before you go on", path, err))
			continue
		}
		notes = append(notes, fmt.Sprintf("%s would run later, so a confined command may not create it; it was moved to %s", path, moved))
	}
	return notes
}

func (c cleanup) notesDir() string { return filepath.Join(c.State, "notes") }

// leaveNotes keeps for the project's next command what there is nobody to tell now.
func (c cleanup) leaveNotes(notes []string) {
	for _, note := range notes {
		_ = os.Mkdir(c.notesDir(), 0o700)
		_ = os.WriteFile(filepath.Join(c.notesDir(), rand.Text()), []byte(note), 0o600)
	}
}

func (c cleanup) takeNotes() (notes []string) {
	for _, entry := range entriesOf(c.notesDir()) {
		file := filepath.Join(c.notesDir(), entry.Name())
		note := readSmall(file)
		if note != "" && os.Remove(file) == nil {
			notes = append(notes, "after an earlier command: "+note)
		}
	}
	return notes
}

// moveAway moves a file into the gate's home, or else, on another file system, renames it in place.
func (c cleanup) moveAway(path string) (string, error) {
	// The command may have closed the folders, to keep the file from being moved.
	for _, folder := range []string{filepath.Dir(filepath.Dir(path)), filepath.Dir(path), path} {
		info, err := os.Lstat(folder)
		if err == nil && info.IsDir() && info.Mode().Perm()&0o700 != 0o700 {
			_ = os.Chmod(folder, info.Mode()|0o700)
		}
	}
	suffix := ".set-aside-" + time.Now().UTC().Format("20060102-150405.000000")
	moved := filepath.Join(c.State, strings.TrimPrefix(filepath.Base(path), ".")+suffix)
	err := os.Rename(path, moved)
	if err != nil {
		moved = path + suffix
		err = os.Rename(path, moved)
	}
	return moved, err
}

// isPlainRepository reports whether a new repository runs nothing, as `git init` leaves it.
func isPlainRepository(gitDir string) bool {
	hooks, err := os.ReadDir(filepath.Join(gitDir, "hooks"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return false
	}
	for _, hook := range hooks {
		if !strings.HasSuffix(hook.Name(), ".sample") {
			return false
		}
	}
	commonDir := filepath.Join(gitDir, "commondir")
	if !isFolder(gitDir) || len(linksIn(gitDir, 0)) > 0 || (exists(commonDir) && readSmall(commonDir) != ".\n") {
		return false
	}
	config := readSmall(filepath.Join(gitDir, "config"))
	harmless := strings.Fields(`core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
		core.symlinks core.autocrlf extensions.objectformat extensions.refstorage user.name user.email commit.gpgsign
		remote.url remote.fetch branch.remote branch.merge`)
	return config != "" && !strings.ContainsAny(config, "\\\r") && !slices.ContainsFunc(gitSettings(config), func(s gitSetting) bool {
		return !slices.Contains(harmless, s.section+"."+s.key)
	})
}
