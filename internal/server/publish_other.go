//go:build !linux

package server

import "errors"

func renameExclusive(_, _ string) error { return errors.ErrUnsupported }
