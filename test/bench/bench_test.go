package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/bench/load"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) {
	if os.Getenv(roleVariable) != "" {
		main()
		return
	}
	os.Exit(storetest.Main(m))
}

// The released version is left out, since a checkout may lack the history to build it from.
func TestEveryMeasureRunsAtItsSmallestAndLeavesOnlyProfiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark needs Linux")
	}
	storetest.Postgres(t) // skips the test if PostgreSQL is not installed
	profiles, scratch := t.TempDir(), check.Must(os.MkdirTemp("", "bench"))
	t.Cleanup(func() { check.NoError(t, os.Remove(scratch)) }) // which fails unless it is empty
	check.NoError(t, os.Chmod(scratch, 0o755))                 // for the user that PostgreSQL runs as
	t.Setenv("TMPDIR", scratch)

	var out strings.Builder
	err := run(t.Context(), append(strings.Fields(`-released= -on sqlite -only far,sqlite,idle,stored,large,stall,waiting,detached,history
		-rounds 1 -time 1ms -window 1ms -nodes 2 -waiters 8 -large 1 -detached 8 -history 1000 -profile`), profiles), &out)
	if err != nil {
		t.Fatalf("%v:\n%s", err, &out)
	}
	for _, row := range []string{
		"an empty query takes", "64 at a time", "the relay", "2 nodes over one", "alone, median", "without the pages of the program's file",
		"write of 29 KB", "3.8 MB at once", "the inbox is ready after", "8 waiting, over 1ms", "disk for each", "first page, median", "rate with none",
	} {
		if !regexp.MustCompile(regexp.QuoteMeta(row) + ` +\d`).MatchString(out.String()) {
			t.Errorf("no figure follows %q in:\n%s", row, &out)
		}
	}
	profile := check.Must(filepath.Glob(filepath.Join(profiles, "far.*.cpu")))
	if len(profile) != 1 || check.Must(os.Stat(profile[0])).Size() == 0 {
		t.Errorf("want one profile of the measure far, got %v", profile)
	}
}

func TestAWrongCommandLineSaysWhatIsRight(t *testing.T) {
	for line, advice := range map[string]string{
		"-only trip": "-only takes any of far,near,", "-on mysql": "-on takes any of sqlite,postgres", "far": "choose measures with -only",
		"-rounds 0": "more than zero", "-delay -1ms": "more than zero", "-history 1500": "a multiple of 1000",
	} {
		if _, err := parseSettings(strings.Fields(line)); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%s: got %v, want %q", line, err, advice)
		}
	}
}

func TestATargetIsJudgedRoundByRound(t *testing.T) {
	f := figures{today: {30, 80, 50}, released: {10, 20, 10}}
	for goal, want := range map[target]string{
		atLeast(4).times(released): "at least 4 × released: met, 4.00 (3.00 to 5.00)",
		atLeast(5).times(released): "at least 5 × released: MISSED, 4.00 (3.00 to 5.00)",
		atMost(50):                 "at most 50: met, 50.00 (30.00 to 80.00)",
		atMost(49):                 "at most 49: MISSED, 50.00 (30.00 to 80.00)",
		atMost(2).times(floor):     "at most 2 × floor: not measured",
	} {
		check.Equal(t, goal.judge(f), want)
	}
}

func TestACallThatSpansTheOpeningCountsAsStalled(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	warming := load.Timing{Start: at(0), Took: time.Second}
	ordinary := load.Timing{Start: at(3), Took: 2 * time.Second}
	spanning := load.Timing{Start: at(8), Took: 9 * time.Second}
	before, after := splitAt([]load.Timing{warming, ordinary, spanning}, at(2), at(10))
	check.Equal(t, fmt.Sprint(before, after), "[2s] [9s]")
}

// The clock is synctest's. Had a byte to wait for the one before it, each would be later than the last.
func TestTheRelayDelaysEachByteByTheSameTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const delay, gap, text = time.Second, time.Millisecond, "in order"
		from, database := io.Pipe()
		gate, to := io.Pipe()
		go copyLate(to, from, delay, func(due time.Time) { time.Sleep(time.Until(due)) })
		go func() {
			for i := range len(text) {
				_, _ = database.Write([]byte{text[i]})
				time.Sleep(gap)
			}
			_ = database.Close()
		}()
		start, received := time.Now(), make([]byte, 1)
		for i := range len(text) {
			check.Must(gate.Read(received))
			check.Equal(t, received[0], text[i])
			check.Equal(t, time.Since(start), delay+time.Duration(i)*gap)
		}
	})
}

func TestMedian(t *testing.T) {
	if odd, even := median([]float64{9, 1, 2}), median([]float64{9, 1, 2, 4}); odd != 2 || even != 3 {
		t.Errorf("got %v and %v, want 2 and 3", odd, even)
	}
}
