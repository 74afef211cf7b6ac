package query

import (
	"context"
	"errors"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// ChatView is what may be shown in one chat, in answer to one person: the projects that both cover.
// A chat that is unbound or brief is shown no grants and no tasks.
type ChatView struct {
	views   *Views
	dir     *approval.Directory
	chat    approval.Place
	asker   approval.Person
	binding approval.Chat
}

// InChat returns the view of a person in a chat, under its binding in dir.
func (q *Views) InChat(chat approval.Place, asker approval.Person, dir *approval.Directory) ChatView {
	return ChatView{views: q, dir: dir, chat: chat, asker: asker, binding: dir.BindingFor(chat, asker)}
}

// Grants lists the standing approvals in the chat's projects, newest first.
func (v ChatView) Grants(ctx context.Context) ([]approval.Grant, error) {
	return v.views.grantsIn(ctx, v.binding.ShowsWhole)
}

// Tasks lists up to limit of the newest tasks in the chat's projects, and says whether there are older ones.
func (v ChatView) Tasks(ctx context.Context, limit int) (tasks []api.Task, more bool, err error) {
	if !v.binding.Bound || v.binding.Brief {
		return nil, false, nil
	}
	tasks, next, err := v.views.store.Read(ctx).Tasks(store.TaskFilter{Projects: v.binding.Projects, Page: store.Page{Limit: limit}})
	return tasks, next != 0, err
}

// CountPending counts the pending requests that are routed to the chat.
func (v ChatView) CountPending(ctx context.Context, withTopics bool) (int, error) {
	read := v.views.store.Read(ctx)
	ids, err := read.PendingIDs()
	if err != nil {
		return 0, err
	}
	count, reach := 0, approval.Reach{Place: v.chat, Topics: withTopics}
	err = read.EachOutline(ids, func(r *approval.Request, _ []approval.Card) error {
		_, routed := r.RouteTo(reach, v.dir, v.views.gate.RunningChats())
		if routed && v.asker.Covers(r.Project) {
			count++
		}
		return nil
	})
	return count, err
}

// Grant finds a standing approval, and refuses with approval.CodeWrongChat one that the chat is not shown.
func (v ChatView) Grant(ctx context.Context, id string) (approval.Grant, error) {
	grant, err := v.views.store.Read(ctx).Grant(id)
	switch {
	case errors.Is(err, store.ErrNotFound), err == nil && !v.asker.Covers(grant.Project):
		return approval.Grant{}, approval.Refuse(api.CodeNotFound, "there is no such grant")
	case err == nil && !v.binding.ShowsWhole(grant.Project):
		return approval.Grant{}, approval.Refuse(approval.CodeWrongChat, "this chat is not shown that grant")
	}
	return grant, err
}
