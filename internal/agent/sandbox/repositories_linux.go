package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
)

// Agents and editors run `git status` of their own accord, outside the sandbox. So a command must not
// leave behind a repository whose settings that would obey.

// repositories are those of a project, as they were before a command.
type repositories struct {
	Tops         []string
	NoRepository []string // the tops that had no .git
	Bare         []string // those of them that were bare repositories
	Submodules   []string
	CommonDir    string
	Writable     []string
}

func (p *Plan) repositories() repositories {
	r := repositories{Tops: p.tops, Submodules: p.submodules, CommonDir: p.repository.CommonDir, Writable: p.Writable}
	for _, top := range p.tops {
		if disk.Exists(filepath.Join(top, ".git")) {
			continue
		}
		r.NoRepository = append(r.NoRepository, top)
		if looksBare(top) {
			r.Bare = append(r.Bare, top)
		}
	}
	return r
}

// newSettings lists the files through which Git would now run something that it did not before.
// A repository's history is never among them.
func (r repositories) newSettings() (paths []string) {
	for _, top := range r.Tops {
		dotGit := filepath.Join(top, ".git")
		if slices.Contains(r.NoRepository, top) && disk.Exists(dotGit) {
			paths = append(paths, unusualSettings(dotGit)...)
		}
		if looksBare(top) && !slices.Contains(r.Bare, top) {
			paths = append(paths, filepath.Join(top, "HEAD"))
		}
	}
	for _, dotGit := range submodulesOf(r.Tops) {
		if within(r.Writable, dotGit) && !slices.Contains(r.Submodules, dotGit) {
			paths = append(paths, r.settingsThatStatusRuns(dotGit)...)
		}
	}
	return paths
}

// looksBare reports whether Git might take a folder itself for a repository, where .git is missing or damaged.
func looksBare(folder string) bool {
	has := func(name string) bool { return disk.Exists(filepath.Join(folder, name)) }
	return has("HEAD") && (has("refs") || has("commondir"))
}

// unusualSettings lists the files by which a new repository could run something. One from `git init` has none.
func unusualSettings(gitDir string) (paths []string) {
	if !disk.IsFolder(gitDir) {
		return []string{gitDir}
	}
	hooks, err := os.ReadDir(filepath.Join(gitDir, "hooks"))
	hasHook := slices.ContainsFunc(hooks, func(hook os.DirEntry) bool { return !strings.HasSuffix(hook.Name(), ".sample") })
	if hasHook || (err != nil && !errors.Is(err, os.ErrNotExist)) {
		paths = append(paths, filepath.Join(gitDir, "hooks"))
	}
	harmless := strings.Fields(`core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
		core.symlinks core.autocrlf extensions.objectformat extensions.refstorage user.name user.email commit.gpgsign
		remote.url remote.fetch branch.remote branch.merge`)
	config := readSmall(filepath.Join(gitDir, "config"))
	isUnusual := func(s gitSetting) bool { return !slices.Contains(harmless, s.section+"."+s.key) }
	if config == "" || strings.ContainsAny(config, "\\\r") || slices.ContainsFunc(gitSettings(config), isUnusual) {
		paths = append(paths, filepath.Join(gitDir, "config"))
	}
	// A submodule's settings in there would be read-only from now on, and so pass for the user's.
	if len(disk.Entries(filepath.Join(gitDir, "modules"))) > 0 {
		paths = append(paths, filepath.Join(gitDir, "modules"))
	}
	return append(paths, settingsRedirects(gitDir)...)
}

// settingsRedirects lists the files that send Git to another place for a repository's settings.
func settingsRedirects(gitDir string) []string {
	paths := linksIn(gitDir, 0)
	commonDir := filepath.Join(gitDir, "commondir")
	if readSmall(commonDir) != ".\n" {
		paths = append(paths, commonDir)
	}
	return paths
}

// settingsThatStatusRuns lists the files by which `git status` would run something in a new submodule. That
// may be the user's own repository, which `git add -A` took along, so it lists fewer than unusualSettings.
func (r repositories) settingsThatStatusRuns(dotGit string) []string {
	if !disk.IsFolder(dotGit) {
		if r.hasOwnSettings(disk.GitDirOf(filepath.Dir(dotGit))) {
			return nil
		}
		return []string{dotGit}
	}
	paths := append(settingsRedirects(dotGit), filepath.Join(dotGit, "hooks", "post-index-change"))
	runs := regexp.MustCompile(`(?im)fsmonitor|hookspath|promisor|partialclone|worktree(config)?\s*([=#;]|$)|\[\s*(filter|include|diff|hook)`)
	config := readSmall(filepath.Join(dotGit, "config"))
	if config == "" || runs.MatchString(config) {
		paths = append(paths, filepath.Join(dotGit, "config"))
	}
	return paths
}

// hasOwnSettings reports whether a Git folder is that of a real submodule or worktree of the project.
func (r repositories) hasOwnSettings(gitDir string) bool {
	if r.CommonDir == "" {
		return false
	}
	if disk.Holds(filepath.Join(r.CommonDir, "modules"), gitDir) {
		return true
	}
	isWorktree := filepath.Dir(gitDir) == filepath.Join(r.CommonDir, "worktrees")
	return isWorktree && readSmall(filepath.Join(gitDir, "commondir")) == "../..\n" && readSmall(filepath.Join(gitDir, "config.worktree")) == ""
}
