package server

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/assent/assent/test/check"
)

func TestPublishingNeedsNoHardLinksAndReplacesNothing(t *testing.T) {
	refused := func(_, _ string) error { return fs.ErrPermission } // as FAT answers a link
	for disk, ways := range map[string][]namer{
		"with hard links":          {os.Link},
		"without hard links":       {refused, renameExclusive, reserveAndRename},
		"with only a plain rename": {refused, refused, reserveAndRename},
	} {
		t.Run(disk, func(t *testing.T) {
			dir := t.TempDir()
			name := filepath.Join(dir, "backup.db")
			publishText := func(text string) error {
				finished := filepath.Join(dir, text)
				check.NoError(t, os.WriteFile(finished, []byte(text), 0o600))
				return publishBy(finished, name, ways...)
			}

			if err := publishBy(filepath.Join(dir, "missing"), name, ways...); err == nil || exists(name) {
				t.Fatalf("a failure gave %v, and left a file: %v", err, exists(name))
			}
			check.NoError(t, publishText("first"))
			if err := publishText("second"); !errors.Is(err, fs.ErrExist) {
				t.Errorf("for a name that is taken: %v", err)
			}
			if text, err := os.ReadFile(name); string(text) != "first" {
				t.Errorf("the file holds %q (%v)", text, err)
			}
		})
	}
}
