package redact

import (
	"sort"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// standIn takes the place of an expansion in a view. It looks like a credential, so wherever a
// secret is found in its place, the expansion is used as one.
const standIn = "Zq9Xv7Kp2Lm4Wn8R"

// A view is a text as its reader gets it, such as a shell word without its quotes, or a file without
// the signs of the patch that holds it. It remembers where each piece was written.
type view struct {
	text   string
	pieces []piece
}

type piece struct {
	in        span            // the view
	from      span            // the source; of another length if it is an escape or an expansion
	expansion syntax.WordPart // nil for literal text
	quoted    bool
}

type viewBuilder struct {
	text   strings.Builder
	pieces []piece
}

func (b *viewBuilder) add(text string, p piece) {
	if text == "" {
		return
	}
	p.in = span{b.text.Len(), b.text.Len() + len(text)}
	b.text.WriteString(text)
	if len(b.pieces) > 0 {
		last := &b.pieces[len(b.pieces)-1]
		if last.isVerbatim() && p.isVerbatim() && last.from.end == p.from.start {
			last.in.end, last.from.end = p.in.end, p.from.end
			return
		}
	}
	b.pieces = append(b.pieces, p)
}

func (b *viewBuilder) view() view { return view{b.text.String(), b.pieces} }

func (p piece) isVerbatim() bool {
	return p.expansion == nil && p.in.end-p.in.start == p.from.end-p.from.start
}

// overlapping returns the range of the pieces that a span of the view touches.
func (v view) overlapping(where span) (first, end int) {
	first = sort.Search(len(v.pieces), func(i int) bool { return v.pieces[i].in.end > where.start })
	end = sort.Search(len(v.pieces), func(i int) bool { return v.pieces[i].in.start >= where.end })
	return first, max(first, end)
}

// inSource moves secrets from the view to its source. Quotes and expansions stay visible, and so
// does a plain word beside an expansion, as in "prod-$NAME".
func (v view) inSource(found []secret) []secret {
	var moved []secret
	for _, s := range found {
		var parts []span
		var literal strings.Builder
		hasExpansion := false
		for _, part := range s.parts {
			first, end := v.overlapping(part)
			for _, p := range v.pieces[first:end] {
				if p.expansion != nil {
					hasExpansion = true
					continue
				}
				shared := span{max(part.start, p.in.start), min(part.end, p.in.end)}
				literal.WriteString(shared.of(v.text))
				parts = appendJoined(parts, p.sourceOf(shared))
			}
		}
		if hasExpansion {
			s.value = literal.String()
		}
		if len(parts) > 0 && (!hasExpansion || isData(s.value, mixed)) {
			s.parts = parts
			moved = append(moved, s)
		}
	}
	return moved
}

func (p piece) sourceOf(where span) span {
	if !p.isVerbatim() {
		return p.from
	}
	offset := p.from.start - p.in.start
	return span{where.start + offset, where.end + offset}
}

func appendJoined(parts []span, next span) []span {
	switch last := len(parts) - 1; {
	case next.start == next.end:
		return parts
	case last >= 0 && parts[last].end >= next.start:
		parts[last].end = max(parts[last].end, next.end)
		return parts
	}
	return append(parts, next)
}

// unescaped is a view of s in which a backslash and one of these characters stand for that
// character, or for a line break or a tab if it is n or t.
func unescaped(s, escapable string) view {
	var b viewBuilder
	for i := 0; i < len(s); i++ {
		if s[i] != '\\' || i+1 == len(s) || !oneOf(s[i+1], escapable) {
			b.add(s[i:i+1], piece{from: span{i, i + 1}})
			continue
		}
		meant := s[i+1 : i+2]
		switch meant {
		case "n":
			meant = "\n"
		case "t":
			meant = "\t"
		}
		b.add(meant, piece{from: span{i, i + 2}})
		i++
	}
	return b.view()
}
