package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/assent/assent/scripts/pinned"
)

// NPM returns the folder that holds the node_modules of the pinned set testdata/npm/NAME.
func NPM(tb testing.TB, name string) (dir string) {
	tb.Helper()
	return Set(tb, "testdata/npm/"+name)
}

// Conda returns the folder that holds the bin of the pinned environment testdata/conda/NAME.yml.
func Conda(tb testing.TB, name string) (dir string) {
	tb.Helper()
	return Set(tb, "testdata/conda/"+name+".yml")
}

// Set returns the folder of a pinned set, whose source is a path in the checkout. A set that is not
// there is installed only when CI or ASSENT_TEST_INSTALL is set, and is otherwise Missing.
func Set(tb testing.TB, source string) (dir string) {
	tb.Helper()
	set, err := pinned.Find(filepath.Join(Checkout(tb), source))
	if err != nil {
		tb.Fatalf("finding the packages of %s: %v", source, err)
	}
	what := set.Installer + ", and ASSENT_TEST_INSTALL=1 to install the packages of " + source
	if _, err := exec.LookPath(set.Installer); err != nil {
		Missing(tb, what)
	}
	if set.Installed() {
		return set.Dir
	}
	if os.Getenv("CI") == "" && os.Getenv("ASSENT_TEST_INSTALL") == "" {
		Missing(tb, what)
	}
	if err := set.Install(tb.Context()); err != nil {
		tb.Fatal(err)
	}
	return set.Dir
}

// Checkout is the top of the checkout that the test runs in.
func Checkout(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for !exists(filepath.Join(dir, "go.mod")) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
