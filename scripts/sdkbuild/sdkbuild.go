// Package sdkbuild makes the npm package and the wheel, for a release and for the tests alike. It
// works on a copy of each SDK, with pinned tools, so the same source gives the same bytes.
package sdkbuild

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/assent/assent/scripts/pinned"
)

// The SDKs' folders, and the pinned tools of Python's. TypeScript's are in its own package-lock.json.
const (
	TypeScript  = "sdk/typescript"
	Python      = "sdk/python"
	PythonTools = "testdata/conda/python-tools.yml"
)

// Build is one version of one checkout's SDKs.
type Build struct {
	Checkout string
	Version  string    // such as "1.2.3"
	Date     time.Time // of the files in the wheel; npm has a fixed one
}

// Package is a file that npm or pip can install.
type Package struct {
	Name string
	Data []byte
}

// NPMPackage builds the TypeScript SDK.
func (b Build) NPMPackage(ctx context.Context) (Package, error) {
	tools, err := pinned.Ensure(ctx, filepath.Join(b.Checkout, TypeScript))
	if err != nil {
		return Package{}, err
	}
	return b.inCopyOf(TypeScript, func(source, out string) error {
		if err := b.stamp(filepath.Join(source, "package.json"), `"version": "%s"`); err != nil {
			return err
		}
		if err := os.Symlink(filepath.Join(tools, "node_modules"), filepath.Join(source, "node_modules")); err != nil {
			return err
		}
		pack := exec.CommandContext(ctx, "npm", "pack", "--offline", "--pack-destination", out)
		pack.Dir = source
		return pinned.Run(pack)
	})
}

// Wheel builds the Python SDK.
func (b Build) Wheel(ctx context.Context) (Package, error) {
	tools, err := pinned.Ensure(ctx, filepath.Join(b.Checkout, PythonTools))
	if err != nil {
		return Package{}, err
	}
	return b.inCopyOf(Python, func(source, out string) error {
		if err := b.stamp(filepath.Join(source, "pyproject.toml"), "\nversion = \"%s\""); err != nil {
			return err
		}
		build := exec.CommandContext(ctx, filepath.Join(tools, "bin", "python"), "-I", "-m", "build", "--wheel", "--no-isolation", "--outdir", out, source)
		build.Env = append(os.Environ(), "SOURCE_DATE_EPOCH="+strconv.FormatInt(b.Date.Unix(), 10))
		return pinned.Run(build)
	})
}

// inCopyOf returns the one file that build leaves in out.
func (b Build) inCopyOf(sdk string, build func(source, out string) error) (Package, error) {
	scratch, err := os.MkdirTemp("", "assent-sdk-")
	if err != nil {
		return Package{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	source, out := filepath.Join(scratch, "source"), filepath.Join(scratch, "out")
	if err := CopySource(source, filepath.Join(b.Checkout, sdk)); err != nil {
		return Package{}, err
	}
	if err := os.Mkdir(out, 0o700); err != nil {
		return Package{}, err
	}
	if err := build(source, out); err != nil {
		return Package{}, fmt.Errorf("build %s: %w", sdk, err)
	}
	made, err := os.ReadDir(out)
	if err != nil {
		return Package{}, err
	}
	if len(made) != 1 {
		return Package{}, fmt.Errorf("the build of %s left %d files, and not one", sdk, len(made))
	}
	data, err := os.ReadFile(filepath.Join(out, made[0].Name()))
	return Package{made[0].Name(), data}, err
}

// stamp puts the version in place of the checkout's 0.0.0, which the manifest spells in this format.
func (b Build) stamp(manifest, format string) error {
	content, err := os.ReadFile(manifest)
	if err != nil {
		return err
	}
	unstamped := fmt.Appendf(nil, format, "0.0.0")
	if !bytes.Contains(content, unstamped) {
		return fmt.Errorf("%s lacks %q; put that back, since a build sets the version", filepath.Base(manifest), unstamped)
	}
	return os.WriteFile(manifest, bytes.Replace(content, unstamped, fmt.Appendf(nil, format, b.Version), 1), 0o644)
}

// leftovers are the folders that tools leave among sources.
var leftovers = []string{"node_modules", "dist", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".venv"}

// CopySource copies a folder without what tools have left in it.
func CopySource(to, from string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		leftover := slices.Contains(leftovers, entry.Name())
		switch {
		case leftover && entry.IsDir():
			return fs.SkipDir
		case leftover:
			return nil
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o755)
		}
		content, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, name), content, 0o644)
	})
}
