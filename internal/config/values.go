package config

import (
	"math"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/assent/assent/internal/approval"
)

// key is one setting. Its value may be a secret, so a wrong one is answered only with want.
type key struct {
	path string
	want string
	set  func(value any) bool
	// read, in place of set, takes sections that repeat.
	read func(value any) []mistake
}

const (
	wantBoolean    = "true or false, without quotes"
	wantDir        = "the path of a directory, in quotes"
	wantSecretFile = "the path of a file that holds the secret, and not the secret itself"
)

// typed makes a key whose TOML value has the type In.
func typed[In, Out any](path string, into *Out, parse func(In) (Out, bool), want string) key {
	return key{path: path, want: want, set: func(value any) bool {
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

// list takes a list of strings, or one alone. An empty list stays apart from a missing one.
func list(path string, into *[]string, parse func(string) (string, bool), want string) key {
	return key{path: path, want: want, set: func(value any) bool {
		entries, isList := value.([]any)
		if !isList {
			entries = []any{value}
		}
		*into = make([]string, len(entries))
		for i, entry := range entries {
			if !typed(path, &(*into)[i], parse, want).set(entry) {
				return false
			}
		}
		return true
	}}
}

func asIs(s string) (string, bool) { return s, true }

func filled(s string) (string, bool) { return s, strings.TrimSpace(s) != "" }

func duration(path string, into *time.Duration) key {
	return text(path, into, ParseDuration, `a positive duration in quotes, such as "90s", "10m", "8h" or "30d"`)
}

// durationOrOff reads "off" as a negative duration, since zero stands for the default.
func durationOrOff(s string) (time.Duration, bool) {
	if s == "off" {
		return -1, true
	}
	return ParseDuration(s)
}

func count(path string, into *int) key {
	positive := func(n int64) (int, bool) { return int(n), n > 0 && n <= math.MaxInt32 }
	return typed(path, into, positive, "a whole number above 0, without quotes")
}

func boolean(path string, into *bool) key {
	return typed(path, into, func(b bool) (bool, bool) { return b, true }, wantBoolean)
}

// optional is a boolean that is nil unless it is set.
func optional(path string, into **bool) key {
	return typed(path, into, func(b bool) (*bool, bool) { return &b, true }, wantBoolean)
}

func oneOf[T ~string](path string, into *T, choices ...T) key {
	listed := func(s string) (T, bool) { return T(s), slices.Contains(choices, T(s)) }
	quoted := make([]string, len(choices))
	for i, choice := range choices {
		quoted[i] = strconv.Quote(string(choice))
	}
	return text(path, into, listed, approval.OneOf(quoted))
}

func address(s string) (string, bool) {
	host, portText, _ := net.SplitHostPort(s)
	port, err := strconv.ParseUint(portText, 10, 16)
	return s, err == nil && port > 0 && !strings.ContainsAny(host, "/@ ")
}

// database refuses a mistyped URL or connection string, which would otherwise become the name of a
// new, empty database, password and all.
func (h Home) database(s string) (string, bool) {
	if isPostgres(s) {
		return s, true
	}
	const drive = len("C:")
	return h.Resolve(s), !strings.ContainsAny(s[min(drive, len(s)):], ":=")
}

func isPostgres(s string) bool {
	return strings.HasPrefix(s, "postgres://") || strings.HasPrefix(s, "postgresql://")
}

func (h Home) secretPath(s string) (string, bool) {
	path, ok := h.path(s)
	return path, ok && !strings.HasPrefix(s, "whsec_")
}

func (h Home) path(s string) (string, bool) { return h.Resolve(s), !holdsToken(s) }

// BaseURL accepts an HTTP address that holds no credential, and to which a path can be added.
func BaseURL(s string) (string, bool) {
	s = strings.TrimRight(s, "/")
	u, err := url.Parse(s)
	return s, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" &&
		u.User == nil && !strings.ContainsAny(s, "?# ") && !holdsToken(u.Path)
}

// GateURL is BaseURL for the address of a gate, or those of its nodes separated by commas.
func GateURL(s string) (string, bool) {
	urls, valid := strings.Split(s, ","), true
	for i, one := range urls {
		var ok bool
		urls[i], ok = BaseURL(strings.TrimSpace(one))
		valid = valid && ok
	}
	return strings.Join(urls, ","), valid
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
	wellFormed := daysErr == nil && restErr == nil && strings.Trim(days, "0123456789.") == "" && remainder >= 0
	if !wellFormed || anHourADay > (math.MaxInt64-remainder)/24 {
		return 0, false
	}
	total := 24*anHourADay + remainder
	return total, total > 0
}
