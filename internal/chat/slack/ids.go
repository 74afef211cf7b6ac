package slack

import (
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/util/lazy"
)

// Name is the service's name in ids and settings.
const Name = "slack"

var placeSyntax = lazy.Regexp(`^([CG][A-Z0-9]{2,30}|[TE][A-Z0-9]{2,30}/[UW][A-Z0-9]{2,30})(:\d{1,12}\.\d{1,9})?$`)

func naming() approval.Naming {
	return approval.Naming{
		Service: Name, Title: "Slack",
		PlaceForm:   "slack:CHANNEL, slack:CHANNEL:THREAD or, for direct messages, slack:TEAM/USER, with ids and not names",
		AccountForm: "slack:TEAM/USER with both ids",
		Place:       parsePlace, IsPrivate: isPrivate,
	}
}

// Account is the account of a user of a team.
func Account(team, user string) approval.Account {
	return approval.Account{Service: Name, ID: team + "/" + user}
}

// Place names a channel, and a thread in it by the ts of its first message, or "".
func Place(channel, thread string) approval.Place {
	return approval.Place{Service: Name, ID: channel, Topic: thread}
}

func parsePlace(id, thread string) (approval.Place, bool) {
	place := Place(strings.ToUpper(id), thread)
	return place, placeSyntax().MatchString(strings.TrimPrefix(place.String(), Name+":"))
}

func isPrivate(id string) bool { return strings.Contains(id, "/") }

// placeOf is where a user did something. Direct messages go by that user, since only they and the
// bot can be there, or in the case of a slash command, only they see its answer.
func placeOf(channel, thread string, user approval.Account) approval.Place {
	if strings.HasPrefix(channel, "D") {
		return Place(user.ID, thread)
	}
	return Place(channel, thread)
}

// messageID holds the channel too, which an edit needs, and a private place does not name.
func messageID(channel, ts string) approval.MessageID { return approval.MessageID(channel + "/" + ts) }

func splitMessageID(id approval.MessageID) (channel, ts string) {
	channel, ts, _ = strings.Cut(string(id), "/")
	return channel, ts
}
