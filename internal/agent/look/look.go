// Package look finds out what a call's paths stand for on this machine: where links lead, what globs
// match, and which secrets a search would read. A hook sends that to the gate, which may be elsewhere.
package look

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

// Machine is what is known of the machine beside a call.
type Machine struct {
	UserHome string
	Temp     []string
	CacheDir string // for indexes and journals, out of the agent's reach; empty to keep none
}

// ThisMachine describes the machine that the program runs on.
func ThisMachine(cacheDir string) Machine {
	home, _ := os.UserHomeDir() // with none, no file is looked at
	m := Machine{UserHome: home, Temp: []string{os.TempDir()}, CacheDir: cacheDir}
	if runtime.GOOS != "windows" {
		m.Temp = append(m.Temp, "/tmp")
	}
	return m
}

// Findings are all that is found about one call.
type Findings struct {
	Disk api.Disk
	// Repository is the folder name of the project's repository, and Branch what is checked out where the call runs.
	Repository, Branch string

	journal *journal
}

// Remember notes the files that the call creates. It is for a call that is about to run.
func (f Findings) Remember() {
	if f.journal != nil {
		f.journal.save()
	}
}

// At looks at the surroundings of a call, of which it reads the tool, the arguments, the program, the
// directories and the protected files. It finds nothing for a call whose directory is not of this system.
func (m Machine) At(call policy.Call, session string) Findings {
	root, cwd := native(toolcall.Resolve("", call.Root)), native(toolcall.Resolve("", call.Cwd))
	if !filepath.IsAbs(root) || toolcall.IsWindows(call.Root) != (runtime.GOOS == "windows") {
		return Findings{}
	}
	l := looker{
		Machine: m, roots: []string{disk.RealPath(root)}, journal: m.journalOf(call.Program, session),
		gitViews: map[string]*gitView{}, secrets: map[string][]string{},
	}
	found := Findings{journal: l.journal}
	repository, inRepository := disk.FindRepository(root, m.UserHome)
	current, inCurrent := repository, inRepository
	if cwd != root {
		current, inCurrent = disk.FindRepository(cwd, m.UserHome)
	}
	if inCurrent {
		found.Repository, found.Branch = current.Name(), current.Branch()
	}
	if inRepository {
		l.roots = slices.Concat(repository.Worktrees, l.roots)
		found.Repository = repository.Name()
	}
	if !filepath.IsAbs(m.UserHome) { // "~" could not be followed
		return found
	}

	l.realHome = disk.RealPath(m.UserHome)
	l.secretLinks = sync.OnceValue(l.findSecretLinks)
	l.settingsLinks = sync.OnceValue(func() []alias { return l.findSettingsLinks(call.Protected) })
	call.Disk = l.places(root)
	for _, file := range policy.Paths(call) {
		l.lookAtFile(file)
	}
	found.Disk = call.Disk
	found.Disk.Files, found.Disk.Unseen = l.files, l.overflowed
	return found
}

// maxPath is longer than any path that Linux or macOS opens, after a directory as long.
const maxPath = 8 << 10

// maxListed bounds the bytes of the paths that are reported for one call.
const maxListed = 128 << 10

type looker struct {
	Machine
	roots                      []string // free of links
	realHome                   string
	secretLinks, settingsLinks func() []alias
	journal                    *journal
	files                      []api.DiskFile
	compared                   int                 // names, with all of the call's globs
	gitViews                   map[string]*gitView // by a worktree's top
	listed                     int
	overflowed                 bool
	secrets                    map[string][]string // by the folder that was surveyed
}

// places lists the project's folders, the home and the temporary folders, each in all of its spellings.
func (l *looker) places(root string) api.Disk {
	d := api.Disk{Home: portable(l.UserHome)}
	if l.realHome != l.UserHome {
		d.RealHome = portable(l.realHome)
	}
	for _, folder := range slices.Concat(l.roots, spelledAbove(root, l.roots)) {
		if folder != root {
			d.Roots = appendNew(d.Roots, portable(folder))
		}
	}
	for _, temp := range l.Temp {
		realTemp := disk.RealPath(temp)
		isOwnFolder := filepath.IsAbs(temp) && realTemp != filepath.Dir(realTemp) && realTemp != l.realHome
		if isOwnFolder {
			d.Temp = appendNew(d.Temp, portable(temp), portable(realTemp))
		}
	}
	return d
}

// spelledAbove finds the folders above root that are among the real ones, if root is behind a link.
func spelledAbove(root string, realRoots []string) (spelled []string) {
	if slices.Contains(realRoots, root) {
		return nil
	}
	for dir := filepath.Dir(root); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if slices.Contains(realRoots, disk.RealPath(dir)) {
			spelled = append(spelled, dir)
		}
	}
	return spelled
}

// lookAtFile records what one path of the call stands for. One with a variable in it cannot be looked at.
func (l *looker) lookAtFile(file shell.File) {
	if shell.HasUnknown(file.Path) || len(file.Path) > maxPath || l.overflowed {
		return
	}
	fact := api.DiskFile{Path: policy.DiskPath(file)}
	names := []string{native(file.Path)}
	if file.Uncleaned != "" && len(file.Uncleaned) <= 2*maxPath { // tools differ in whether they clean a path before they open it
		names = append(names, native(file.Uncleaned))
	}
	if shell.HasWildcard(file.Path) {
		names = l.expandGlobs(&fact, file, names)
	}
	for _, name := range names {
		l.lookAtName(&fact, file, name)
	}
	l.record(fact)
}

func (l *looker) lookAtName(fact *api.DiskFile, file shell.File, name string) {
	target := disk.RealPath(name)
	info, err := os.Stat(target)
	exists := err == nil
	isFolder := exists && info.IsDir()
	if exists && !file.Implied {
		fact.Exists = true
	}
	// Removing a link to a file leaves the file alone. One to a folder may be written with a final slash.
	if file.Access == toolcall.AccessDelete && !isFolder {
		folder, last := filepath.Split(name)
		target = filepath.Join(disk.RealPath(folder), last)
	}
	if target != filepath.Clean(name) {
		fact.Leads = appendNew(fact.Leads, portable(target))
	}
	fact.Leads = appendNew(fact.Leads, l.aliasesOf(file, target)...)
	if file.CheckedOut != "" && !exists {
		fact.Ref = l.gitAround(filepath.Dir(target)).hasRef(file.CheckedOut)
	}
	l.journal.note(file, target, exists)
	if file.Access == toolcall.AccessDelete && !shell.HasWildcard(file.Path) && file.Uncleaned == "" {
		fact.Own = l.isOwnScratch(target)
	}
	switch {
	case !exists:
		fact.Unseen = fact.Unseen || file.Sought
	case isFolder && file.Search != nil && !file.NamesOnly:
		secrets, known := l.secretsIn(target, file.Search)
		fact.Secrets, fact.Unseen = appendNew(fact.Secrets, secrets...), fact.Unseen || !known
	case (file.Replaced || file.Redirected) && info.Mode().IsRegular():
		fact.Lines = countLines(target)
	}
}

// record keeps a fact that says something, merged with any other about the same path.
func (l *looker) record(fact api.DiskFile) {
	if !fact.Exists && !fact.Own && !fact.Ref && !fact.Glob && !fact.Unseen && len(fact.Leads)+len(fact.Secrets) == 0 {
		return
	}
	for _, name := range slices.Concat([]string{fact.Path}, fact.Leads, fact.Secrets) {
		l.listed += len(name)
	}
	if l.listed > maxListed {
		l.overflowed = true
		return
	}
	at := slices.IndexFunc(l.files, func(f api.DiskFile) bool { return f.Path == fact.Path })
	if at < 0 {
		l.files = append(l.files, fact)
		return
	}
	earlier := &l.files[at]
	earlier.Leads, earlier.Secrets = appendNew(earlier.Leads, fact.Leads...), appendNew(earlier.Secrets, fact.Secrets...)
	earlier.Exists, earlier.Glob, earlier.Unseen = earlier.Exists || fact.Exists, earlier.Glob && fact.Glob, earlier.Unseen || fact.Unseen
	earlier.Lines, earlier.Own = max(earlier.Lines, fact.Lines), earlier.Own && fact.Own
}

// countLines counts a file's lines. It is zero for one that cannot be read or is too large to be worth it.
func countLines(name string) int {
	const largest = 16 << 20
	text := disk.ReadAtMost(name, largest)
	lines := bytes.Count(text, []byte("\n"))
	if len(text) > 0 && text[len(text)-1] != '\n' {
		lines++
	}
	return lines
}

func appendNew(list []string, more ...string) []string {
	for _, entry := range more {
		if !slices.Contains(list, entry) {
			list = append(list, entry)
		}
	}
	return list
}

// portable writes a path of this system as the rules read it.
func portable(name string) string { return toolcall.Resolve("", name) }

// native turns a path as the rules read it into one of this system.
func native(name string) string {
	if runtime.GOOS != "windows" {
		return name
	}
	if share, isShare := strings.CutPrefix(name, "/unc/"); isShare {
		return filepath.FromSlash("//" + share)
	}
	drive, rest, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	if len(drive) == 1 {
		name = strings.ToUpper(drive) + ":/" + rest
	}
	return filepath.FromSlash(name)
}
