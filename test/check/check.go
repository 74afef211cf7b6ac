// Package check holds the assertions that the tests of every package share.
package check

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
)

// Patience bounds each wait for a condition. Only a failing test uses it up.
const Patience = 3 * time.Minute

// Must returns value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// NoError stops the test on an error.
func NoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// ErrorIs stops the test unless err is or wraps target.
func ErrorIs(tb testing.TB, err, target error) {
	tb.Helper()
	if !errors.Is(err, target) {
		tb.Fatalf("got %v, want %v", err, target)
	}
}

// Equal stops the test unless got == want.
func Equal[T comparable](tb testing.TB, got, want T) {
	tb.Helper()
	if got != want {
		tb.Fatalf("\ngot  %+v\nwant %+v", got, want)
	}
}

// DeepEqual fails the test, and lets it go on, unless got and want are deeply equal.
// The words of what head the report.
func DeepEqual[T any](tb testing.TB, got, want T, what ...string) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("%s\ngot  %+v\nwant %+v", strings.Join(what, " "), got, want)
	}
}

// Contains fails the test, and lets it go on, for each part that text lacks.
func Contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// Eventually polls holds, and reports whether it came true within Patience.
// It is for the work of another process, which sends no event to wait on.
func Eventually(holds func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 250*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Await stops the test unless holds eventually comes true.
func Await(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	if !Eventually(holds) {
		tb.Fatalf("gave up waiting for %s", what)
	}
}
