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

	"github.com/assent/assent/internal/agent/disk"
	"golang.org/x/sys/unix"
)

// cleanup is what is left to do when a sandbox's last process has ended.
type cleanup struct {
	Placeholders []placeholder
	Absent       []string // read-only paths with nothing there to mount
	Repositories repositories
	State        string
}

func (p *Plan) cleanup() cleanup {
	c := cleanup{Placeholders: p.placeholders, Repositories: p.repositories(), State: p.state}
	var held []string
	for _, placeholder := range p.placeholders {
		held = append(held, placeholder.Path)
	}
	for _, path := range p.ReadOnly {
		isHeld := len(nearest(held, path)) > len(nearest(p.Writable, path))
		if !isHeld && isMissing(path) {
			c.Absent = append(c.Absent, path)
		}
	}
	return c
}

// setAside takes out of use what has appeared where nothing may be created, and says what it did.
func (c cleanup) setAside() (notes []string) {
	for _, path := range slices.Concat(c.Absent, c.Repositories.newSettings()) {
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
	for _, entry := range disk.Entries(c.notesDir()) {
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
		restoreOwnerAccess(folder)
	}
	suffix := ".set-aside-" + time.Now().UTC().Format("20060102-150405.000000")
	moved := filepath.Join(c.State, strings.TrimPrefix(filepath.Base(path), ".")+suffix)
	err := inRealFolder(path, func(name string) error {
		err := os.Rename(name, moved)
		if err != nil {
			moved = path + suffix
			err = os.Rename(name, name+suffix)
		}
		return err
	})
	return moved, err
}

// restoreOwnerAccess gives a folder's owner all rights to it.
func restoreOwnerAccess(path string) {
	folder, err := openWithoutLinks(path, unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return
	}
	defer func() { _ = folder.Close() }()
	info, err := folder.Stat()
	if err == nil && info.Mode().Perm()&0o700 != 0o700 {
		_ = os.Chmod(descriptorPath(folder), info.Mode()|0o700)
	}
}
