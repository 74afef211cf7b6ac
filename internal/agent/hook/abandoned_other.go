//go:build !unix

package hook

import "os"

// Abandoned returns no check here, where an agent ends the whole tree of a hook's processes.
func Abandoned(*os.File) func() bool { return nil }
