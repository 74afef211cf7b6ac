package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy/toolcall"
)

// Stand-ins for directories that nobody named. Paths under them still compare with one another.
const (
	unknownCwd  = "/(cwd)"
	unknownHome = "/(home)"
)

// place is where a call is made: the folders that a rule's globs start at.
type place struct {
	cwd  string
	root string // where the agent was started
	// The others are lists, since a folder can have several spellings and a project several worktrees.
	roots, homes, temps []string
	gateUsersHome       string
	// looked says that a hook has looked at the call's files, so one that it does not list is not there.
	looked  bool
	windows bool
}

// placeOf works out where a call is made. The home is the agent's if its hook names one, and otherwise the gate user's.
func placeOf(c Call, gateUsersHome string) place {
	at := place{
		cwd: absoluteOr(c.Cwd, unknownCwd), root: absoluteOr(cmp.Or(c.Root, c.Cwd), unknownCwd), gateUsersHome: gateUsersHome,
		looked: c.Disk.Home != "", windows: toolcall.IsWindows(c.Cwd) || toolcall.IsWindows(c.Root),
	}
	at.roots = append([]string{at.root}, c.Disk.Roots...)
	at.homes = []string{absoluteOr(c.Disk.Home, gateUsersHome)}
	if c.Disk.RealHome != "" {
		at.homes = append(at.homes, c.Disk.RealHome)
	}
	at.temps = c.Disk.Temp
	return at
}

// absoluteOr cleans a directory's path, in the spelling of any system. A relative one gives the stand-in.
func absoluteOr(dir, standIn string) string {
	dir = toolcall.Resolve("", dir)
	if !path.IsAbs(dir) {
		return standIn
	}
	return dir
}

// isScratch reports whether a path is inside a temporary folder. What shares a folder there with the
// project or the home is part of someone's set-up, and not scratch.
func (at place) isScratch(name string) bool {
	return slices.ContainsFunc(at.temps, func(temp string) bool {
		relative, inside := relativeTo(temp, name)
		first, _, _ := strings.Cut(relative, "/")
		if !inside || first == "" || strings.Trim(first, wildcardMarks+".") == "" {
			return false
		}
		return !holdsAny(path.Join(temp, first), at.roots) && !holdsAny(path.Join(temp, first), at.homes)
	})
}

// holdsAny reports whether one of the paths is the folder, or is inside it.
func holdsAny(folder string, paths []string) bool {
	return slices.ContainsFunc(paths, func(name string) bool {
		_, inside := relativeTo(folder, name)
		return inside
	})
}

// inAny reports whether a path is one of the folders, or is inside one.
func inAny(folders []string, name string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return holdsAny(folder, []string{name}) })
}

// inProject reports whether a path is inside one of the project's folders.
func (at place) inProject(name string) bool { return inAny(at.roots, name) }
