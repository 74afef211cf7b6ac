package telegramtest

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// detector finds one type of automatic entity. A match must not touch a word or one of notBeside.
type detector struct {
	entityType string
	pattern    *regexp.Regexp
	notBeside  string
	valid      func(match string) bool
}

// detectors are in order of precedence, and compiled on first use to keep the program's start quick.
func detectors() []detector {
	compiled.once.Do(func() { compiled.detectors = compileDetectors() })
	return compiled.detectors
}

// compiled is a zero value, where sync.OnceValue would allocate at every start of the binary.
var compiled struct {
	once      sync.Once
	detectors []detector
}

func compileDetectors() []detector {
	const (
		host = `(?:(?:[\pL\pN_-]+\.)+\pL{2,}|\d{1,3}(?:\.\d{1,3}){3})`
		tail = `[^\s<>"]*[^\s<>".,:;!?')]`
	)
	return []detector{
		{entityType: "url", pattern: regexp.MustCompile(`(?i:https?|ftp|tg|ton|tonsite)://` + tail)},
		{entityType: "email", pattern: regexp.MustCompile(`[\w.+-]+@` + host)},
		{entityType: "url", pattern: regexp.MustCompile(host + `(?::\d{1,5})?(?:[/?#]` + tail + `|/)?`)},
		{entityType: "bot_command", pattern: regexp.MustCompile(`/\w{1,64}(?:@\w{3,32})?`), notBeside: "/<>"},
		{entityType: "mention", pattern: regexp.MustCompile(`@\w{3,32}`)},
		{entityType: "hashtag", pattern: regexp.MustCompile(`#[\pN_]*\pL[\pL\pN_]*`)},
		{entityType: "cashtag", pattern: regexp.MustCompile(`\$[A-Z]{1,8}`), notBeside: "$"},
		{entityType: "bank_card_number", pattern: regexp.MustCompile(`\d(?:[ -]?\d){12,18}`), valid: passesLuhn},
	}
}

// findAutomatic searches the whole text, then drops the matches that touch code or a link.
func findAutomatic(text string, entities []Entity) []Entity {
	unitAt := make([]int, len(text)+1)
	for i, r := range text {
		unitAt[i+utf8.RuneLen(r)] = unitAt[i] + utf16.RuneLen(r)
	}
	var found []Entity
	for _, d := range detectors() {
		for _, span := range d.pattern.FindAllStringIndex(text, -1) {
			e := Entity{Type: d.entityType, Offset: unitAt[span[0]], Length: unitAt[span[1]] - unitAt[span[0]]}
			protects := func(o Entity) bool { return (kindOf(o) == literal || kindOf(o) == link) && o.overlaps(e) }
			if d.accepts(text, span[0], span[1]) && !slices.ContainsFunc(entities, protects) && !slices.ContainsFunc(found, e.overlaps) {
				found = append(found, e)
			}
		}
	}
	sortEntities(found)
	return found
}

func (d detector) accepts(text string, start, end int) bool {
	joins := func(r rune, _ int) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || strings.ContainsRune(d.notBeside, r)
	}
	if joins(utf8.DecodeLastRuneInString(text[:start])) || joins(utf8.DecodeRuneInString(text[end:])) {
		return false
	}
	return d.valid == nil || d.valid(text[start:end])
}

func passesLuhn(number string) bool {
	sum, double := 0, false
	for _, c := range slices.Backward([]byte(number)) {
		if c == ' ' || c == '-' {
			continue
		}
		digit := int(c - '0')
		if double {
			digit = digit*2/10 + digit*2%10
		}
		sum += digit
		double = !double
	}
	return sum%10 == 0
}

func (r Rendered) allEntities() []Entity {
	all := slices.Concat(r.Entities, r.Auto)
	sortEntities(all)
	return all
}

// firstLink is the address that a preview would use.
func (r Rendered) firstLink() string {
	for _, e := range r.allEntities() {
		address := e.URL
		if e.Type == "url" {
			address = e.In(r.Text)
		}
		scheme, _, hasScheme := strings.Cut(strings.ToLower(address), "://")
		if address != "" && (!hasScheme || scheme == "http" || scheme == "https") {
			return address
		}
	}
	return ""
}
