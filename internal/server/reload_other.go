//go:build !linux

package server

// openForWriting is false where the system does not tell.
func openForWriting(string) bool { return false }
