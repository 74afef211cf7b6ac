//go:build !linux

package cli

func hideProcess() error { return nil }
