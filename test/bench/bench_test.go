package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) {
	if os.Getenv(roleVariable) != "" {
		main()
		return
	}
	os.Exit(storetest.Main(m))
}

func TestOneShortRoundGivesFiguresAndAProfile(t *testing.T) {
	var out strings.Builder
	dir := t.TempDir()
	check.NoError(t, run(t.Context(), []string{"-rounds", "1", "-time", "1ms", "-only", "sqlite", "-released", "", "-profile", dir}, &out))
	if !regexp.MustCompile(`64 at a time +[1-9]\d* +- +[1-9]`).MatchString(out.String()) {
		t.Errorf("a figure is missing:\n%s", &out)
	}
	check.Equal(t, len(check.Must(filepath.Glob(filepath.Join(dir, "sqlite.*.cpu")))), 1)
}

func TestMedian(t *testing.T) {
	if odd, even := median([]float64{9, 1, 2}), median([]float64{9, 1, 2, 4}); odd != 2 || even != 3 {
		t.Errorf("got %v and %v, want 2 and 3", odd, even)
	}
}
