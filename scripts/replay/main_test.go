//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/test/testenv"
)

func TestAReplayCountsTapsByCause(t *testing.T) {
	if _, err := exec.LookPath("bwrap"); err != nil {
		testenv.Missing(t, "bwrap")
	}
	program := filepath.Join(t.TempDir(), "assent")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "../../cmd/assent").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, c := range map[string]struct {
		options options
		want    []string
	}{
		"once": {options{}, []string{
			"20.00 2 rule network", "20.00 2 rule push", "10.00 1 would leave the sandbox: Git's settings", "50.00 5 in all",
			"10 calls: 4 confined, 1 refused. Of 2 labelled high risk, 1 ran with no card.",
		}},
		"session":    {options{session: true}, []string{"10.00 1 rule network", "20.00 2 rule push", "40.00 4 in all"}},
		"no sandbox": {options{session: true, noSandbox: true}, []string{"30.00 3 no rule", "60.00 6 in all", "0 confined", "0 ran with no card"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.options.file, c.options.program = "testdata/calls.jsonl", program
			var out strings.Builder
			if err := run(t.Context(), c.options, &out); err != nil {
				t.Fatal(err)
			}
			for _, want := range c.want {
				if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
					t.Errorf("want %q in:\n%s", want, &out)
				}
			}
		})
	}
}

func TestABadLineIsNamed(t *testing.T) {
	for text, want := range map[string]string{"\n{": "line 2", `{"tool":"Bash","args":{},"cwd":"src"}`: "line 1: a call needs", "": "no calls"} {
		file := filepath.Join(t.TempDir(), "calls.jsonl")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := readCalls(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
