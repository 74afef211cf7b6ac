package testenv

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// NPM returns the folder that holds the node_modules of the pinned set testdata/npm/NAME.
// Sets live in the user's cache, one folder for each lock file. A set that is not there is
// installed only when CI or ASSENT_TEST_INSTALL is set, and is otherwise Missing.
func NPM(tb testing.TB, name string) (dir string) {
	tb.Helper()
	if _, err := exec.LookPath("node"); err != nil {
		Missing(tb, "Node.js, and ASSENT_TEST_INSTALL=1 to install the npm set "+name)
	}
	source, dir, err := locateSet(name)
	if err != nil {
		tb.Fatalf("finding the npm set %s: %v", name, err)
	}
	if installed(dir) {
		return dir
	}
	if os.Getenv("CI") == "" && os.Getenv("ASSENT_TEST_INSTALL") == "" {
		Missing(tb, "the npm set "+name+" (ASSENT_TEST_INSTALL=1 installs it)")
	}
	if err := install(tb, source, dir); err != nil {
		tb.Fatalf("installing the npm set %s: %v", name, err)
	}
	return dir
}

// locateSet returns where a set is pinned, and where it belongs once installed.
func locateSet(name string) (source, dir string, err error) {
	root, err := os.Getwd()
	if err != nil {
		return "", "", err
	}
	for !exists(filepath.Join(root, "go.mod")) && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	source = filepath.Join(root, "testdata", "npm", name)
	lock, err := os.ReadFile(filepath.Join(source, "package-lock.json"))
	if err != nil {
		return "", "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", "", err
	}
	sum := sha256.Sum256(lock)
	return source, filepath.Join(cache, "assent-test", fmt.Sprintf("%s-%x", name, sum[:8])), nil
}

// install works in a folder of its own and renames it at the end, so dir is whole or absent.
// Of several processes that install at once, the first to finish wins.
func install(tb testing.TB, source, dir string) error {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), "installing-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := os.CopyFS(scratch, os.DirFS(source)); err != nil {
		return err
	}
	npm := exec.CommandContext(tb.Context(), "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	npm.Dir = scratch
	if output, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm ci: %w\n%s", err, output)
	}
	if err := os.Rename(scratch, dir); err != nil && !installed(dir) {
		return err
	}
	return nil
}

func installed(dir string) bool { return exists(filepath.Join(dir, "node_modules")) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
