// Package exit lets an error carry the status with which the program ends.
package exit

import (
	"errors"
)

// The statuses that are not a command's own.
const (
	Failure       = 1
	Usage         = 2
	Unavailable   = 69 // EX_UNAVAILABLE
	Refused       = 77 // EX_NOPERM
	NotExecutable = 126
	NotFound      = 127
	Signal        = 128 // plus the signal's number
)

type statusError struct {
	status int
	cause  error
}

func (e statusError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

func (e statusError) Unwrap() error { return e.cause }

// With returns an error that ends the program with a status. With no cause, it has no message.
func With(status int, cause error) error { return statusError{status, cause} }

// Status returns the status that an error carries, or Failure.
func Status(err error) int {
	if carrier, ok := errors.AsType[statusError](err); ok {
		return carrier.status
	}
	return Failure
}
