package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/assent/assent/internal/agent/disk"
)

// systemTemp is the machine's own /tmp, which a confined command does not see.
var systemTemp = sync.OnceValue(func() string { return disk.RealPath("/tmp") })

// tempStore holds the temporary folders of all of a user's projects. It lies in /tmp, so that the
// system clears it, and so that a file in it can be linked into /tmp.
func tempStore() string {
	return filepath.Join(systemTemp(), "assent-sandbox-"+strconv.Itoa(os.Getuid()))
}

func createTemp(name string) (string, error) {
	store := tempStore()
	_ = os.Mkdir(store, 0o700) // whoever made it, it is checked next
	info, err := os.Lstat(store)
	isPrivate := err == nil && info.IsDir() && isOwn(info) && info.Mode().Perm() == 0o700
	if !isPrivate {
		return "", fmt.Errorf("cannot use %s for the sandbox's temporary files, since it is not a folder of yours alone; remove it", store)
	}
	temp := filepath.Join(store, name, "tmp")
	err = os.MkdirAll(temp, 0o700)
	if err != nil {
		return "", fmt.Errorf("cannot create the sandbox's temporary folder: %w", err)
	}
	return temp, nil
}
