package config

import "time"

// retention refuses less than a day: "6m" is minutes, and would delete the audit. A day also
// outlasts any retry with an idempotency key.
func retention(s string) (time.Duration, bool) {
	d, ok := ParseDuration(s)
	return d, ok && d >= 24*time.Hour
}
