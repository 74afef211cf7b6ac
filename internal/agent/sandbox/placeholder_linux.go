package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/assent/assent/internal/agent/disk"
	"golang.org/x/sys/unix"
)

// Removing a placeholder would undo its mount in every sandbox. So each sandbox holds a shared lock
// on it, and the last to end removes it.

// lockPlaceholders creates those that are missing. It returns the locks, also when it fails.
func lockPlaceholders(placeholders []placeholder) ([]*os.File, error) {
	var locks []*os.File
	for _, held := range placeholders {
		lock, err := held.lock()
		if err != nil {
			return locks, fmt.Errorf("cannot keep %s from being written: %w", held.Path, err)
		}
		if lock != nil {
			locks = append(locks, lock)
		}
	}
	return locks, nil
}

func (held placeholder) lock() (*os.File, error) {
	const attempts = 100
	for range attempts {
		lock, err := openWithoutLinks(held.Path, unix.O_RDONLY|unix.O_NONBLOCK)
		if errors.Is(err, fs.ErrNotExist) {
			err = inRealFolder(held.Path, held.create)
			if err == nil || errors.Is(err, fs.ErrExist) {
				continue
			}
		}
		if errors.Is(err, unix.EROFS) { // then the command cannot create it either
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		// A confined command can hold an exclusive lock for ever, so this does not wait on one.
		err = unix.Flock(int(lock.Fd()), unix.LOCK_SH|unix.LOCK_NB)
		if err == nil && isStillAt(lock, held.Path) {
			return lock, nil
		}
		_ = lock.Close()
		time.Sleep(5 * time.Millisecond)
	}
	return nil, errors.New("another program keeps it locked")
}

// create makes the placeholder at path. It has another name until it is marked, so nobody sees it unmarked.
func (held placeholder) create(path string) error {
	if held.IsFile {
		return createWhole(path, held.Content, 0o644)
	}
	draft := path + ".assent-" + rand.Text()
	err := os.Mkdir(draft, 0o777)
	if err != nil {
		return err
	}
	return renameAsPlaceholder(draft, path)
}

// createWhole makes a file that is never seen half written, and fails if there is one.
func createWhole(path, content string, mode os.FileMode) error {
	draft := path + ".assent-" + rand.Text()
	err := os.WriteFile(draft, []byte(content), mode)
	if err != nil {
		_ = os.Remove(draft)
		return err
	}
	return renameAsPlaceholder(draft, path)
}

func renameAsPlaceholder(draft, path string) error {
	marked := unix.Timespec{Sec: placeholderTime}
	err := unix.UtimesNanoAt(unix.AT_FDCWD, draft, []unix.Timespec{marked, marked}, unix.AT_SYMLINK_NOFOLLOW)
	if err == nil {
		err = unix.Renameat2(unix.AT_FDCWD, draft, unix.AT_FDCWD, path, unix.RENAME_NOREPLACE)
	}
	if errors.Is(err, unix.EINVAL) && !disk.Exists(path) { // a file system without that flag
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

func isStillAt(file *os.File, path string) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	current, err := os.Lstat(path)
	return err == nil && os.SameFile(opened, current)
}

// removePlaceholders removes those that no other sandbox holds, and that nobody has put to use.
func removePlaceholders(placeholders []placeholder) {
	for _, held := range placeholders {
		if !isPlaceholder(held.Path) {
			continue
		}
		lock, err := openWithoutLinks(held.Path, unix.O_RDONLY|unix.O_NONBLOCK)
		if err != nil {
			continue
		}
		err = unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil && isStillAt(lock, held.Path) && readSmall(held.Path) == held.Content {
			_ = inRealFolder(held.Path, os.Remove) // the next command tries again
		}
		_ = lock.Close()
	}
}
