// Package agenttest runs the real coding agents, as pinned in testdata/npm, against a scripted
// model. An agent gets an empty environment, a scratch home, a dummy key and no network but loopback.
package agenttest

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/assent/assent/test/testenv"
)

// insideVariable is set in the copy of the test binary that runs in the namespace.
const insideVariable = "ASSENT_TEST_ISOLATED"

// Isolate runs test in a network namespace that has only loopback, after installing the npm sets
// that it needs. Whatever test starts is in that namespace too.
//
// The test binary is started again there, for this one test. So call Isolate first in a test or a
// subtest, and do all the work in the function.
func Isolate(t *testing.T, sets []string, test func(*testing.T)) {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		if err := raiseLoopback(); err != nil {
			t.Fatalf("bringing loopback up: %v", err)
		}
		test(t)
		return
	}
	for _, set := range sets {
		testenv.NPM(t, set)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	inside := exec.CommandContext(t.Context(), self, "-test.v", "-test.run="+only)
	var output bytes.Buffer
	inside.Env, inside.Stdout, inside.Stderr = append(os.Environ(), insideVariable+"=1"), &output, &output
	if err := startIsolated(inside); err != nil {
		testenv.Missing(t, "a network namespace ("+err.Error()+")")
	}
	// Each line is marked, so that none reads as this binary's own report.
	err = inside.Wait()
	shown := "| " + strings.ReplaceAll(output.String(), "\n", "\n| ")
	switch {
	case err == nil && strings.Contains(shown, "--- SKIP: "+t.Name()+" ("):
		t.Skipf("in the namespace:\n%s", shown)
	case err != nil || !strings.Contains(shown, "--- PASS: "+t.Name()+" ("):
		t.Fatalf("in the namespace (%v):\n%s", err, shown)
	}
}

// requireIsolation ends a test that could reach more than loopback.
func requireIsolation(tb testing.TB) {
	tb.Helper()
	links, err := net.Interfaces()
	if err != nil || os.Getenv(insideVariable) == "" {
		tb.Fatalf("an agent may run only inside Isolate (%v)", err)
	}
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			tb.Fatalf("an agent may run only with loopback, and %s is up", link.Name)
		}
	}
}
