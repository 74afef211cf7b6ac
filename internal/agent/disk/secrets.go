package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assent/assent/internal/policy/secretfile"
)

// ErrTooLarge says that a folder holds too much to be searched for secrets.
var ErrTooLarge = errors.New("it holds too many files")

// maxEntries bounds the files and folders that one survey covers.
const maxEntries = 1_000_000

// dependencyFolders hold other people's code, whose sample keys are nobody's secrets.
var dependencyFolders = []string{"node_modules", "site-packages", "dist-packages", "bower_components", "__pycache__"}

// Survey is what lies under a folder that needs guarding. Its paths are absolute and sorted.
type Survey struct {
	// Secrets are the secret files and folders. One that is a link is listed with its target. A folder
	// that the user has made unreadable is listed too, since it could hold anything.
	Secrets []string
	// RunsLater are those of secretfile.RunsLater and RunsInCI that exist, and every .git and .claude.
	RunsLater []string
}

// SurveyFolder looks through root, but not into .git, dependency folders or links to folders. Paths
// start with where root leads. It keeps an index in cacheDir, unless that is empty, and then reads
// only the folders that have changed. The agent must not be able to write cacheDir.
func SurveyFolder(root, cacheDir string) (Survey, error) {
	return surveyFolder(root, cacheDir, time.Now(), maxEntries)
}

func surveyFolder(root, cacheDir string, now time.Time, limit int) (Survey, error) {
	root = RealPath(root)
	file := indexFile(cacheDir, root)
	s := surveyor{root: root, now: now, remaining: limit, known: unchangedFolders(root, loadIndex(file))}
	s.visited = make([]*listing, 0, len(s.known)+1)
	err := s.visit(".")
	if err != nil {
		return Survey{}, fmt.Errorf("cannot look for secret files in %s: %w", root, err)
	}
	if s.worthSaving() {
		saveIndex(file, s.visited)
	}
	slices.Sort(s.found.Secrets)
	slices.Sort(s.found.RunsLater)
	return Survey{slices.Compact(s.found.Secrets), slices.Compact(s.found.RunsLater)}, nil
}

// listing is what matters of one folder's entries.
type listing struct {
	path    string // relative to the root
	stamp   stamp  // zero if the listing must not be used again
	entries int
	// names are the entries that matter, each as a kind, a name and a slash.
	names string
}

// The kinds of name in a listing.
const (
	kindFolder    = 'd'
	kindSecret    = 's'
	kindLink      = 'l' // a link with a secret's name
	kindRunsLater = 'r' // the first name of a path that runs later
)

type surveyor struct {
	root      string
	now       time.Time
	remaining int
	known     map[string]*listing
	visited   []*listing
	reread    int // entries that were read, and that a saved index would spare the next survey
	found     Survey
}

// worthSaving reports whether writing the whole index costs less than reading the changed folders again.
func (s *surveyor) worthSaving() bool { return s.reread > len(s.visited)/16 }

func (s *surveyor) visit(path string) error {
	folder, err := s.list(path)
	if err != nil {
		return err
	}
	s.remaining -= folder.entries
	if s.remaining < 0 {
		return ErrTooLarge
	}
	s.visited = append(s.visited, folder)
	for entry := range strings.SplitSeq(folder.names, "/") {
		if entry == "" {
			continue
		}
		kind, child := entry[0], entry[1:]
		if path != "." {
			child = path + string(filepath.Separator) + child
		}
		if kind != kindFolder {
			s.note(kind, filepath.Join(s.root, child))
			continue
		}
		err := s.visit(child)
		if err != nil {
			return err
		}
	}
	return nil
}

// note adds an entry to the survey. What a link leads to is looked up each time, since that can
// change while its folder does not.
func (s *surveyor) note(kind byte, path string) {
	name := filepath.Base(path)
	switch kind {
	case kindSecret:
		s.found.Secrets = append(s.found.Secrets, path)
	case kindLink:
		info, err := os.Stat(path)
		if err == nil && info.IsDir() && !secretfile.IsFolder(name) {
			return // such as a Python environment named .env
		}
		s.found.Secrets = append(s.found.Secrets, path, RealPath(path))
	case kindRunsLater:
		for _, relative := range runsLaterByFirstName()[name] {
			whole := filepath.Join(filepath.Dir(path), relative)
			_, err := os.Lstat(whole)
			if err == nil || errors.Is(err, fs.ErrPermission) {
				s.found.RunsLater = append(s.found.RunsLater, whole)
			}
		}
	}
}

func (s *surveyor) list(path string) (*listing, error) {
	known, unchanged := s.known[path]
	if unchanged {
		return known, nil
	}
	folder := &listing{path: path}
	absolute := filepath.Join(s.root, path)
	// The stamp is taken first, so that a change during the reading shows next time.
	before := stampOf(absolute)
	entries, err := os.ReadDir(absolute)
	switch {
	case errors.Is(err, fs.ErrPermission):
		if mayBeEntered(absolute) {
			s.found.Secrets = append(s.found.Secrets, absolute)
		}
		return folder, nil
	case errors.Is(err, fs.ErrNotExist):
		return folder, nil
	case err != nil:
		return nil, err
	}
	folder.entries, folder.names = len(entries), namesThatMatter(entries)
	if before.isReliable(s.now) {
		folder.stamp = before
		s.reread += len(entries) + 1
	}
	return folder, nil
}

func namesThatMatter(entries []fs.DirEntry) string {
	var names strings.Builder
	for _, entry := range entries {
		name := entry.Name()
		add := func(kind rune) { names.WriteString(string(kind) + name + "/") }
		if runsLaterByFirstName()[name] != nil {
			add(kindRunsLater)
		}
		switch {
		case entry.Type()&fs.ModeSymlink != 0:
			if secretfile.IsFile(name) || secretfile.IsFolder(name) {
				add(kindLink)
			}
		case !entry.IsDir():
			if secretfile.IsFile(name) {
				add(kindSecret)
			}
		case secretfile.IsFolder(name):
			add(kindSecret)
		case name != ".git" && !slices.Contains(dependencyFolders, name):
			add(kindFolder)
		}
	}
	return names.String()
}

var runsLaterByFirstName = sync.OnceValue(func() map[string][]string {
	paths := map[string][]string{}
	for _, path := range slices.Concat(secretfile.RunsLater(), secretfile.RunsInCI(), []string{".git", ".claude"}) {
		first, _, _ := strings.Cut(path, "/")
		paths[first] = append(paths[first], path)
	}
	return paths
})
