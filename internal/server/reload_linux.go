package server

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openForWriting reports whether some program is known to have the file open for writing. Linux
// tells by refusing a read lease, but only to the file's owner and on a local disk.
func openForWriting(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // which also gives the lease back
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
