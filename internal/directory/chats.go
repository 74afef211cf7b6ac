package directory

import (
	"cmp"
	"context"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Sender is the author of a chat message, as Telegram reported them.
type Sender struct {
	TelegramID int64
	Label      string // for attribution only
	Chat       approval.ChatRef
	ChatTitle  string
}

func (s Sender) actor(person approval.Person) approval.Actor {
	return approval.Actor{Person: person.Name, Label: s.Label, Surface: approval.SurfaceTelegram}
}

func (s Sender) identify(dir *approval.Directory) (approval.Actor, error) {
	person, ok := dir.PersonByTelegram(s.TelegramID)
	if !ok {
		return approval.Actor{}, approval.Refuse(approval.CodeNotEnrolled,
			"You are not enrolled. Ask the gate's administrator to run `assent pair NAME` for you.")
	}
	return s.actor(person), nil
}

// AddChat binds a chat with exactly these limits. Only an administrator can widen a scope.
func (a *Admin) AddChat(ctx context.Context, ref approval.ChatRef, projects []string, brief bool) (approval.Chat, error) {
	chat := approval.Chat{ChatRef: ref, Bound: true, Brief: brief}
	if ref.ID == 0 || ref.Topic < 0 {
		return chat, approval.Refuse(api.CodeInvalid, "that is no chat's id; send /status in the chat to see its id and topic")
	}
	var err error
	if chat.Projects, err = cleanProjects(projects); err != nil {
		return chat, err
	}
	err = a.store.Write(ctx, func(tx *store.Tx) error {
		old, _ := tx.Directory().Chat(ref)
		if old.MovedTo != 0 {
			return approval.Refuse(api.CodeInvalid, "that group became a supergroup; use --id=%d", old.MovedTo)
		}
		chat.Title = old.Title
		for _, topic := range tx.Directory().Chats {
			if ref.Topic == 0 && topic.ID == ref.ID && topic.Inherits {
				topic.Projects, topic.Brief = chat.Projects, chat.Brief
				if err := tx.PutChat(topic); err != nil {
					return err
				}
			}
		}
		return bind(tx, administrator(), chat)
	})
	return chat, err
}

// RemoveChat unbinds a chat or topic. Its limits are kept for a later /bind.
func (a *Admin) RemoveChat(ctx context.Context, ref approval.ChatRef) error {
	return a.store.Write(ctx, func(tx *store.Tx) error { return unbind(tx, administrator(), ref) })
}

// Bind is an enrolled person's /bind. It never widens a stored scope.
func (a *Admin) Bind(ctx context.Context, from Sender) (approval.Chat, error) {
	var chat approval.Chat
	err := a.store.Write(ctx, func(tx *store.Tx) error {
		actor, err := from.identify(tx.Directory())
		if err == nil {
			chat, err = rebind(tx, actor, from.Chat, from.ChatTitle)
		}
		return err
	})
	return chat, err
}

// Unbind is an enrolled person's /unbind.
func (a *Admin) Unbind(ctx context.Context, from Sender) error {
	return a.store.Write(ctx, func(tx *store.Tx) error {
		actor, err := from.identify(tx.Directory())
		if err != nil {
			return err
		}
		return unbind(tx, actor, from.Chat)
	})
}

func rebind(tx *store.Tx, by approval.Actor, ref approval.ChatRef, title string) (approval.Chat, error) {
	old, _ := tx.Directory().Chat(ref)
	if old.Bound {
		return old, nil
	}
	chat := tx.Directory().Rebound(ref)
	chat.Title = cmp.Or(title, old.Title)
	return chat, bind(tx, by, chat)
}

func bind(tx *store.Tx, by approval.Actor, chat approval.Chat) error {
	if err := tx.PutChat(chat); err != nil {
		return err
	}
	if err := endOutdatedTurns(tx); err != nil {
		return err
	}
	entry := by.Entry(approval.EventChatBound, tx.Now)
	entry.Chat, entry.Detail = chat.String(), "projects: "+cmp.Or(strings.Join(chat.Projects, ", "), "all")
	if chat.Brief {
		entry.Detail += "; brief"
	}
	return tx.Audit(entry)
}

// unbind stores an unbound row even for a topic that had only its group's binding, which shuts
// that one topic out. Unbinding a group unbinds its topics too.
func unbind(tx *store.Tx, by approval.Actor, ref approval.ChatRef) error {
	dir := tx.Directory()
	var ending []approval.Chat
	if governing := dir.Binding(ref); governing.Bound {
		governing.ChatRef, governing.Inherits = ref, governing.Inherits || governing.ChatRef != ref
		ending = append(ending, governing)
	}
	for _, topic := range dir.Chats {
		if ref.Topic == 0 && topic.ID == ref.ID && topic.Topic != 0 && topic.Bound {
			ending = append(ending, topic)
		}
	}
	if len(ending) == 0 {
		return approval.Refuse(api.CodeNotFound, "chat %s is not bound; `assent chats list` shows those that are", ref)
	}
	for _, chat := range ending {
		chat.Bound = false
		if err := tx.PutChat(chat); err != nil {
			return err
		}
		if err := tx.NoteUnbound(chat.ChatRef); err != nil {
			return err
		}
		entry := by.Entry(approval.EventChatUnbound, tx.Now)
		entry.Chat = chat.String()
		if err := tx.Audit(entry); err != nil {
			return err
		}
	}
	return endOutdatedTurns(tx)
}
