package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
)

// isMissing reports whether a path surely does not exist. Of one in a closed folder, nothing is known.
func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return err != nil && !errors.Is(err, fs.ErrPermission)
}

// within reports whether a path is one of the folders, or lies in one.
func within(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return disk.Holds(folder, path) })
}

// sortedSet puts each folder before what it holds.
func sortedSet(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

// outermost leaves out the paths that lie in another.
func outermost(paths []string) []string {
	var kept []string
	for _, path := range sortedSet(paths) {
		if !within(kept, path) {
			kept = append(kept, path)
		}
	}
	return kept
}

// inRoot reads relative paths from a folder, and drops empty ones.
func inRoot(root string, paths []string) []string {
	var whole []string
	for _, path := range paths {
		switch {
		case filepath.IsAbs(path):
			whole = append(whole, filepath.Clean(path))
		case path != "":
			whole = append(whole, filepath.Join(root, path))
		}
	}
	return whole
}

// follow returns where a path leads, and each link on the way. Its end need not exist.
func follow(path string) (target string, links []string) {
	const maxLinks = 40
	target = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(target, name)
		text, err := os.Readlink(next)
		follows := err == nil && len(links) < maxLinks
		if !follows {
			target = next
			continue
		}
		links = append(links, next)
		if filepath.IsAbs(text) {
			target = "/"
		}
		rest = text + "/" + rest
	}
	return target, links
}

// linksIn lists the links in a folder, and in its folders down to a depth.
func linksIn(folder string, depth int) []string {
	var links []string
	for _, entry := range disk.Entries(folder) {
		path := filepath.Join(folder, entry.Name())
		switch {
		case entry.Type()&fs.ModeSymlink != 0:
			links = append(links, path)
		case entry.IsDir() && depth > 0 && entry.Name() != "worktrees" && entry.Name() != "node_modules":
			links = append(links, linksIn(path, depth-1)...)
		}
	}
	return links
}

// readSmall returns the text of an ordinary file of modest size. It is empty for anything else.
func readSmall(path string) string {
	const largest = 4 << 20
	return string(disk.ReadAtMost(path, largest))
}
