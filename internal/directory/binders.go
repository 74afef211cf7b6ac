package directory

import (
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// A group never covers more than the person who bound it. Its limit is stored, so it does not widen
// with them: its other readers were not given the new project. A private chat stores no such limit,
// and follows its owner both ways (see Directory.Binding).

// bindingBy returns the binding that a person's /bind makes of a chat that has none of its own.
func bindingBy(person approval.Person, ref approval.Place, dir *approval.Directory) (approval.Chat, error) {
	chat := dir.Rebound(ref)
	if isOwnChat(person, ref) {
		return chat, nil
	}
	if err := person.RequireWriter(); err != nil {
		return chat, err
	}
	if dir.Binding(ref).Bound && !approval.CoversAll(person.Projects, chat.Projects) {
		// A topic's own binding would shut the group's other projects out of it.
		return chat, approval.Refuse(api.CodeForbidden, "This topic is bound already, with its group.")
	}
	shared := approval.Shared(chat.Projects, person.Projects)
	if approval.CoversNothing(shared) {
		return chat, approval.Refuse(api.CodeForbidden,
			"This chat's limits leave out all of your projects. An admin can change them, with `assent chats add --id=%s`.", ref)
	}
	chat.Projects, chat.BoundBy = shared, person.Name
	return chat, nil
}

// checkMayUnbind keeps a person from silencing a chat, or one of its topics, for projects that are not theirs.
func checkMayUnbind(person approval.Person, ref approval.Place, dir *approval.Directory) error {
	if isOwnChat(person, ref) {
		return nil
	}
	if err := person.RequireWriter(); err != nil {
		return err
	}
	for _, chat := range boundWithin(ref, dir) {
		if !approval.CoversAll(person.Projects, chat.Projects) {
			return approval.Refuse(api.CodeForbidden, "This chat is bound for more than your projects. Ask an admin to unbind it.")
		}
	}
	return nil
}

func isOwnChat(person approval.Person, ref approval.Place) bool {
	return slices.Contains(person.Accounts, ref.Owner())
}

// narrowChatsOf keeps the groups that a person bound within their projects, and unbinds those that are left with none.
func narrowChatsOf(tx *store.Tx, by approval.Actor, person approval.Person) error {
	for _, chat := range chatsBoundBy(person, tx.Directory()) {
		shared := approval.Shared(chat.Projects, person.Projects)
		var err error
		switch {
		case approval.CoversNothing(shared):
			err = endBindings(tx, by, chat)
		case !slices.Equal(shared, chat.Projects):
			chat.Projects = shared
			err = bind(tx, by, chat)
		}
		if err != nil {
			return err
		}
	}
	return endOutdatedTurns(tx)
}

// releaseChatsOf is for a person who is being removed. A limited person's groups are unbound, since
// they cover nothing now. Anyone else's stay as they are, and pass to nobody who gets the name next.
func releaseChatsOf(tx *store.Tx, by approval.Actor, person approval.Person) error {
	chats := chatsBoundBy(person, tx.Directory())
	if person.Limited() {
		return endBindings(tx, by, chats...)
	}
	for _, chat := range chats {
		if chat.BoundBy != person.Name {
			continue
		}
		chat.BoundBy = ""
		if err := tx.PutChat(chat); err != nil {
			return err
		}
	}
	return nil
}

// followGroup gives a topic the limits that an admin has set on its group. One that a limited person
// bound stays within their projects, and is unbound if that leaves none.
func followGroup(tx *store.Tx, by approval.Actor, topic, group approval.Chat) error {
	binder, _ := tx.Directory().Person(topic.BoundBy)
	topic.Projects, topic.Brief = group.Projects, group.Brief
	switch shared := approval.Shared(group.Projects, binder.Projects); {
	case !binder.Limited():
		topic.BoundBy = ""
	case approval.CoversNothing(shared):
		return endBindings(tx, by, topic)
	default:
		topic.Projects = shared
	}
	return tx.PutChat(topic)
}

// chatsBoundBy lists the groups and topics that a person bound, and the topics that share those groups'
// limits. A topic that covers more than its group did not get that from the group's binder, so it is not theirs.
func chatsBoundBy(person approval.Person, dir *approval.Directory) []approval.Chat {
	return slices.DeleteFunc(slices.Clone(dir.Chats), func(chat approval.Chat) bool {
		group, _ := dir.Chat(chat.Whole())
		followsGroup := chat.Inherits && approval.CoversAll(group.Projects, chat.Projects)
		theirs := chat.BoundBy == person.Name || (followsGroup && group.BoundBy == person.Name)
		return !chat.Bound || !theirs
	})
}
