package chaos

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/assent/assent/internal/cli"
	"github.com/assent/assent/internal/store/storetest"
)

var (
	long = flag.Bool("long", false, "run the long forms")
	seed = flag.Uint64("seed", 1, "seed of every random choice")
)

// patience bounds each wait for a condition. Only a failing test uses it up.
const patience = 3 * time.Minute

// TestMain is also the gate, so that the processes under test are built with the tests' own flags.
func TestMain(m *testing.M) {
	if os.Args[0] != "assent" {
		os.Exit(storetest.Main(m))
	}
	go func() { // a gate must not outlive a test that was killed
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	os.Exit(cli.Main(""))
}

// eventually polls for what another process does, and reports whether it came about.
func eventually(holds func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 250*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !eventually(holds) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func byForm[T any](short, longForm T) T {
	if *long {
		return longForm
	}
	return short
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func arguments(label string) json.RawMessage { return fmt.Appendf(nil, `{"label":%q}`, label) }
