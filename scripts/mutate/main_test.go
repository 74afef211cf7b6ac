package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestEveryMutationStillAppliesAndBuilds(t *testing.T) {
	t.Chdir("../..")
	for _, m := range mutations() {
		overlay, err := m.writeOverlay(t.TempDir())
		if err != nil {
			t.Errorf("%s: %v", m.name, err)
			continue
		}
		build := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "./"+filepath.Dir(m.file))
		output, err := build.CombinedOutput()
		if err != nil {
			t.Errorf("%s: %v\n%s", m.name, err, output)
		}
	}
}

func TestAGuardMustStandInExactlyOnePlace(t *testing.T) {
	m := mutation{guard: "a", broken: "b"}
	for source, want := range map[string]string{"x": "", "aa": "", "xa": "xb"} {
		if got, err := m.apply(source); got != want || (err == nil) != (want != "") {
			t.Errorf("%q became %q, %v", source, got, err)
		}
	}
}

func TestOnlyTheNamedInvariantIsACatch(t *testing.T) {
	c, failed := chaos("no run twice"), errors.New("exit status 1")
	if err := c.verdict("broken: no run twice: it ran 2 times", failed); err != nil {
		t.Error(err)
	}
	if c.verdict("PASS", nil) == nil || c.verdict("broken: the audit agrees: …", failed) == nil {
		t.Error("a pass, or another failure, counted as a catch")
	}
}
