//go:build unix

package disk

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/test/check"
)

func plantFiles(t *testing.T, root string, names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(root, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600))
		check.NoError(t, err)
	}
}

func wantPaths(t *testing.T, got []string, root string, want ...string) {
	t.Helper()
	for i := range want {
		want[i] = filepath.Join(root, want[i])
	}
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

func TestSurveyFindsSecretsAndWhatRunsLater(t *testing.T) {
	root := RealPath(t.TempDir())
	plantFiles(t, root, ".env", ".env.example", "a/b/tls.key", "a/.aws/config", "node_modules/x/test.pem", ".git/x.key",
		"venv/.env/bin/python", "plain.txt", "a/.vscode/tasks.json", ".github/workflows/ci.yml", ".github/README.md")
	err := errors.Join(os.Symlink("../plain.txt", root+"/a/.env"), os.Symlink("../../venv", root+"/a/b/.env"))
	check.NoError(t, err)
	survey, err := SurveyFolder(root, "")
	check.NoError(t, err)
	wantPaths(t, survey.Secrets, root, ".env", "a/b/tls.key", "a/.aws", "a/.env", "plain.txt")
	wantPaths(t, survey.RunsLater, root, ".git", "a/.vscode", ".github/workflows")
}

func TestSurveyIndexIsUsedAndNeverStale(t *testing.T) {
	root, cache := RealPath(t.TempDir()), t.TempDir()
	plantFiles(t, root, "a/b/c/main.go", "a/.env")
	expect := func(now time.Time, want ...string) {
		t.Helper()
		survey, err := surveyFolder(root, cache, now, maxEntries)
		if err != nil {
			t.Error(err)
		}
		wantPaths(t, survey.Secrets, root, want...)
	}
	indexed := func() int { return len(unchangedFolders(root, loadIndex(indexFile(cache, root)))) }

	expect(time.Unix(0, stampOf(root).changed), "a/.env")
	if indexed() != 0 {
		t.Error("folders that changed within the clock's tick were trusted")
	}
	later := time.Now().Add(time.Hour)
	expect(later, "a/.env")
	if indexed() != 4 {
		t.Errorf("the index has %d folders, want 4", indexed())
	}

	deep := root + "/a/b/c"
	before := stampOf(deep)
	for stampOf(deep) == before { // until the file system's clock has moved
		_ = os.Remove(deep + "/id_rsa")
		plantFiles(t, deep, "id_rsa")
	}
	_ = os.Chtimes(deep, time.Time{}, time.Unix(0, before.changed))
	var surveys sync.WaitGroup
	for range 8 {
		surveys.Go(func() { expect(later, "a/.env", "a/b/c/id_rsa") })
	}
	surveys.Wait()

	_ = os.Rename(root+"/a", root+"/z")
	expect(time.Now(), "z/.env", "z/b/c/id_rsa")
	_ = os.Truncate(indexFile(cache, root), 30)
	expect(later, "z/.env", "z/b/c/id_rsa")
}

func TestSurveyFailsPastItsBound(t *testing.T) {
	root, cache := t.TempDir(), t.TempDir()
	plantFiles(t, root, "a/1", "a/2", "a/3")
	later := time.Now().Add(time.Hour)
	for _, limit := range []int{3, 4, 3} { // the last is answered from the index
		_, err := surveyFolder(root, cache, later, limit)
		if errors.Is(err, ErrTooLarge) != (limit == 3) {
			t.Errorf("with a bound of %d: %v", limit, err)
		}
	}
}
