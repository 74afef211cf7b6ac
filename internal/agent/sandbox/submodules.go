package sandbox

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
)

// submodulesOf lists the .git of each repository that `git status` in these worktrees would enter,
// and whose settings it would obey. An entry in the index is enough for that, without .gitmodules.
func submodulesOf(tops []string) (dotGits []string) {
	for queue := slices.Clone(tops); len(queue) > 0; queue = queue[1:] {
		for _, name := range gitlinksOf(disk.GitDirOf(queue[0])) {
			folder := disk.RealPath(queue[0] + "/" + name)
			dotGit := filepath.Join(folder, ".git")
			if disk.Exists(dotGit) && !slices.Contains(dotGits, dotGit) {
				dotGits = append(dotGits, dotGit)
				queue = append(queue, folder)
			}
		}
	}
	return dotGits
}

// gitlinkMode marks a submodule's entry in an index.
const gitlinkMode = 0o160000

// gitlinksOf lists the submodules in a repository's index. It reads the file, since Git would run what the settings name.
func gitlinksOf(gitDir string) (names []string) {
	if gitDir == "" {
		return nil
	}
	index := readIndex(filepath.Join(gitDir, "index"))
	collect := func(index []byte, all bool) {
		eachIndexEntry(index, func(name []byte, mode uint32) {
			if all || mode&0o170000 == gitlinkMode {
				names = append(names, string(name))
			}
		})
	}
	collect(index, false)
	// In a split index, an entry with no name changes one of a shared index, which may be any.
	changesShared := slices.Contains(names, "")
	for _, entry := range disk.Entries(gitDir) {
		if strings.HasPrefix(entry.Name(), "sharedindex.") {
			collect(readIndex(filepath.Join(gitDir, entry.Name())), changesShared)
		}
	}
	return slices.DeleteFunc(sortedSet(names), func(name string) bool { return name == "" })
}

func readIndex(path string) []byte {
	const largest = 512 << 20
	return disk.ReadAtMost(path, largest)
}

// eachIndexEntry reads an index of version 2, 3 or 4. It does not say how long its hashes are, so it is
// read once for each length. The wrong one gives names that lead nowhere.
func eachIndexEntry(index []byte, visit func(name []byte, mode uint32)) {
	const header, modeAt, hashAt, flagsSize, extended, lengthMask = 12, 24, 40, 2, 0x4000, 0xfff
	const sha1Size, sha256Size = 20, 32
	if len(index) < header {
		return
	}
	version, count := binary.BigEndian.Uint32(index[4:]), binary.BigEndian.Uint32(index[8:])
	for _, hashSize := range []int{sha1Size, sha256Size} {
		var name []byte
		rest := index[header:]
		for range count {
			at := hashAt + hashSize + flagsSize
			if len(rest) < at+flagsSize {
				break
			}
			flags := binary.BigEndian.Uint16(rest[at-flagsSize:])
			if flags&extended != 0 {
				at += flagsSize
			}
			kept := 0
			if version == 4 { // a name starts with the one before, less some bytes
				dropped, size := gitVarint(rest[at:])
				kept, at = len(name)-min(dropped, len(name)), at+size
			}
			length := int(flags&lengthMask) - kept
			if flags&lengthMask == lengthMask {
				length = bytes.IndexByte(rest[at:], 0)
			}
			if length < 0 || at+length > len(rest) {
				break
			}
			name = append(name[:kept], rest[at:at+length]...)
			text, _, _ := bytes.Cut(name, []byte{0})
			visit(text, binary.BigEndian.Uint32(rest[modeAt:]))
			end := at + length + 1
			if version != 4 {
				end = (end + 7) &^ 7
			}
			rest = rest[min(end, len(rest)):]
		}
	}
}

// gitVarint reads a number in Git's own encoding, and says how many bytes it took.
func gitVarint(data []byte) (value, size int) {
	const more, largest = 0x80, 1 << 20
	for _, c := range data {
		value, size = min(value<<7|int(c&^more), largest), size+1
		if c&more == 0 {
			break
		}
		value++
	}
	return value, size
}
