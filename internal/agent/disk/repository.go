// Package disk looks at the files beside a coding agent: its repository, where a path leads, and
// which files hold secrets. It runs no program, and trusts no file that the agent could have written.
package disk

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Repository is the Git repository around a folder. All of its paths are free of symbolic links.
type Repository struct {
	// Top is the worktree that holds the folder.
	Top string
	// GitDir holds that worktree's HEAD and index, and CommonDir what all worktrees share.
	GitDir, CommonDir string
	// Worktrees are all of the repository's, Top among them.
	Worktrees []string
}

// FindRepository finds the nearest repository, from dir up. One that is the user's home, or holds
// it, is not a project, and is not found.
func FindRepository(dir, userHome string) (Repository, bool) {
	if !filepath.IsAbs(dir) {
		return Repository{}, false
	}
	if userHome != "" {
		userHome = RealPath(userHome)
	}
	for top := RealPath(dir); top != filepath.Dir(top) && !Holds(top, userHome); top = filepath.Dir(top) {
		repository, found := repositoryAt(top)
		if found {
			return repository, true
		}
	}
	return Repository{}, false
}

// repositoryAt returns the repository whose worktree is top. It accepts a .git file only if the folder
// that it names agrees. Otherwise an agent could write one, and so add another repository to its project.
func repositoryAt(top string) (Repository, bool) {
	dotGit := filepath.Join(top, ".git")
	if !Exists(dotGit) {
		return Repository{}, false
	}
	r := Repository{Top: top, GitDir: dotGit, CommonDir: dotGit}
	if !IsFolder(dotGit) {
		r.GitDir = pathNamedIn(dotGit, "gitdir: ")
		r.CommonDir = r.GitDir
		if worktreeOf(r.GitDir) == top {
			r.CommonDir = filepath.Dir(filepath.Dir(r.GitDir))
		} else if !isSubmoduleOf(r.GitDir, top) {
			return Repository{}, false
		}
	}
	r.Worktrees = worktrees(r.CommonDir)
	if !slices.Contains(r.Worktrees, top) {
		r.Worktrees = append(r.Worktrees, top)
	}
	return r, true
}

// worktreeOf returns the linked worktree that a folder under .git/worktrees serves, if each names the other.
func worktreeOf(gitDir string) string {
	if filepath.Base(filepath.Dir(gitDir)) != "worktrees" {
		return ""
	}
	dotGit := pathNamedIn(filepath.Join(gitDir, "gitdir"), "")
	if filepath.Base(dotGit) != ".git" || pathNamedIn(dotGit, "gitdir: ") != gitDir {
		return ""
	}
	// A project in a folder named "worktrees" could otherwise pass itself off as such a folder, and
	// so make what lies above it part of the repository.
	top := filepath.Dir(dotGit)
	if Exists(filepath.Join(gitDir, ".git")) || Holds(gitDir, top) {
		return ""
	}
	return top
}

// isSubmoduleOf reports whether gitDir is among the modules of a repository above top.
func isSubmoduleOf(gitDir, top string) bool {
	parent, _, isModule := strings.Cut(filepath.ToSlash(gitDir), "/.git/modules/")
	return isModule && Holds(filepath.FromSlash(parent), top)
}

func worktrees(commonDir string) []string {
	var tops []string
	if filepath.Base(commonDir) == ".git" {
		tops = append(tops, filepath.Dir(commonDir))
	}
	for _, entry := range Entries(filepath.Join(commonDir, "worktrees")) {
		top := worktreeOf(filepath.Join(commonDir, "worktrees", entry.Name()))
		if top != "" {
			tops = append(tops, top)
		}
	}
	return tops
}

// GitDirOf returns the folder that a worktree's .git is or names, or "". Like Git, it asks for no proof.
func GitDirOf(top string) string {
	dotGit := RealPath(filepath.Join(top, ".git"))
	if IsFolder(dotGit) {
		return dotGit
	}
	named, found := strings.CutPrefix(firstLine(dotGit), "gitdir: ")
	if !found {
		return ""
	}
	if !filepath.IsAbs(named) {
		named = top + string(filepath.Separator) + named
	}
	return RealPath(named)
}

// Name is the folder name of the main worktree, by which people know the project.
func (r Repository) Name() string {
	if filepath.Base(r.CommonDir) == ".git" {
		return filepath.Base(filepath.Dir(r.CommonDir))
	}
	return filepath.Base(r.Top)
}

// Branch is the branch that is checked out, or the start of a commit's id if there is none.
func (r Repository) Branch() string {
	const shortID = 7
	head := firstLine(filepath.Join(r.GitDir, "HEAD"))
	branch, onBranch := strings.CutPrefix(head, "ref: refs/heads/")
	switch {
	case branch == ".invalid": // Git's mark for a repository that keeps its refs in a table
		return ""
	case onBranch:
		return branch
	}
	return head[:min(len(head), shortID)]
}

// pathNamedIn reads one of Git's files that name a path, and returns where that leads, or "".
func pathNamedIn(file, prefix string) string {
	target, found := strings.CutPrefix(firstLine(file), prefix)
	if !found || target == "" {
		return ""
	}
	if !filepath.IsAbs(target) {
		target = filepath.Dir(file) + string(filepath.Separator) + target
	}
	return RealPath(target)
}

// firstLine returns the first line of an ordinary file. It is empty for anything else, since a pipe would never answer.
func firstLine(name string) string {
	const longest = 4096
	if !IsRegular(name) {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, longest))
	line, _, _ := strings.Cut(string(start), "\n")
	return strings.TrimSpace(line)
}
