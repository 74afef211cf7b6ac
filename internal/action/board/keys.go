package board

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const maxPrefix = 10

// prefixOf offers the start of a project's keys. It is ASCII, so that anyone can type a key and no
// two look alike: "café-web" gives CAFEWEB, and a name with no Latin letter or digit gives TASK.
func prefixOf(project string) string {
	prefix := strings.Map(func(c rune) rune {
		if 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			return c
		}
		return -1
	}, strings.ToUpper(norm.NFKD.String(project)))
	return cmp.Or(prefix[:min(len(prefix), maxPrefix)], "TASK")
}

// parseKey reads a key as people type it.
func parseKey(id string) (key string, wellFormed bool) {
	key = strings.ToUpper(strings.TrimSpace(id))
	wellFormed, _ = regexp.MatchString(`^[A-Z0-9]{1,20}-[0-9]{1,18}$`, key) // the pattern is valid
	return key, wellFormed
}
