package api

import (
	"errors"
	"time"
)

// Duration is written in JSON as a string such as "90s".
type Duration time.Duration

var errBadDuration = errors.New(`want a positive duration with a unit, such as "90s", "10m" or "8h"`)

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. It accepts only a positive duration.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return errBadDuration
	}
	if parsed <= 0 {
		return errBadDuration
	}
	*d = Duration(parsed)
	return nil
}
