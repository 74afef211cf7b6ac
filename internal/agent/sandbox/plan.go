// Package sandbox confines a command with bubblewrap. A Plan says what the command may write and
// what it may not read, Run starts it, and Check shows whether confinement holds on this machine.
package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/assent/assent/internal/agent/disk"
)

// Options describe a project and what surrounds it. Paths are absolute, but those of Write and Hide
// may be relative to Root. Empty paths in the lists are ignored.
type Options struct {
	Root     string // the agent's project
	GateHome string
	UserHome string
	Private  []string // the gate's files outside its home, such as a token file
	ReadOnly []string // more files to keep from change; the running program always is
	Write    []string // [sandbox] write
	Hide     []string // [sandbox] hide
}

// Plan is what a confined command may reach. Its paths are absolute and free of links. The longer
// of two paths decides, except that nothing inside a hidden folder can be reached.
type Plan struct {
	// Writable are the project, Temp, Cache and what the options add. All else is read-only.
	Writable []string
	// ReadOnly lie within Writable. Those that do not exist must not be created.
	ReadOnly []string
	// Hidden all exist.
	Hidden []string
	// Temp lasts between calls. Run shows it as /tmp.
	Temp string
	// Cache holds the project's own build caches, which nothing outside the sandbox uses.
	Cache string

	gateHome, userHome string
	state              string   // the project's folder in the gate's home
	tops               []string // the worktrees and the root, where agents and editors look for their settings
	pinned             []string // folders that may be written, but not moved
	links              []string // links on the way to a read-only or hidden file, which must not be replaced
	placeholders       []placeholder
	repository         disk.Repository // zero if there is none
	submodules         []string        // the .git of each
}

// NewPlan looks at the project as it is now, so a plan serves one command. It creates Temp and Cache.
func NewPlan(options Options) (Plan, error) {
	for _, folder := range []string{options.Root, options.GateHome, options.UserHome} {
		if !filepath.IsAbs(folder) {
			return Plan{}, fmt.Errorf("the sandbox needs the whole paths of the project, the gate's home and the user's home, and got %q", folder)
		}
	}
	root := disk.RealPath(options.Root)
	p := Plan{gateHome: disk.RealPath(options.GateHome), userHome: disk.RealPath(options.UserHome)}
	repository, inRepository := disk.FindRepository(root, p.userHome)
	project, identity := []string{root}, root
	if inRepository {
		project, identity = repository.Worktrees, repository.CommonDir
	}
	if err := p.checkProject(append([]string{root}, project...)); err != nil {
		return Plan{}, err
	}
	if err := checkGitIsOpen(root, repository); err != nil {
		return Plan{}, err
	}
	p.repository = repository
	p.tops = sortedSet(append([]string{root}, project...))
	p.Writable = slices.Clone(project)
	if inRepository {
		p.Writable = append(p.Writable, repository.CommonDir)
	}
	err := errors.Join(p.createOwnFolders(identity), p.addWritable(root, options.Write))
	if err != nil {
		return Plan{}, err
	}

	var found disk.Survey
	for _, top := range outermost(slices.Concat(project, p.enclosingWorktrees())) {
		survey, err := disk.SurveyFolder(top, IndexDir(p.gateHome))
		if err != nil {
			return Plan{}, err
		}
		found.Secrets = append(found.Secrets, survey.Secrets...)
		found.RunsLater = append(found.RunsLater, survey.RunsLater...)
	}
	p.findHidden(root, options, found.Secrets)
	if inRepository {
		p.protectGitDir(repository.CommonDir)
	}
	p.submodules = submodulesOf(p.tops)
	p.findReadOnly(options.ReadOnly, slices.Concat(found.RunsLater, p.submodules))
	p.Writable, p.Hidden = sortedSet(p.Writable), outermost(p.Hidden)
	for _, hidden := range p.Hidden {
		if disk.Holds(hidden, root) {
			return Plan{}, fmt.Errorf("the project %s lies in %s, which the sandbox hides; move the project, or remove what names or links to that folder", root, hidden)
		}
	}
	return p, nil
}

// enclosingWorktrees are those of the repositories around the project's. Their secrets are hidden too,
// or `git init` in a subfolder would make the next command's project a smaller one, with fewer secrets.
func (p *Plan) enclosingWorktrees() (tops []string) {
	for inner := p.repository; inner.Top != ""; {
		inner, _ = disk.FindRepository(filepath.Dir(inner.Top), p.userHome)
		if p.checkProject(inner.Worktrees) == nil {
			tops = append(tops, inner.Worktrees...)
		}
	}
	return tops
}

// IndexDir is where, in the gate's home, disk.SurveyFolder keeps its indexes for the sandbox.
func IndexDir(gateHome string) string { return filepath.Join(stateDir(gateHome), "index") }

func stateDir(gateHome string) string { return filepath.Join(gateHome, "sandbox") }

// checkProject refuses folders that hold far more than a project.
func (p *Plan) checkProject(folders []string) error {
	for _, folder := range folders {
		info, err := os.Stat(folder)
		switch {
		case err != nil:
			return fmt.Errorf("cannot find the project: %w", err)
		case !info.IsDir():
			return fmt.Errorf("the project %s is not a folder", folder)
		case disk.Holds(folder, p.userHome):
			return fmt.Errorf("the project %s is or holds your home, which the sandbox never makes writable; start the agent in a project's own folder", folder)
		case disk.Holds(folder, systemTemp()) || disk.Holds(tempStore(), folder):
			return fmt.Errorf("the project %s is a temporary folder that other programs use; start the agent in a project's own folder", folder)
		}
	}
	return nil
}

func (p *Plan) createOwnFolders(identity string) error {
	sum := sha256.Sum256([]byte(identity + "\x00" + p.gateHome))
	name := fmt.Sprintf("%x", sum[:8])
	p.state = filepath.Join(stateDir(p.gateHome), name)
	err := os.MkdirAll(p.state, 0o700)
	if err != nil {
		return fmt.Errorf("cannot create the sandbox's folder in the gate's home: %w", err)
	}
	p.Temp, err = createTemp(name)
	if err != nil {
		return err
	}
	p.Cache, err = createCache(p.userHome, name, p.Temp)
	if err != nil {
		return err
	}
	p.Writable = append(p.Writable, p.Temp, p.Cache)
	return nil
}

// addWritable makes the paths writable. It skips one that passes through what is writable already, since
// a command could turn that into a link to anywhere.
func (p *Plan) addWritable(root string, paths []string) error {
	for _, path := range sortedSet(inRoot(root, paths)) {
		target, links := follow(path)
		if p.canWrite(target) || slices.ContainsFunc(links, p.canWrite) {
			continue
		}
		if !disk.Exists(target) {
			err := os.MkdirAll(target, 0o700)
			if err != nil {
				return fmt.Errorf("cannot create a folder that sandbox.write names: %w", err)
			}
		}
		p.Writable = append(p.Writable, target)
	}
	return nil
}

func (p *Plan) canWrite(path string) bool { return within(p.Writable, path) }

// CheckRoot says why an agent that was started in a folder can have no sandbox. Unlike NewPlan, it
// does not look through the project, so it is quick.
func CheckRoot(root, userHome string) error {
	p := Plan{userHome: disk.RealPath(userHome)}
	return p.checkProject([]string{disk.RealPath(root)})
}
