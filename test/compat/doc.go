// Package compat holds no code. Its tests hold every version to what the releases before it promised:
// a program that follows a release's manual keeps working, and what it stored opens whole.
//
// Each directory in testdata is one release's baseline; docs/releases.md says what may change in it.
// To write one:
//
//	go test ./test/compat -write v1.2.0
package compat
