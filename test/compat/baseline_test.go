package compat

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

var written = flag.String("write", "", "first write the baseline of this `release`")

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

// eachBaseline tests against one file of every release. With -write, it first stores what today gives.
func eachBaseline(t *testing.T, name string, today func() []byte, test func(t *testing.T, baseline []byte)) {
	t.Helper()
	if *written != "" {
		dir := filepath.Join("testdata", *written)
		check.NoError(t, os.MkdirAll(dir, 0o755))
		check.NoError(t, os.WriteFile(filepath.Join(dir, name), today(), 0o644))
	}
	releases, err := os.ReadDir("testdata")
	if len(releases) == 0 {
		t.Fatalf("there is no baseline: %v", err)
	}
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			baseline, err := os.ReadFile(filepath.Join("testdata", release.Name(), name))
			if len(baseline) == 0 {
				t.Fatalf("%s is missing or empty: %v", name, err)
			}
			test(t, baseline)
		})
	}
}

// lost lists the lines of before that are not in after.
func lost(before, after []string) []string {
	kept := slices.Sorted(slices.Values(after))
	return slices.DeleteFunc(slices.Clone(before), func(line string) bool {
		_, found := slices.BinarySearch(kept, line)
		return found
	})
}

func lines(text []byte) []string { return strings.Split(strings.TrimSpace(string(text)), "\n") }

func text(lines []string) []byte { return []byte(strings.Join(lines, "\n") + "\n") }

func report(t *testing.T, what string, breaks []string) {
	t.Helper()
	if len(breaks) > 0 {
		t.Errorf("%s:\n%s", what, text(breaks))
	}
}

// migrationSums gives each file's position too, since a database records only how many it has had.
func migrationSums(t *testing.T, dir fs.FS) (sums []string) {
	names, err := fs.Glob(dir, "*.sql")
	check.NoError(t, err)
	for i, name := range names {
		content, err := fs.ReadFile(dir, name)
		check.NoError(t, err)
		sums = append(sums, fmt.Sprintf("%d %s %x", i+1, name, sha256.Sum256(content)))
	}
	return sums
}

func TestReleasedMigrationsNeverChange(t *testing.T) {
	now := migrationSums(t, os.DirFS("../../internal/store/migrations"))
	eachBaseline(t, "migrations.txt", func() []byte { return text(now) }, func(t *testing.T, baseline []byte) {
		report(t, "these released migrations were edited or moved; undo that, and add a new file after the last", lost(lines(baseline), now))
	})
}

func TestAChangedMigrationIsCaught(t *testing.T) {
	one, two := &fstest.MapFile{Data: []byte("one")}, &fstest.MapFile{Data: []byte("two")}
	released := migrationSums(t, fstest.MapFS{"1.sql": one, "3.sql": two})
	for change, now := range map[string]fstest.MapFS{
		"edited":   {"1.sql": one, "3.sql": one},
		"removed":  {"1.sql": one},
		"inserted": {"1.sql": one, "2.sql": one, "3.sql": two},
		"appended": {"1.sql": one, "3.sql": two, "4.sql": one},
	} {
		if breaks := lost(released, migrationSums(t, now)); (len(breaks) == 0) != (change == "appended") {
			t.Errorf("%s: %q", change, breaks)
		}
	}
}
