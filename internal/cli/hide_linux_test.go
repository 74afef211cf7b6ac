package cli

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/assent/assent/test/check"
)

func TestAHiddenProcessIsNotDumpable(t *testing.T) {
	t.Cleanup(func() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0) })
	check.NoError(t, hideProcess())
	if dumpable, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0); dumpable != 0 || err != nil {
		t.Errorf("dumpable is %d, %v", dumpable, err)
	}
}
