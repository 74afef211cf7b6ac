package local

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/assent/assent/test/check"

	"github.com/assent/assent/internal/util/console"
)

func TestGoRun(t *testing.T) {
	for path, want := range map[string]bool{
		"/tmp/go-build123/b001/exe/assent":                    true,
		"/cache/ab/" + strings.Repeat("ab", 32) + "-d/assent": true,
		"/home/ana/go-build/assent":                           false,
	} {
		if builtByGoRun(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
	dir := t.TempDir()
	t.Chdir(dir)
	build := &debug.BuildInfo{Path: "example.com/assent/cmd/assent", Main: debug.Module{Path: "example.com/assent"}}
	check.Equal(t, goRun(build), "go -C "+console.QuotePath(dir)+" run example.com/assent/cmd/assent")
	check.NoError(t, os.MkdirAll(filepath.Join("cmd", "assent"), 0o700))
	check.Equal(t, goRun(build), "go -C "+console.QuotePath(dir)+" run ./cmd/assent")
	build.Main.Version, build.Main.Sum = "v1.2.3", "h1:sum"
	check.Equal(t, goRun(build), "go run example.com/assent/cmd/assent@v1.2.3")
}
