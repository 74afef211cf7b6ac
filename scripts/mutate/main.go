// Command mutate shows that the tests of the guarantees can fail. It breaks one guard of the gate
// at a time, and fails unless the test that holds that guard says so. With an argument, it tries
// only the mutations whose names hold that text.
//
// The broken file exists only in a build overlay, so the product has no switch for it, and the
// checkout is never changed. Run it from the root of the checkout.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func main() {
	chosen := named(strings.Join(os.Args[1:], " "))
	if len(chosen) == 0 {
		fmt.Fprintln(os.Stderr, "no mutation has that in its name; the files of scripts/mutate list them")
		os.Exit(2)
	}
	failed := false
	for _, m := range chosen {
		began := time.Now()
		if err := m.try(context.Background()); err != nil {
			failed = true
			fmt.Fprintf(os.Stderr, "FAIL    %s: %v\n", m.name, err)
			continue
		}
		fmt.Printf("caught  %s (%v)\n", m.name, time.Since(began).Round(time.Second))
		for _, c := range m.caughtBy {
			fmt.Printf("          by %q\n", c.label)
		}
	}
	if failed {
		os.Exit(1)
	}
}

func (m mutation) try(ctx context.Context) (err error) {
	scratch, err := os.MkdirTemp("", "assent-mutate-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	overlay, err := m.writeOverlay(scratch)
	if err != nil {
		return err
	}
	for _, c := range m.caughtBy {
		if err := c.run(ctx, overlay, filepath.Join(scratch, "tests")); err != nil {
			return err
		}
	}
	return nil
}

// run builds the check's tests into a binary, which is also the gate that they start, and runs them.
func (c check) run(ctx context.Context, overlay, binary string) error {
	output, err := exec.CommandContext(ctx, "go", "test", "-c", "-vet=off", "-overlay", overlay, "-o", binary, c.pkg).CombinedOutput()
	if err != nil {
		return fmt.Errorf("it no longer builds; update it in scripts/mutate: %w\n%s", err, output)
	}
	tests := exec.CommandContext(ctx, binary, "-test.run", c.test)
	tests.Dir = c.pkg // where their testdata is
	output, err = tests.CombinedOutput()
	return c.verdict(string(output), err)
}

func (m mutation) apply(source string) (string, error) {
	if places := strings.Count(source, m.guard); places != 1 {
		return "", fmt.Errorf("it no longer applies, since %s has %q in %d places; update it in scripts/mutate", m.file, m.guard, places)
	}
	return strings.Replace(source, m.guard, m.broken, 1), nil
}

func (m mutation) writeOverlay(dir string) (path string, err error) {
	source, err := os.ReadFile(m.file)
	if err != nil {
		return "", fmt.Errorf("%w; run this from the root of the checkout", err)
	}
	broken, err := m.apply(string(source))
	if err != nil {
		return "", err
	}
	file, path := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json")
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {m.file: file}})
	return path, errors.Join(err, os.WriteFile(file, []byte(broken), 0o600), os.WriteFile(path, overlay, 0o600))
}

// verdict takes a test that failed for any other reason as no catch.
func (c check) verdict(output string, failure error) error {
	switch {
	case failure == nil:
		return fmt.Errorf("%s passed all the same", c.test)
	case !strings.Contains(output, c.says):
		return fmt.Errorf("%s failed, but not on %q:\n%s", c.test, c.label, output)
	}
	return nil
}
