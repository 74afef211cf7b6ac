package settings

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assent/assent/internal/agent/disk"
)

// A settings file that holds nothing may be the user's, or what is left of one that an install made.
// A record in the gate's home tells them apart. It holds the outermost path that the install created.

func (f File) createdRecord(home string) string {
	sum := sha256.Sum256([]byte(f.Path))
	return filepath.Join(home, fmt.Sprintf("hook-%s.created-%x", f.Agent.Name, sum[:8]))
}

// Missing returns the outermost part of the file's path that does not exist, or "" if the file does.
func (f File) Missing() (outermost string) {
	for path := f.Path; path != outermost; path = filepath.Dir(path) {
		_, err := os.Lstat(path)
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
		outermost = path
	}
	return outermost
}

// RecordCreated notes what was Missing before an install, for RemoveCreated.
func (f File) RecordCreated(home, outermost string) error {
	return os.WriteFile(f.createdRecord(home), []byte(outermost), 0o600)
}

// RemoveCreated follows an Uninstall. It removes the file and the folders that an install created,
// unless something else has been put into them.
func (f File) RemoveCreated(home string) error {
	record := f.createdRecord(home)
	outermost, err := os.ReadFile(record)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read what the install created: %w", err)
	}
	if f.holdsNothing() {
		for path := f.Path; disk.Holds(string(outermost), path); path = filepath.Dir(path) {
			_ = os.Remove(path) // a folder that is in use stays
		}
	}
	return os.Remove(record)
}

// holdsNothing reports whether the file has no setting and no comment, and is no link. A flat layout's version does not count.
func (f File) holdsNothing() bool {
	if !disk.IsRegular(f.Path) {
		return false
	}
	d, err := f.read()
	if err != nil {
		return false
	}
	onlyVersion := layoutOf(f.Agent).flat && len(d.top.Members) == 1 && member(d.top, "version") != nil
	return d.root.IsStandard() && (len(d.top.Members) == 0 || onlyVersion)
}
