// Package testenv is what tests ask of the machine that they run on.
package testenv

import (
	"os"
	"testing"
)

// Missing skips a test for want of something, and names it. Under CI it fails the test instead.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf("%s is missing, and under CI nothing may be skipped", what)
	}
	tb.Skipf("needs %s", what)
}
