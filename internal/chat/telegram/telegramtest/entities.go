package telegramtest

import (
	"cmp"
	"regexp"
	"slices"
	"time"
)

// entityKind groups entity types by how they nest, the outermost first.
type entityKind int

const (
	unsupported entityKind = iota
	quote
	literal
	link
	style
	automatic
)

const dateTimeFormat = `^(r|w?[dD]?[tT]?)$`

func kindOf(e Entity) entityKind {
	switch e.Type {
	case "blockquote", "expandable_blockquote":
		return quote
	case "code", "pre":
		return literal
	case "text_link", "text_mention", "custom_emoji", "date_time":
		return link
	case "bold", "italic", "underline", "strikethrough", "spoiler":
		return style
	case "url", "email", "mention", "bot_command", "hashtag", "cashtag", "phone_number", "bank_card_number":
		return automatic
	}
	return unsupported
}

func checkEntityTypes(entities []Entity) *apiError {
	for _, e := range entities {
		var problem string
		switch {
		case kindOf(e) == unsupported:
			problem = "Unsupported type specified"
		case e.Type == "text_link" && e.URL == "":
			problem = `Can't find field "url"`
		case e.Type == "text_mention" && e.User == nil:
			problem = `Can't find field "user"`
		case e.Type == "date_time" && e.UnixTime <= 0:
			problem = `Can't find field "unix_time"`
		case e.Type == "date_time" && !regexp.MustCompile(dateTimeFormat).MatchString(e.DateTimeFormat):
			problem = "Invalid date-time format specified"
		default:
			continue
		}
		return badRequest("can't parse MessageEntity: %s", problem)
	}
	return nil
}

// checkDates holds date_time to the range that Telegram documents. The error's wording is a guess.
func checkDates(entities []Entity, now time.Time) *apiError {
	latest := now.Add(1098 * 24 * time.Hour).Unix()
	for _, e := range entities {
		if e.Type == "date_time" && e.UnixTime > latest {
			return badRequest("ENTITY_DATE_INVALID")
		}
	}
	return nil
}

// repairNesting drops the entities that cannot stand where they are, and cuts styles around code.
func repairNesting(entities []Entity) []Entity {
	sortEntities(entities)
	var kept []Entity
	for _, e := range entities {
		if kindOf(e) == quote && !slices.ContainsFunc(kept, e.overlaps) {
			kept = append(kept, e)
		}
	}
	for _, e := range entities {
		clashes := func(o Entity) bool { return e.overlaps(o) && (kindOf(o) != quote || !o.contains(e)) }
		if kind := kindOf(e); (kind == literal || kind == link) && !slices.ContainsFunc(kept, clashes) {
			kept = append(kept, e)
		}
	}
	literals := slices.DeleteFunc(slices.Clone(kept), func(e Entity) bool { return kindOf(e) != literal })
	for _, e := range entities {
		if kindOf(e) == style {
			kept = append(kept, cutAround(e, literals)...)
		}
	}
	sortEntities(kept)
	return kept
}

// cutAround returns the parts of e outside the holes, which are ordered and disjoint.
func cutAround(e Entity, holes []Entity) []Entity {
	var parts []Entity
	from := e.Offset
	keepUntil := func(to int) {
		if to > from {
			parts = append(parts, Entity{Type: e.Type, Offset: from, Length: to - from})
		}
	}
	for _, hole := range holes {
		if e.overlaps(hole) {
			keepUntil(hole.Offset)
			from = hole.end()
		}
	}
	keepUntil(e.end())
	return parts
}

func sortEntities(entities []Entity) {
	slices.SortStableFunc(entities, func(a, b Entity) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(b.Length, a.Length), cmp.Compare(kindOf(a), kindOf(b)))
	})
}
