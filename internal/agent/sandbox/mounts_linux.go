package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
)

// access is what a mount allows. Of two at one path, the later kind wins.
type access int

const (
	temporary access = iota
	shownFromTemp
	writable
	readOnly
	replaced
	hidden
)

// mount lays out the file system. shown are folders of the machine's /tmp, and view is the plan's gitView.
func (p *Plan) mount(b *invocation, shown []string, view map[string]string) {
	mounts := map[string]access{systemTemp(): temporary}
	set := func(kind access, paths []string) {
		for _, path := range paths {
			// One that has just been closed off fails to mount, and then nothing runs.
			if !within(p.Hidden, path) && !isMissing(path) {
				mounts[path] = kind
			}
		}
	}
	set(shownFromTemp, shown)
	set(writable, slices.DeleteFunc(slices.Clone(p.Writable), func(path string) bool { return path == p.Temp }))
	set(readOnly, p.ReadOnly)
	for _, held := range p.placeholders {
		set(readOnly, []string{held.Path})
	}
	set(replaced, slices.Collect(maps.Keys(view)))
	for _, path := range p.Hidden {
		if filepath.Dir(path) != systemTemp() || disk.IsFolder(path) || mounts[systemTemp()] == writable {
			mounts[path] = hidden
		}
	}
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(mounts)), func(path string) bool {
		kind, around := mounts[path], accessAround(mounts, path)
		return kind == around && kind != hidden
	})

	b.add("--ro-bind", "/", "/")
	// A mount point cannot be renamed, even when a later mount covers it. Being covered, these do not
	// get in the way of moving files in and out of the folders.
	for _, folder := range slices.Backward(p.foldersToPin(paths, mounts)) {
		b.add("--tmpfs", folder)
	}
	for _, path := range paths {
		switch mounts[path] {
		case temporary:
			b.bind("--bind-fd", p.Temp, path)
		case writable:
			b.bind("--bind-fd", path, path)
		case shownFromTemp, readOnly:
			b.bind("--ro-bind-fd", path, path)
		case replaced:
			b.add("--ro-bind-data", b.passOwned(memoryFile(view[path])), path)
		case hidden:
			p.mountHidden(b, path)
		}
	}
	b.add("--dev", "/dev", "--proc", "/proc")
}

// accessAround is the kind of the nearest mount above a path.
func accessAround(mounts map[string]access, path string) access {
	for path != "/" {
		path = filepath.Dir(path)
		if kind, mounted := mounts[path]; mounted {
			return kind
		}
	}
	return readOnly
}

// foldersToPin are the writable folders above what is guarded. If one could be moved, another could
// take its place, or a secret could be carried to where the next plan does not look.
func (p *Plan) foldersToPin(paths []string, mounts map[string]access) []string {
	var folders []string
	for _, path := range slices.Concat(paths, p.tops, p.links) {
		for folder := filepath.Dir(path); folder != "/"; folder = filepath.Dir(folder) {
			if accessAround(mounts, folder) == writable {
				folders = append(folders, folder)
			}
		}
	}
	for _, top := range p.tops {
		if accessAround(mounts, top) == writable {
			folders = append(folders, top)
		}
	}
	return sortedSet(folders)
}

func (p *Plan) mountHidden(b *invocation, path string) {
	info, err := os.Lstat(path)
	if err != nil {
		b.fail(err)
		return
	}
	if info.IsDir() {
		b.hideFolder(path)
		return
	}
	// Git takes a file of another size for changed, without reading it.
	const largest = 16 << 20
	size := 0
	if p.canWrite(path) && info.Size() <= largest {
		size = int(info.Size())
	}
	blank, err := p.blankFile(size, info.Mode().Perm()&0o100|0o400)
	b.fail(err)
	b.add("--ro-bind", blank, path)
}

// blankFile returns a file that holds only line ends, which programs read as an empty configuration.
func (p *Plan) blankFile(size int, mode os.FileMode) (string, error) {
	path := filepath.Join(p.state, "blank-"+strconv.Itoa(size)+mode.String())
	if disk.Exists(path) {
		return path, nil
	}
	err := createWhole(path, strings.Repeat("\n", size), mode)
	if err != nil && !disk.Exists(path) {
		return "", fmt.Errorf("create a stand-in for a hidden file: %w", err)
	}
	return path, nil
}
