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

// AddChat binds a chat with exactly its Projects and Brief. Only an administrator can widen a scope.
func (k *Keeper) AddChat(ctx context.Context, caller Caller, chat approval.Chat) (approval.Chat, error) {
	var bound approval.Chat
	err := k.asAdmin(ctx, caller, func(tx *store.Tx, by approval.Actor) (err error) {
		bound, err = addChat(tx, by, chat)
		return err
	})
	return bound, err
}

func addChat(tx *store.Tx, by approval.Actor, chat approval.Chat) (approval.Chat, error) {
	var err error
	chat.Projects, err = cleanProjects(chat.Projects)
	if err != nil {
		return chat, err
	}
	old, _ := tx.Directory().Chat(chat.Place)
	if !old.MovedTo.IsZero() {
		return chat, approval.Refuse(api.CodeInvalid, "that chat has another id now; bind %s instead", old.MovedTo)
	}
	chat.Bound, chat.BoundBy, chat.Title = true, "", old.Title
	for _, topic := range tx.Directory().Chats {
		if topic.Whole() == chat.Place && topic.Inherits {
			if err := followGroup(tx, by, topic, chat); err != nil {
				return chat, err
			}
		}
	}
	return chat, bind(tx, by, chat)
}

// RemoveChat unbinds a chat or topic. Its limits are kept for a later /bind.
func (k *Keeper) RemoveChat(ctx context.Context, caller Caller, ref approval.Place) error {
	return k.asAdmin(ctx, caller, func(tx *store.Tx, by approval.Actor) error { return unbind(tx, by, ref) })
}

// Bind binds the chat in which a person speaks, for at most their projects. It never widens a stored
// scope. It returns the binding as far as the person may know of it.
func (k *Keeper) Bind(ctx context.Context, caller Caller, title string) (approval.Chat, error) {
	var chat approval.Chat
	err := k.asPerson(ctx, caller, func(tx *store.Tx, person approval.Person, by approval.Actor) error {
		if err := rebind(tx, person, by, caller.Chat, title); err != nil {
			return err
		}
		chat = tx.Directory().BindingFor(caller.Chat, person)
		return nil
	})
	return chat, err
}

// Unbind unbinds the chat in which a person speaks.
func (k *Keeper) Unbind(ctx context.Context, caller Caller) error {
	return k.asPerson(ctx, caller, func(tx *store.Tx, person approval.Person, by approval.Actor) error {
		if err := checkMayUnbind(person, caller.Chat, tx.Directory()); err != nil {
			return err
		}
		return unbind(tx, by, caller.Chat)
	})
}

func rebind(tx *store.Tx, person approval.Person, by approval.Actor, ref approval.Place, title string) error {
	old, _ := tx.Directory().Chat(ref)
	if old.Bound {
		return nil
	}
	chat, err := bindingBy(person, ref, tx.Directory())
	if err != nil {
		return err
	}
	chat.Title = cmp.Or(title, old.Title)
	return bind(tx, by, chat)
}

func bind(tx *store.Tx, by approval.Actor, chat approval.Chat) error {
	_, isPersons := tx.Directory().PersonByAccount(chat.Owner())
	chat.Private = chat.Private || isPersons
	if err := tx.PutChat(chat); err != nil {
		return err
	}
	if err := endOutdatedTurns(tx); err != nil {
		return err
	}
	if err := endOutdatedSignIns(tx, by); err != nil {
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
func unbind(tx *store.Tx, by approval.Actor, ref approval.Place) error {
	ending := boundWithin(ref, tx.Directory())
	if len(ending) == 0 {
		return approval.Refuse(api.CodeNotFound, "chat %s is not bound; `assent chats list` shows those that are", ref)
	}
	return endBindings(tx, by, ending...)
}

// boundWithin lists the bindings that end when a place is unbound.
func boundWithin(ref approval.Place, dir *approval.Directory) []approval.Chat {
	var bound []approval.Chat
	if governing := dir.StoredBinding(ref); governing.Bound {
		governing.Place, governing.Inherits = ref, governing.Inherits || governing.Place != ref
		bound = append(bound, governing)
	}
	for _, topic := range dir.Chats {
		if topic.Whole() == ref && topic.Topic != "" && topic.Bound {
			bound = append(bound, topic)
		}
	}
	return bound
}

func endBindings(tx *store.Tx, by approval.Actor, ending ...approval.Chat) error {
	for _, chat := range ending {
		chat.Bound, chat.BoundBy = false, ""
		if err := tx.PutChat(chat); err != nil {
			return err
		}
		if err := tx.NoteUnbound(chat.Place); err != nil {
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
func (k *Keeper) SetChatProblem(ctx context.Context, guard store.Guard, whole approval.Place, problem string) error {
	differs := func(c approval.Chat) bool { return c.Whole() == whole && c.Problem != problem }
	dir, err := k.store.Directory(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(dir.Chats, differs) {
		return nil
	}
	return k.store.WriteUnder(ctx, guard, func(tx *store.Tx) error {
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
		return tx.RetryCards(whole)
	})
}
