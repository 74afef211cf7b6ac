// Package sdktest installs the SDKs as a user would: from a built package, outside the checkout.
package sdktest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/assent/assent/scripts/pinned"
	"github.com/assent/assent/scripts/sdkbuild"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

// TypeScript returns a project's folder with the npm package installed in it. The frameworks, and
// whatever else the SDK is developed with, are found in the folder above.
func TypeScript(tb testing.TB) (project string) {
	tb.Helper()
	frameworks := testenv.Set(tb, sdkbuild.TypeScript)
	built, err := build(tb).NPMPackage(tb.Context())
	check.NoError(tb, err)
	top := tb.TempDir()
	project = filepath.Join(top, "project")
	check.NoError(tb, os.Mkdir(project, 0o700))
	check.NoError(tb, os.WriteFile(filepath.Join(project, "package.json"), []byte(`{"private": true, "type": "module"}`), 0o600))
	install := exec.CommandContext(tb.Context(), "npm", "install", "--offline", "--no-audit", "--no-fund", save(tb, built))
	install.Dir = project
	check.NoError(tb, pinned.Run(install))
	check.NoError(tb, os.Symlink(filepath.Join(frameworks, "node_modules"), filepath.Join(top, "node_modules")))
	return project
}

// Python returns a folder with the wheel installed in it, to put on PYTHONPATH.
func Python(tb testing.TB) (packages string) {
	tb.Helper()
	tools := testenv.Set(tb, sdkbuild.PythonTools)
	built, err := build(tb).Wheel(tb.Context())
	check.NoError(tb, err)
	packages = tb.TempDir()
	python := filepath.Join(tools, "bin", "python")
	install := exec.CommandContext(tb.Context(), python, "-I", "-m", "pip", "install", "--no-index", "--target", packages, save(tb, built))
	check.NoError(tb, pinned.Run(install))
	return packages
}

func build(tb testing.TB) sdkbuild.Build {
	tb.Helper()
	return sdkbuild.Build{Checkout: testenv.Checkout(tb), Version: "1.2.3", Date: time.Now()}
}

func save(tb testing.TB, built sdkbuild.Package) (path string) {
	tb.Helper()
	path = filepath.Join(tb.TempDir(), built.Name)
	check.NoError(tb, os.WriteFile(path, built.Data, 0o600))
	return path
}
