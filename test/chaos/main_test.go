package chaos

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/assent/assent/internal/cli"
	"github.com/assent/assent/internal/store/storetest"
)

var (
	long = flag.Bool("long", false, "run the long forms")
	seed = flag.Uint64("seed", 1, "seed of every random choice")
)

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

func byForm[T any](short, longForm T) T {
	if *long {
		return longForm
	}
	return short
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func arguments(label string) json.RawMessage { return fmt.Appendf(nil, `{"label":%q}`, label) }
