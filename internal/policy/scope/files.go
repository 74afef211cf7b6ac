package scope

import (
	"path"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/toolcall"
)

// ofFiles is the scope of a call to a file tool, which names these files.
func (c Call) ofFiles(named []toolcall.File) Scope {
	untold := slices.ContainsFunc(named, func(f toolcall.File) bool { return f.Glob || f.Unreadable })
	unseen := c.Disk.Unseen || slices.ContainsFunc(c.Disk.Files, func(f api.DiskFile) bool { return f.Unseen })
	switch {
	case c.Cwd == "": // there is no folder to keep a grant inside
		return c.exact()
	case len(named) == 0 || untold || unseen:
		return Scope{}
	case c.SingledOut:
		return c.ofSingledOut(named)
	}
	touched := slices.Clone(c.Files)
	for _, file := range named {
		touched = append(touched, file.Path)
	}
	cwd := toolcall.Resolve("", c.Cwd)
	for _, folder := range c.realFolders() {
		if !slices.ContainsFunc(touched, func(file string) bool { return !inside(cwd, file) && !inside(folder, file) }) {
			return Scope{Kind: approval.ScopeFiles, Parts: []string{folder}}
		}
	}
	return Scope{}
}

// ofSingledOut is the scope of one file, touched in one way. A search, or a call that touches several, is exact.
func (c Call) ofSingledOut(named []toolcall.File) Scope {
	file := named[0]
	leads := slices.DeleteFunc(slices.Clone(c.Files), func(name string) bool { return name == file.Path })
	if len(named) > 1 || len(leads) > 1 || file.Search != nil {
		return c.exact()
	}
	name := file.Path
	if len(leads) == 1 {
		name = leads[0]
	}
	return Scope{Kind: approval.ScopeFile, Parts: []string{name, string(file.Access)}, Name: name}
}

// realFolders lists what the call's directory may really be: itself, or the same place under where
// the project's root leads. It is empty for a directory outside the project.
func (c Call) realFolders() []string {
	cwd, root := toolcall.Resolve("", c.Cwd), toolcall.Resolve("", c.Root)
	if c.Root == "" {
		return []string{cwd}
	}
	roots := append([]string{root}, c.Disk.Roots...)
	if !slices.ContainsFunc(roots, func(root string) bool { return inside(root, cwd) }) {
		return nil
	}
	folders := []string{cwd}
	if inside(root, cwd) {
		for _, realRoot := range c.Disk.Roots {
			folders = append(folders, path.Join(realRoot, strings.TrimPrefix(cwd, root)))
		}
	}
	return folders
}

func inside(dir, file string) bool {
	return path.IsAbs(dir) && (file == dir || strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/"))
}
