package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/policy/secretfile"
)

// agentFolders hold the agents' settings, through which a command could switch the gate off.
var agentFolders = []string{".claude", ".codex", ".gemini", ".cursor"}

// agentSettings are the files in them that do so.
var agentSettings = []string{"settings.json", "settings.local.json", "config.toml", "hooks.json"}

// placeholderFolders are kept from being created by a placeholder. The other names that run later have
// none, since programs would trip over it, and are set aside when the command has ended.
var placeholderFolders = append([]string{".vscode", ".idea", ".husky", ".github/workflows"}, agentFolders...)

// placeholder is a folder or file that exists only while commands run, so that there is something
// to make read-only. Git takes no notice of an empty folder.
type placeholder struct {
	Path    string
	IsFile  bool
	Content string
}

func runsLater() []string { return slices.Concat(secretfile.RunsLater(), secretfile.RunsInCI()) }

// findReadOnly fills in ReadOnly, from the files that the caller names and those found in the project.
func (p *Plan) findReadOnly(named, found []string) {
	for _, path := range found {
		if filepath.Base(path) == ".git" && disk.IsFolder(path) {
			p.protectGitDir(path)
		} else {
			p.addReadOnlyTree(path)
		}
	}
	for _, top := range p.tops {
		for _, path := range inRoot(top, placeholderFolders) {
			p.addPlaceholder(placeholder{Path: path})
		}
		for _, path := range inRoot(top, runsLater()) {
			if !p.isReadOnly(path) && !disk.Exists(path) {
				p.ReadOnly = append(p.ReadOnly, path)
			}
		}
	}
	program, _ := os.Executable() // empty if it cannot be told
	for _, path := range inRoot(p.userHome, slices.Concat(named, []string{program}, secretfile.RunsLater())) {
		if p.existsOrHideFolder(path) {
			p.addReadOnly(path)
		}
	}
	// The user's own settings may be links into the project, as in a repository of dotfiles.
	for _, folder := range agentHomes(p.userHome) {
		if !p.existsOrHideFolder(folder) {
			continue
		}
		p.addReadOnly(folder)
		for _, path := range inRoot(folder, agentSettings) {
			p.addReadOnly(path)
		}
	}
	p.ReadOnly = sortedSet(p.ReadOnly)
	for _, path := range p.ReadOnly {
		p.existsOrHideFolder(path)
	}
}

// addReadOnlyTree makes a file or folder read-only, with whatever the links in it lead to.
func (p *Plan) addReadOnlyTree(path string) {
	const depth = 2
	target := p.addReadOnly(path)
	for _, link := range linksIn(target, depth) {
		p.addReadOnly(link)
	}
}

// addReadOnly makes read-only where a path leads, and returns that.
func (p *Plan) addReadOnly(path string) string {
	target := p.followAndPin(path)
	if p.canWrite(target) {
		p.ReadOnly = append(p.ReadOnly, target)
	}
	return target
}

// followAndPin returns where a path leads, and sees to it that it goes on leading there.
func (p *Plan) followAndPin(path string) string {
	target, links := follow(path)
	for _, link := range links {
		if p.canWrite(link) && !p.isReadOnly(link) {
			p.links = append(p.links, link)
		}
	}
	return target
}

// isReadOnly reports whether the nearest folder of the plan around a path is a read-only one.
func (p *Plan) isReadOnly(path string) bool {
	return len(nearest(p.ReadOnly, path)) >= len(nearest(p.Writable, path))
}

func nearest(folders []string, path string) (found string) {
	for _, folder := range folders {
		if len(folder) > len(found) && disk.Holds(folder, path) {
			found = folder
		}
	}
	return found
}

// addPlaceholder keeps a path read-only whether it exists or not. Where its folder is missing too, the first
// missing folder is held instead.
func (p *Plan) addPlaceholder(held placeholder) {
	p.addReadOnlyTree(held.Path)
	held.Path, _ = follow(held.Path)
	for parent := filepath.Dir(held.Path); !disk.Exists(parent) || isPlaceholder(parent); parent = filepath.Dir(parent) {
		held = placeholder{Path: parent}
	}
	if p.canWrite(held.Path) && !slices.Contains(p.placeholders, held) {
		p.placeholders = append(p.placeholders, held)
	}
}

// placeholderTime is the time of modification, in seconds, that marks a placeholder. Anything that
// is put into one moves that time, and so makes it the user's own.
const placeholderTime = 946_684_801

func isPlaceholder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.ModTime().Unix() == placeholderTime
}
