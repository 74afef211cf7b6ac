package main

import (
	"path/filepath"
	"testing"

	"github.com/assent/assent/scripts/sdkbuild"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

// test/sdk puts these packages to work. This is about the files that a release makes of them.
func TestReleasingTheSDKs(t *testing.T) {
	testenv.Set(t, sdkbuild.TypeScript)
	python := filepath.Join(testenv.Set(t, sdkbuild.PythonTools), "bin", "python")
	t.Setenv("SOURCE_DATE_EPOCH", "1900000000")
	dist, again := t.TempDir(), t.TempDir()
	check.NoError(t, run(checkout, "v1.2.3-rc.1", "npm,wheel", dist))
	check.NoError(t, run(checkout, "v1.2.3-rc.1", "npm,wheel", again))
	const npmPackage, wheel = "assent-1.2.3-rc.1.tgz", "assent-1.2.3rc1-py3-none-any.whl"
	check.Contains(t, sh(t, dist, `cmp SHA256SUMS "$1/SHA256SUMS"; sha256sum -c SHA256SUMS`, again), npmPackage+": OK", wheel+": OK")

	installed := sh(t, t.TempDir(), `echo '{}' >package.json
		npm install --silent --offline --no-audit --no-fund "$1"
		ls node_modules
		node --input-type=module -e 'import { Assent } from "assent"; console.log(Assent.name)'`, filepath.Join(dist, npmPackage))
	check.Equal(t, installed, "assent\nAssent\n")
	installed = sh(t, t.TempDir(), `"$1" -m pip install --quiet --root-user-action=ignore --no-index --target . "$2"
		ls assent/py.typed
		"$1" -S -c 'from assent import Assent; print(Assent.__name__)'`, python, filepath.Join(dist, wheel))
	check.Equal(t, installed, "assent/py.typed\nAssent\n")
}
