package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Exists reports whether anything has this path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFolder reports whether a path is a folder, and not a link to one.
func IsFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// IsRegular reports whether a path is an ordinary file, and not a link to one.
func IsRegular(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// Entries lists a folder. It is empty for anything but a folder that can be read.
func Entries(folder string) []fs.DirEntry {
	entries, _ := os.ReadDir(folder)
	return entries
}

// ReadAtMost returns the content of an ordinary file of up to size bytes. It is empty for a file that
// is larger or cannot be read, and for anything else, since a pipe would never answer.
func ReadAtMost(path string, size int64) []byte {
	info, err := os.Stat(path)
	isSmallFile := err == nil && info.Mode().IsRegular() && info.Size() <= size
	if !isSmallFile {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}

// Replace writes a private file, and its folder if that is missing. No reader sees it half written.
// It does not wait for the disk, so it is for files that may be lost in a crash.
func Replace(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "draft-*")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	err = errors.Join(err, draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

// RemoveOlder removes, where it can, the files of a folder that were last changed more than age ago.
func RemoveOlder(folder string, age time.Duration) {
	for _, entry := range Entries(folder) {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > age {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
