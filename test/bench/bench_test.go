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

func TestOneShortRoundGivesBothFiguresAndAProfile(t *testing.T) {
	var out strings.Builder
	dir := t.TempDir()
	profile := filepath.Join(dir, "gate.prof")
	check.NoError(t, run(t.Context(), []string{"-rounds", "1", "-time", "1ms", "-dir", dir, "-only", "trip,history", "-history", "1000", "-cpuprofile", profile}, &out))
	if !regexp.MustCompile(`alone, median( +[\d.]+ ms){2} +\d.*\n.*64 at a time( +[1-9]\d*/s){2} +\d.*\nwith 1000 stored`).MatchString(out.String()) {
		t.Errorf("a figure is missing:\n%s", &out)
	}
	left, _ := filepath.Glob(filepath.Join(dir, "*"))
	if info, err := os.Stat(profile); err != nil || info.Size() == 0 || len(left) != 1 {
		t.Errorf("want only a profile left, got %v (%v)", left, err)
	}
}

func TestMedian(t *testing.T) {
	if odd, even := median([]float64{9, 1, 2}), median([]float64{9, 1, 2, 4}); odd != 2 || even != 3 {
		t.Errorf("got %v and %v, want 2 and 3", odd, even)
	}
}
