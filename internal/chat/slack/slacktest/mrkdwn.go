package slacktest

import (
	"cmp"
	"regexp"
	"strings"
)

// parsing says which of Slack's readings apply to a text.
type parsing struct {
	brackets bool // <address|label>, <@user> and <!here> are links and mentions
	styles   bool // paired backticks, asterisks, underscores and tildes are markup
	urls     bool // bare addresses become links
	names    bool // bare @names become mentions
}

var (
	escape   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace

	bracketPattern = regexp.MustCompile(`<((?:[@#!]|[a-zA-Z][a-zA-Z0-9+.-]*:)[^<>|\n]+)(?:\|([^<>]*))?>`)
	barePattern    = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+.-]*://` + addressTail +
		`|(?:[\w.+-]+@)?(?:[a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}\b(?:/` + addressTail + `)?` +
		`|\B@[\w.-]*\w`)
	stylePattern = regexp.MustCompile("(?s)```(.+?)```|`([^`\n]+)`" + `|\B\*([^*\n]+)\*\B|\b_([^_\n]+)_\b|\B~([^~\n]+)~\B`)
	emojiPattern = regexp.MustCompile(`:([a-z][a-z0-9_+-]*|[+-]1|100):`)
)

// addressTail matches the rest of a bare address, less the punctuation after it.
const addressTail = "[^\\s<>|`]*[^\\s<>|`.,;:!?)*_~'\"]"

// mrkdwn gathers the links, mentions and emoji of a text. It returns the text as Slack stores it,
// and as people read it.
func (r *renderer) mrkdwn(text string, how parsing) (stored, seen string) {
	storeBare := func(bare string) string { return r.storeBare(unescape(bare), how) }
	if how.brackets {
		stored = rewrite(text, bracketPattern, func(match []string) string { return match[0] }, storeBare)
	} else {
		stored = storeBare(text)
	}
	seen = rewrite(stored, bracketPattern, r.readBrackets, func(bare string) string {
		r.findEmoji(bare)
		return bare
	})
	if how.styles {
		seen = stylePattern.ReplaceAllString(seen, "$1$2$3$4$5")
	}
	return stored, unescape(seen)
}

// storeBare escapes text from outside brackets, and brackets the addresses and names that Slack finds.
func (r *renderer) storeBare(text string, how parsing) string {
	return rewrite(text, barePattern, func(match []string) string {
		word := escape(match[0])
		name, isName := strings.CutPrefix(word, "@")
		switch {
		case isName && how.names:
			return r.storeName(name)
		case isName || !how.urls:
			return word
		case strings.Contains(word, "://"):
			return "<" + word + ">"
		case strings.Contains(word, "@") && !strings.Contains(word, "/"):
			return "<mailto:" + word + "|" + word + ">"
		}
		return "<http://" + word + "|" + word + ">"
	}, escape)
}

func (r *renderer) storeName(name string) string {
	if name == "here" || name == "channel" || name == "everyone" {
		return "<!" + name + ">"
	}
	for _, person := range r.server.users {
		if person.name == name {
			return "<@" + person.id + ">"
		}
	}
	return "@" + name
}

// readBrackets records what one pair of angle brackets forms, and returns how it reads.
func (r *renderer) readBrackets(match []string) string {
	target, label := match[1], match[2]
	if date, ok := strings.CutPrefix(target, "!date^"); ok {
		if parts := strings.SplitN(date, "^", 3); len(parts) == 3 { // The time, its format, and a link.
			r.addLink(unescape(parts[2]))
		}
		return label
	}
	switch target[0] {
	case '@', '!':
		return r.addMention("@", strings.TrimPrefix(target[1:], "subteam^"))
	case '#':
		return r.addMention("#", target[1:])
	}
	r.addLink(unescape(target))
	return cmp.Or(label, target)
}

func (r *renderer) findEmoji(text string) {
	for _, match := range emojiPattern.FindAllStringSubmatch(text, -1) {
		r.content.Emoji = appendNew(r.content.Emoji, match[1])
	}
}

// rewrite passes each match of a pattern through inside, and the text around them through outside.
func rewrite(text string, pattern *regexp.Regexp, inside func(match []string) string, outside func(string) string) string {
	var out strings.Builder
	matches := pattern.FindAllStringSubmatch(text, -1)
	end := 0
	for i, span := range pattern.FindAllStringIndex(text, -1) {
		out.WriteString(outside(text[end:span[0]]))
		out.WriteString(inside(matches[i]))
		end = span[1]
	}
	out.WriteString(outside(text[end:]))
	return out.String()
}
