package disk

import (
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is where Linux gives up on a chain of symbolic links.
const maxLinks = 40

// RealPath returns where an absolute path leads, as the system would follow it: ".." after a link
// is the parent of the link's target. The end of the path, or of a link, need not exist.
func RealPath(name string) string {
	for range maxLinks {
		existing, missing := existingPart(name)
		first, rest, _ := strings.Cut(missing, "/")
		target, err := os.Readlink(filepath.Join(existing, first))
		switch {
		case err == nil && filepath.IsAbs(target): // a link to nothing, through which a write creates the target
			name = target + "/" + rest
		case err == nil:
			name = existing + "/" + target + "/" + rest
		case strings.Contains("/"+missing+"/", "/../"): // it comes back to what exists
			name = filepath.Join(existing, missing)
		default:
			return filepath.Join(existing, missing)
		}
	}
	return filepath.Clean(name)
}

// existingPart splits a path into where its longest existing start leads, and the rest.
func existingPart(name string) (existing, missing string) {
	name = filepath.ToSlash(name)
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		resolved, err := filepath.EvalSymlinks(name[:end])
		if err == nil {
			return resolved, strings.TrimLeft(name[end:], "/")
		}
	}
	volume := filepath.VolumeName(name)
	return volume + string(filepath.Separator), strings.TrimLeft(name[len(volume):], "/")
}

// Holds reports whether a clean path is a folder, or lies inside it.
func Holds(folder, name string) bool {
	separator := string(filepath.Separator)
	return folder != "" && (name == folder || strings.HasPrefix(name, strings.TrimSuffix(folder, separator)+separator))
}
