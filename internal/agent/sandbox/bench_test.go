//go:build linux

package sandbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

// BenchmarkConfine runs `true` under the real program and under a bare bwrap by turns, and reports
// the ratio of their medians.
func BenchmarkConfine(b *testing.B) {
	program := b.TempDir() + "/assent"
	build := exec.Command("go", "build", "-o", program, "../../../cmd/assent")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	for _, size := range [][2]int{{100, 10}, {50_000, 500}, {50_000, 5000}} {
		files, folders := size[0], size[1]
		b.Run(fmt.Sprintf("%d files in %d folders", files, folders), func(b *testing.B) {
			s := newScene(b, nil)
			s.outside("mkdir ~/.ssh; touch .env ~/.netrc")
			for i := range files {
				folder := fmt.Sprintf("%s/%d/%d", s.project, i%folders/50, i%folders)
				s.must(os.MkdirAll(folder, 0o700))
				s.must(os.WriteFile(fmt.Sprintf("%s/%d.go", folder, i), nil, 0o600))
			}
			s.outside("git add -A") // the index is read too
			timed := func(argv ...string) time.Duration {
				began := time.Now()
				s.succeed(s.command(s.project, argv...))
				return time.Since(began)
			}
			var bare, confined []time.Duration
			for b.Loop() {
				bare = append(bare, timed("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-user", "--unshare-pid", "--unshare-net", "true"))
				confined = append(confined, timed(program, "sandbox", "run", "--home", s.gate, "--root", s.project, "--", "true"))
			}
			b.ReportMetric(median(bare), "bwrap-ms")
			b.ReportMetric(median(confined), "confined-ms")
			b.ReportMetric(median(confined)/median(bare), "x-bwrap")
		})
	}
}

func median(times []time.Duration) (milliseconds float64) {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
