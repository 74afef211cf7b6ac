package redact

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Mask stands where a secret was. Where a call or a text has several, the second is [masked-2], and
// so on. An agent can type a mask too, but the counts include only those that were put in.
const Mask = maskStart + "]"

const maskStart = "[masked"

// HasMask reports whether a text has what looks like a mask in it.
func HasMask(text string) bool { return strings.Contains(text, maskStart) }

// Text masks the secrets in words that are only read, such as a summary or a result, and counts them.
func Text(s string) (masked string, count int) {
	return Masked{}.text(s)
}

// A secret is a value that was found in a text. Whether it is masked also depends on what the rest
// of the call does with it.
type secret struct {
	parts []span // where it is written: quotes and expansions may divide it
	value string

	variables []string // that it ends up in
	private   bool     // it is set for one program only, as in PGPASSWORD=x psql
	unnamed   bool     // nothing marks it as a secret, unless the call uses its variable as one
	inURL     bool     // a URL around it makes it data wherever that URL is used
}

func secretAt(s string, where span) secret {
	return secret{parts: []span{where}, value: where.of(s)}
}

// dataAt returns the value at a span as a secret, or nothing if it may not be masked.
func dataAt(s string, where span, need strength) []secret {
	if !isData(where.of(s), need) {
		return nil
	}
	return []secret{secretAt(s, where)}
}

// shifted moves secrets that were found in a part of a text to where that part starts.
func shifted(found []secret, start int) []secret {
	for _, s := range found {
		for i, part := range s.parts {
			s.parts[i] = span{part.start + start, part.end + start}
		}
	}
	return found
}

// storedIn notes that the secrets end up in these variables.
func storedIn(found []secret, variables ...string) []secret {
	for i := range found {
		found[i].variables = append(slices.Clip(found[i].variables), variables...)
	}
	return found
}

// maskTable gives each secret of a call its mask. A mask is a serial number and no digest, so it says
// which secrets of one call are equal, and offers nothing to test a guess against.
type maskTable struct {
	masks map[string]string // by value
	typed map[string]bool   // masks that the call's own text holds, and that no secret gets
	last  int
}

// reserve sets aside the masks that s itself holds. One that passed for a secret would hide a change from a diff.
func (l *maskTable) reserve(s string) {
	for {
		start := strings.Index(s, maskStart)
		if start < 0 {
			return
		}
		end := skip(s, start+len(maskStart), isName)
		if l.typed == nil {
			l.typed = map[string]bool{}
		}
		l.typed[s[start:end]+"]"] = true
		s = s[end:]
	}
}

func (l *maskTable) maskFor(value string) string {
	if l.masks == nil {
		l.masks = map[string]string{}
	}
	for l.masks[value] == "" {
		l.last++
		mask := Mask
		if l.last > 1 {
			mask = maskStart + "-" + strconv.Itoa(l.last) + "]"
		}
		if !l.typed[mask] {
			l.masks[value] = mask
		}
	}
	return l.masks[value]
}

// replace replaces the secrets in s with their masks. Of two that overlap, the first or longer wins.
func (l *maskTable) replace(s string, found []secret) (masked string, count int) {
	if len(found) == 0 {
		return s, 0
	}
	slices.SortStableFunc(found, func(a, b secret) int {
		return cmp.Or(cmp.Compare(a.parts[0].start, b.parts[0].start), cmp.Compare(b.parts[0].end, a.parts[0].end))
	})
	var out strings.Builder
	copied := 0
	for _, next := range found {
		if next.parts[0].start < copied {
			continue
		}
		count++
		for _, part := range next.parts {
			out.WriteString(s[copied:part.start])
			out.WriteString(l.maskFor(next.value))
			copied = part.end
		}
	}
	out.WriteString(s[copied:])
	return out.String(), count
}

// findRepeats finds the secrets that already have masks where s says them again.
func (l *maskTable) findRepeats(s string) []secret {
	const mostSought, shortest = 256, 6 // a shorter one could as well be an ordinary word
	if len(l.masks) > mostSought {
		return nil
	}
	var found []secret
	for value := range l.masks {
		if len(value) < shortest {
			continue
		}
		for from := 0; ; {
			offset := strings.Index(s[from:], value)
			if offset < 0 {
				break
			}
			where := span{from + offset, from + offset + len(value)}
			found = append(found, secretAt(s, where))
			from = where.end
		}
	}
	return found
}
