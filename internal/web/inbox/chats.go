package inbox

import (
	"cmp"
	"slices"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/services"
)

// chatRow is a binding as one row of a list.
type chatRow struct {
	approval.Chat
	Name    string
	Holder  string   // whose private chat it is, if it is an enrolled person's
	Covered []string // its limit in effect, which may cover nothing; a template words it with limit
}

func chatRowOf(chat approval.Chat, dir *approval.Directory) chatRow {
	holder, _ := dir.PersonByAccount(chat.Owner())
	return chatRow{Chat: chat, Name: chatName(chat.Place, dir), Holder: holder.Name, Covered: dir.Binding(chat.Place).Projects}
}

// Narrowed reports whether its holder's projects leave the chat less than its own limit does.
func (c chatRow) Narrowed() bool { return !slices.Equal(c.Covered, c.Projects) }

func boundChats(dir *approval.Directory) []chatRow {
	var rows []chatRow
	for _, chat := range dir.Chats {
		if chat.Bound {
			rows = append(rows, chatRowOf(chat, dir))
		}
	}
	return rows
}

// chatName names the service too, if the gate has chats on several.
func chatName(ref approval.Place, dir *approval.Directory) string {
	on := ""
	if slices.ContainsFunc(dir.Chats, func(c approval.Chat) bool { return c.Service != ref.Service }) {
		naming, _ := services.Namings().Of(ref.Service)
		on = " on " + naming.Title
	}
	if person, known := dir.PersonByAccount(ref.Owner()); known {
		return person.Name + "'s private chat" + on
	}
	name := cmp.Or(dir.Binding(ref).Title, "Chat "+ref.ID)
	if ref.Topic != "" {
		name += ", topic " + ref.Topic
	}
	return name + on
}

// chatNameFor is chatName for a chat that a record names, which by now may be another project's.
// The directory is the one that the viewer sees.
func chatNameFor(viewer approval.Person, ref approval.Place, dir *approval.Directory) string {
	if viewer.Limited() && dir.StoredBinding(ref).IsZero() {
		return "another chat"
	}
	return chatName(ref, dir)
}
