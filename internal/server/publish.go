package server

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// namer gives a finished file a name, and fails with fs.ErrExist if that is taken.
type namer func(finished, name string) error

// publish gives a finished file its name, and never replaces a file. No one call does that on every
// disk: FAT has no hard links, NFS no exclusive rename, and some FUSE file systems have neither.
func publish(finished, name string) error {
	return publishBy(finished, name, os.Link, renameExclusive, reserveAndRename)
}

// publishBy tries each way in turn, and returns the error of the last that it tried.
func publishBy(finished, name string, ways ...namer) error {
	var err error
	for _, way := range ways {
		err = way(finished, name)
		if err == nil {
			syncDirectory(filepath.Dir(name))
			return nil
		}
		if errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

// reserveAndRename takes the name with an empty file, which the finished one then replaces. A crash
// between the two leaves that empty file, and never part of the contents.
func reserveAndRename(finished, name string) error {
	reserved, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = reserved.Close()
	if err == nil {
		err = os.Rename(finished, name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

// syncDirectory reports nothing, since not every system can sync a directory.
func syncDirectory(path string) {
	dir, err := os.Open(path)
	if err != nil {
		return
	}
	_ = dir.Sync()
	_ = dir.Close()
}
