package chaos

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/assent/assent/test/check"
)

// The page lists tests in rows of the form: | `FOLDER` | `TestName`, `script.txtar` |
func TestEveryTestThatTheGuaranteesNameExists(t *testing.T) {
	root := os.DirFS("../..")
	page, err := fs.ReadFile(root, "docs/guarantees.md")
	check.NoError(t, err)
	row, name := regexp.MustCompile("^\\| `([a-z/]+)` \\|"), regexp.MustCompile("`(Test\\w+|\\w+\\.txtar)`")
	promises := strings.Split(string(page), "\n## P")
	if len(promises) != 1+9 {
		t.Fatalf("the page has %d promises", len(promises)-1)
	}
	for i, section := range promises {
		if i > 0 && !name.MatchString(section) {
			t.Errorf("promise %d names no test", i)
		}
		for line := range strings.Lines(section) {
			folder := "test/chaos"
			if match := row.FindStringSubmatch(line); match != nil {
				folder = match[1]
			}
			for _, match := range name.FindAllStringSubmatch(line, -1) {
				if !hasTest(t, root, folder, match[1]) {
					t.Errorf("%s has no %s", folder, match[1])
				}
			}
		}
	}
}

func hasTest(t *testing.T, root fs.FS, folder, name string) bool {
	if path.Ext(name) == ".txtar" {
		_, err := fs.Stat(root, path.Join(folder, "testdata", name))
		return err == nil
	}
	files, err := fs.Glob(root, path.Join(folder, "*_test.go"))
	check.NoError(t, err)
	for _, file := range files {
		source, err := fs.ReadFile(root, file)
		check.NoError(t, err)
		if strings.Contains(string(source), "\nfunc "+name+"(") {
			return true
		}
	}
	return false
}
