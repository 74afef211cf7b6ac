package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/test/check"
)

const checkout = "../.."

func TestMistakesAreRefusedBeforeAnyBuild(t *testing.T) {
	empty, used := t.TempDir(), t.TempDir()
	check.NoError(t, os.WriteFile(filepath.Join(used, "SHA256SUMS"), nil, 0o600))
	for _, c := range []struct{ checkout, version, targets, out, want string }{
		{checkout, "", allTargets, empty, "give a version"},
		{checkout, "v1.2.3 -X main.other=1", allTargets, empty, "give a version"},
		{checkout, "1.2.3", "linux/amd64, macos/arm64", empty, `no target "macos/arm64"`},
		{checkout, "1.2.3", allTargets, used, "is not empty"},
		{empty, "1.2.3", allTargets, empty, "at the top of the checkout"},
	} {
		if err := run(c.checkout, c.version, c.targets, c.out); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAZipHoldsItsFilesAsOfTheDate(t *testing.T) {
	date := time.Date(2030, time.March, 4, 12, 0, 0, 0, time.UTC)
	packed, err := zipOf(under("top", []file{{"docs/cli.md", plain, nil}, {"assent.exe", executable, []byte("MZ")}}), date)
	check.NoError(t, err)
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	check.NoError(t, err)
	if data, err := fs.ReadFile(archive, "top/assent.exe"); string(data) != "MZ" {
		t.Errorf("got %q, %v", data, err)
	}
	for _, f := range archive.File {
		if !f.Modified.Equal(date) {
			t.Errorf("%s is dated %v", f.Name, f.Modified)
		}
	}
}
