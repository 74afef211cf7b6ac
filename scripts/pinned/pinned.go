// Package pinned installs the sets of npm and conda-forge packages that tests, checks and releases
// use. Each lives in the user's cache, in one folder for each content of the file that pins it.
package pinned

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Set is some packages at fixed versions.
type Set struct {
	// Dir holds node_modules, or for a conda environment, bin. It is whole, or absent.
	Dir string
	// Installer is the program that Install needs.
	Installer string

	source string
}

// Find reads a set's source: a folder with a package-lock.json, or a conda environment's .yml file.
func Find(source string) (Set, error) {
	source, err := filepath.Abs(source)
	if err != nil {
		return Set{}, err
	}
	set, pins := Set{source: source, Installer: "npm"}, filepath.Join(source, "package-lock.json")
	name, isConda := strings.CutSuffix(filepath.Base(source), ".yml")
	if isConda {
		set.Installer, pins = "micromamba", source
	}
	content, err := os.ReadFile(pins)
	if err != nil {
		return Set{}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return Set{}, err
	}
	sum := sha256.Sum256(content)
	set.Dir = filepath.Join(cache, "assent-test", fmt.Sprintf("%s-%x", name, sum[:8]))
	return set, nil
}

// Ensure returns the Dir of a source's set, and installs it first if need be.
func Ensure(ctx context.Context, source string) (dir string, err error) {
	set, err := Find(source)
	if err != nil {
		return "", err
	}
	if set.Installed() {
		return set.Dir, nil
	}
	return set.Dir, set.Install(ctx)
}

// Installed reports whether the set is ready for use.
func (s Set) Installed() bool {
	_, err := os.Stat(s.Dir)
	return err == nil
}

// Install works in a folder of its own, which a conda environment cannot be moved from, and makes
// Dir a link to it at the end. Of several processes that install at once, the first to finish wins.
func (s Set) Install(ctx context.Context) error {
	if _, err := exec.LookPath(s.Installer); err != nil {
		return fmt.Errorf("%s needs %s; install that, and put it on the PATH", s.source, s.Installer)
	}
	if err := os.MkdirAll(filepath.Dir(s.Dir), 0o700); err != nil {
		return err
	}
	own, err := os.MkdirTemp(filepath.Dir(s.Dir), filepath.Base(s.Dir)+".")
	if err != nil {
		return err
	}
	err = s.installAt(ctx, filepath.Join(own, "set"))
	if err == nil {
		err = os.Symlink(filepath.Join(own, "set"), s.Dir)
	}
	if err == nil {
		return nil
	}
	_ = os.RemoveAll(own) // only a cache is the worse for it
	if s.Installed() {
		return nil
	}
	return fmt.Errorf("install %s: %w", s.source, err)
}

func (s Set) installAt(ctx context.Context, dir string) error {
	if s.Installer == "micromamba" {
		return Run(exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", dir, "--file", s.source))
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for _, name := range []string{"package.json", "package-lock.json"} {
		content, err := os.ReadFile(filepath.Join(s.source, name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	npm := exec.CommandContext(ctx, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	npm.Dir = dir
	return Run(npm)
}

// Run runs a command, and puts its output in the error if it fails.
func Run(command *exec.Cmd) error {
	output, err := command.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}
