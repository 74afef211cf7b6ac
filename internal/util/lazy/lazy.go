// Package lazy puts work off until its first use. The hook starts this program for every tool call,
// so whatever a package does at start-up is paid for each time.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles a valid pattern once.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
