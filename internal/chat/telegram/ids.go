package telegram

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/assent/assent/internal/approval"
)

// Name is the service's name in ids and settings.
const Name = "telegram"

func naming() approval.Naming {
	return approval.Naming{
		Service: Name, Title: "Telegram",
		PlaceForm: "telegram:ID or telegram:ID:TOPIC, with numeric ids", AccountForm: "telegram:ID with the numeric id",
		Place: parsePlace, IsPrivate: isPrivate, IsShared: isShared,
	}
}

// Account is the account of a user id.
func Account(id int64) approval.Account { return approval.Account{Service: Name, ID: idText(id)} }

// Place names a chat and a topic, or 0. A forum's General topic has the id 1 in links, but none in
// the Bot API, which refuses to send there by that id.
func Place(id, topic int64) approval.Place {
	place := approval.Place{Service: Name, ID: idText(id)}
	if topic > 1 {
		place.Topic = idText(topic)
	}
	return place
}

func parsePlace(id, topic string) (approval.Place, bool) {
	chatID, chatErr := strconv.ParseInt(id, 10, 64)
	topicID, topicErr := strconv.ParseUint(cmp.Or(topic, "0"), 10, 31)
	return Place(chatID, int64(topicID)), chatErr == nil && topicErr == nil && chatID != 0
}

func isPrivate(id string) bool { return number(id) > 0 }

// isShared knows the three fixed ids that Telegram shows for everyone who posts as an anonymous
// admin, as a channel, or through a linked channel. No user has an id of over 40 bits.
func isShared(id string) bool {
	return number(id) >= 1<<40 || slices.Contains([]string{"1087968824", "136817688", "777000"}, id)
}

func idText(id int64) string { return strconv.FormatInt(id, 10) }

func messageID(id int64) approval.MessageID { return approval.MessageID(idText(id)) }

// number is the id that idText wrote, or 0 for none.
func number[S ~string](id S) int64 {
	n, _ := strconv.ParseInt(string(id), 10, 64)
	return n
}
