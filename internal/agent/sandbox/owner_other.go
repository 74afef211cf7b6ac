//go:build !unix

package sandbox

import "io/fs"

func isOwn(fs.FileInfo) bool { return false }
