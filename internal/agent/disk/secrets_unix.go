//go:build unix

package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

func stampOf(path string) stamp { return stampAt(unix.AT_FDCWD, path) }

func stampAt(folder int, path string) stamp {
	var stat unix.Stat_t
	err := unix.Fstatat(folder, path, &stat, unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return stamp{}
	}
	return stamp{inode: stat.Ino, changed: stat.Ctim.Nano()}
}

// clearChangedStamps zeroes the stamp of each listing whose folder has changed.
func clearChangedStamps(root string, listings []listing) {
	// Paths are looked up from the open root, which is quicker. If it does not open, every look-up fails.
	folder, _ := unix.Open(root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	defer func() { _ = unix.Close(folder) }()
	for i := range listings {
		if stampAt(folder, listings[i].path) != listings[i].stamp {
			listings[i].stamp = stamp{}
		}
	}
}

// mayBeEntered reports whether the user might get into a folder that cannot be listed: as its
// owner, or by knowing a name in it.
func mayBeEntered(path string) bool {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return true
	}
	return int(stat.Uid) == os.Geteuid() || unix.Access(path, unix.X_OK) == nil
}
