package directory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// AddChat binds a chat with exactly these limits. Only an administrator can widen a scope.
func (k *Keeper) AddChat(ctx context.Context, caller Caller, ref approval.ChatRef, projects []string, brief bool) (approval.Chat, error) {
	chat := approval.Chat{ChatRef: ref, Bound: true, Brief: brief}
	if ref.ID == 0 || ref.Topic < 0 {
		return chat, approval.Refuse(api.CodeInvalid, "that is no chat's id; send /status in the chat to see its id and topic")
	}
	var err error
	chat.Projects, err = cleanProjects(projects)
	if err != nil {
		return chat, err
	}
	err = k.asOperator(ctx, caller, func(tx *store.Tx, by approval.Actor) error {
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
		return bind(tx, by, chat)
	})
	return chat, err
}

// RemoveChat unbinds a chat or topic. Its limits are kept for a later /bind.
func (k *Keeper) RemoveChat(ctx context.Context, caller Caller, ref approval.ChatRef) error {
	return k.asOperator(ctx, caller, func(tx *store.Tx, by approval.Actor) error { return unbind(tx, by, ref) })
}

// Bind binds the chat in which a person speaks. It never widens a stored scope.
func (k *Keeper) Bind(ctx context.Context, caller Caller, title string) (approval.Chat, error) {
	var chat approval.Chat
	err := k.asPerson(ctx, caller, func(tx *store.Tx, by approval.Actor) (err error) {
		chat, err = rebind(tx, by, caller.Chat, title)
		return err
	})
	return chat, err
}

// Unbind unbinds the chat in which a person speaks.
func (k *Keeper) Unbind(ctx context.Context, caller Caller) error {
	return k.asPerson(ctx, caller, func(tx *store.Tx, by approval.Actor) error { return unbind(tx, by, caller.Chat) })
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

// SetChatProblem records why the bot cannot write in a chat. An empty problem records that it can
// again, and takes up the edits that were given up there.
func (k *Keeper) SetChatProblem(ctx context.Context, chatID int64, problem string) error {
	differs := func(c approval.Chat) bool { return c.ID == chatID && c.Problem != problem }
	dir, err := k.store.Directory(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(dir.Chats, differs) {
		return nil
	}
	return k.store.Write(ctx, func(tx *store.Tx) error {
		for _, chat := range tx.Directory().Chats {
			if differs(chat) {
				chat.Problem = problem
				if err := tx.PutChat(chat); err != nil {
					return err
				}
			}
		}
		if problem != "" {
			return nil
		}
		return tx.RetryCards(chatID)
	})
}
