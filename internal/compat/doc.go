// Package compat holds no code. Its tests hold every version to what the releases before it promised:
// programs written against a release keep working, and what it stored opens whole.
//
// Each directory in testdata is one release's baseline, and is never edited once that is released.
// To write one:
//
//	go test ./internal/compat -write v1.2.0
package compat
