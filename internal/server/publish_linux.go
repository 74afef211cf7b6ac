package server

import "golang.org/x/sys/unix"

func renameExclusive(finished, name string) error {
	return unix.Renameat2(unix.AT_FDCWD, finished, unix.AT_FDCWD, name, unix.RENAME_NOREPLACE)
}
