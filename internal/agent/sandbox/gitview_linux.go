package sandbox

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/assent/assent/internal/agent/disk"
)

// A hidden file reads as blank, which Git would take for a change and commit. So the sandbox's Git
// is told to ignore those that are untracked, and to read the others through this filter, which
// answers with what the index holds already.
const hiddenFilter = `
[filter "assent-hidden"]
	clean = git cat-file blob :0:%f
	smudge = cat
	required = true
`

// gitView returns, by path, the files of Git's that a confined command sees with other content.
func (p *Plan) gitView() map[string]string {
	view := map[string]string{}
	add := func(file, text string) {
		file = disk.RealPath(file)
		if !p.canWrite(file) || within(p.Hidden, file) { // a command may have made a link to it
			return
		}
		if _, started := view[file]; !started {
			view[file] = withoutCredentials(readWithoutLinks(file)) + "\n"
		}
		if !strings.Contains("\n"+view[file], "\n"+text) {
			view[file] += text
		}
	}
	for _, gitDir := range p.pinned {
		config := filepath.Join(gitDir, "config")
		if text := readSmall(config); text != withoutCredentials(text) {
			add(config, "")
		}
	}
	for _, hidden := range p.Hidden {
		if !p.canWrite(hidden) {
			continue
		}
		repository, found := disk.FindRepository(filepath.Dir(hidden), p.userHome)
		if !found || !disk.Exists(filepath.Join(repository.CommonDir, "config")) {
			continue
		}
		pattern := gitPattern(strings.TrimPrefix(hidden, repository.Top))
		add(filepath.Join(repository.CommonDir, "info", "exclude"), pattern+"\n")
		if !disk.IsFolder(hidden) {
			add(filepath.Join(repository.CommonDir, "info", "attributes"), strconv.Quote(pattern)+" filter=assent-hidden -text -ident\n")
			add(filepath.Join(repository.CommonDir, "config"), hiddenFilter)
		}
	}
	// `git stash -u` and `git clean` would fail on a placeholder, which they cannot remove.
	for _, held := range p.placeholders {
		inWorktree := disk.Holds(p.repository.Top, held.Path) && !within(p.pinned, held.Path)
		if inWorktree && (!disk.Exists(held.Path) || isPlaceholder(held.Path)) {
			add(filepath.Join(p.repository.CommonDir, "info", "exclude"), gitPattern(strings.TrimPrefix(held.Path, p.repository.Top))+"/\n")
		}
	}
	return view
}

// readWithoutLinks is readSmall for a file that a command will see. One that is running could swap
// the file for a link to a secret at any moment.
func readWithoutLinks(path string) string {
	file, err := openWithoutLinks(path, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	return readSmall(descriptorPath(file))
}

// gitPattern matches one path. A character that a pattern cannot hold stands as "?" for each of its bytes.
func gitPattern(path string) string {
	var pattern strings.Builder
	for _, c := range []byte(path) {
		switch {
		case c < ' ' || c > '~':
			pattern.WriteByte('?')
		case strings.IndexByte(`\*?[ `, c) >= 0:
			pattern.Write([]byte{'\\', c})
		default:
			pattern.WriteByte(c)
		}
	}
	return pattern.String()
}

// withoutCredentials drops from a configuration the sign-in of a remote's address, and extra HTTP headers.
func withoutCredentials(config string) string {
	if !strings.Contains(config, "://") && !strings.Contains(config, "[http") {
		return config
	}
	return regexp.MustCompile(`(?im)(https?://)[^/@\s]+@|^\s*extraheader\s*=.*$`).ReplaceAllString(config, "$1")
}
