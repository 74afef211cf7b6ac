package sandbox

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/assent/assent/internal/disk"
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
		if _, started := view[file]; !started {
			view[file] = withoutCredentials(readSmall(file)) + "\n"
		}
		if !strings.Contains(view[file], text) {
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
		if !found || !exists(filepath.Join(repository.CommonDir, "config")) {
			continue
		}
		pattern := gitPattern(strings.TrimPrefix(hidden, repository.Top))
		add(filepath.Join(repository.CommonDir, "info", "exclude"), pattern+"\n")
		if !isFolder(hidden) {
			add(filepath.Join(repository.CommonDir, "info", "attributes"), strconv.Quote(pattern)+" filter=assent-hidden -text -ident\n")
			add(filepath.Join(repository.CommonDir, "config"), hiddenFilter)
		}
	}
	return view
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
