// Command mutate shows that the tests in internal/proof can fail. It breaks one guard of the gate
// at a time, and fails unless they name the invariant that the guard protects.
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

// mutation replaces the one place in a file that reads as guard.
type mutation struct {
	name, file, guard, broken string
	caughtBy                  []check
}

// check is a test, as -run selects it, and the invariant that it must report.
type check struct{ test, invariant string }

const chaos = "^TestChaos$/^sqlite$"

func mutations() []mutation {
	return []mutation{
		{
			name: "a running request can be claimed again", file: "internal/gate/claim.go",
			guard: "case repeated && r.Outcome == api.OutcomeRunning:", broken: "case sameArgs && r.Outcome == api.OutcomeRunning:",
			caughtBy: []check{{chaos, "no run twice"}, {"AreLinearizable$/^sqlite$", "linearizability"}},
		},
		{
			name: "any enrolled presser may decide", file: "internal/gate/decide.go",
			guard: "case !r.MayDecide(person):", broken: "case false:",
			caughtBy: []check{{chaos, "only the entitled decide"}},
		},
		{
			name: "any presser passes for the owner of a private chat", file: "internal/gate/decide.go",
			guard:    "\tvar r *approval.Request\n",
			broken:   "\tvar r *approval.Request\nif b.Tap != nil && b.Tap.Chat.Private() { b.Who.TelegramID = b.Tap.Chat.ID }\n",
			caughtBy: []check{{chaos, "no run without a valid approval"}},
		},
	}
}

func main() {
	failed := false
	for _, m := range mutations() {
		began := time.Now()
		if err := m.try(context.Background()); err != nil {
			failed = true
			fmt.Fprintf(os.Stderr, "FAIL    %s: %v\n", m.name, err)
			continue
		}
		fmt.Printf("caught  %s (%v)\n", m.name, time.Since(began).Round(time.Second))
		for _, c := range m.caughtBy {
			fmt.Printf("          by %q\n", c.invariant)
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
	// The tests' binary is also the gate that they start.
	tests := filepath.Join(scratch, "proof.test")
	if output, err := exec.CommandContext(ctx, "go", "test", "-c", "-vet=off", "-overlay", overlay, "-o", tests, "./internal/proof").CombinedOutput(); err != nil {
		return fmt.Errorf("it no longer builds; update it in scripts/mutate: %w\n%s", err, output)
	}
	for _, c := range m.caughtBy {
		output, err := exec.CommandContext(ctx, tests, "-test.run", c.test).CombinedOutput()
		if err := c.verdict(string(output), err); err != nil {
			return err
		}
	}
	return nil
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
	case !strings.Contains(output, "broken: "+c.invariant+":"):
		return fmt.Errorf("%s failed, but not on %q:\n%s", c.test, c.invariant, output)
	}
	return nil
}
