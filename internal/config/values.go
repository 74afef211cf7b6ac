package config

import (
	"math"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// key is one setting. Its value may be a secret, so a wrong one is answered only with want.
type key struct {
	path string
	want string
	set  func(value any) bool
}

// typed makes a key whose TOML value has the type In.
func typed[In, Out any](path string, into *Out, parse func(In) (Out, bool), want string) key {
	return key{path, want, func(value any) bool {
		in, ok := value.(In)
		if ok {
			*into, ok = parse(in)
		}
		return ok
	}}
}

func text[Out any](path string, into *Out, parse func(string) (Out, bool), want string) key {
	return typed(path, into, func(s string) (Out, bool) {
		out, ok := parse(s)
		return out, ok && s != "" && !strings.ContainsFunc(s, unicode.IsControl)
	}, want)
}

func duration(path string, into *time.Duration) key {
	return text(path, into, ParseDuration, `a positive duration in quotes, such as "90s", "10m", "8h" or "30d"`)
}

func count(path string, into *int) key {
	positive := func(n int64) (int, bool) { return int(n), n > 0 && n <= math.MaxInt32 }
	return typed(path, into, positive, "a whole number above 0, without quotes")
}

func boolean(path string, into *bool) key {
	return typed(path, into, func(b bool) (bool, bool) { return b, true }, "true or false, without quotes")
}

func oneOf(path string, into *string, choices ...string) key {
	listed := func(s string) (string, bool) { return s, slices.Contains(choices, s) }
	return text(path, into, listed, `"`+strings.Join(choices, `" or "`)+`"`)
}

func address(s string) (string, bool) {
	host, portText, _ := net.SplitHostPort(s)
	port, err := strconv.ParseUint(portText, 10, 16)
	return s, err == nil && port > 0 && !strings.ContainsAny(host, "/@ ")
}

// database refuses a mistyped URL or connection string, which would otherwise become the name of a
// new, empty database, password and all.
func (h Home) database(s string) (string, bool) {
	if strings.HasPrefix(s, "postgres://") || strings.HasPrefix(s, "postgresql://") {
		return s, true
	}
	const drive = len("C:")
	return h.Resolve(s), !strings.ContainsAny(s[min(drive, len(s)):], ":=")
}

func (h Home) path(s string) (string, bool) { return h.Resolve(s), findBotToken(s) == "" }

func findBotToken(s string) string { return regexp.MustCompile(`\d{5,}:[\w-]{20,}`).FindString(s) }

// BaseURL accepts an HTTP address that holds no credential, and to which a path can be added.
func BaseURL(s string) (string, bool) {
	s = strings.TrimRight(s, "/")
	u, err := url.Parse(s)
	return s, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" &&
		u.User == nil && !strings.ContainsAny(s, "?# ") && findBotToken(u.Path) == ""
}

// ParseDuration accepts a positive duration in Go's notation, which may start with days: "1d12h".
func ParseDuration(s string) (time.Duration, bool) {
	days, rest, hasDays := strings.Cut(s, "d")
	if !hasDays {
		days, rest = "0", s
	} else if rest == "" {
		rest = "0"
	}
	anHourADay, daysErr := time.ParseDuration(days + "h")
	remainder, restErr := time.ParseDuration(rest)
	if daysErr != nil || restErr != nil || strings.Trim(days, "0123456789.") != "" ||
		remainder < 0 || anHourADay > (math.MaxInt64-remainder)/24 {
		return 0, false
	}
	total := 24*anHourADay + remainder
	return total, total > 0
}
