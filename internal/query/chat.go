package query

import (
	"context"
	"errors"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// ChatView is what may be shown in one chat, to everyone who reads it. A chat that is unbound or
// brief is shown no grants and no tasks.
type ChatView struct {
	views *Views
	dir   *approval.Directory
	chat  approval.Place
}

// InChat returns the view of a chat, under its binding in dir.
func (q *Views) InChat(chat approval.Place, dir *approval.Directory) ChatView {
	return ChatView{views: q, dir: dir, chat: chat}
}

// Grants lists the standing approvals in the chat's projects, newest first.
func (v ChatView) Grants(ctx context.Context) ([]approval.Grant, error) {
	grants, err := v.views.allGrants(ctx)
	binding := v.dir.Binding(v.chat)
	return slices.DeleteFunc(grants, func(grant approval.Grant) bool { return !binding.ShowsWhole(grant.Project) }), err
}

// Tasks lists up to limit of the newest tasks in the chat's projects, and says whether there are older ones.
func (v ChatView) Tasks(ctx context.Context, limit int) (tasks []api.Task, more bool, err error) {
	binding := v.dir.Binding(v.chat)
	if !binding.Bound || binding.Brief {
		return nil, false, nil
	}
	tasks, next, err := v.views.store.Read(ctx).Tasks(store.TaskFilter{Projects: binding.Projects, Page: store.Page{Limit: limit}})
	return tasks, next != 0, err
}

// CountPending counts the pending requests that are routed to the chat.
func (v ChatView) CountPending(ctx context.Context, withTopics bool) (int, error) {
	count, reach := 0, approval.Reach{Place: v.chat, Topics: withTopics}
	err := v.views.store.Read(ctx).EachPending(func(r *approval.Request) error {
		if _, routed := r.RouteTo(reach, v.dir, v.views.gate.RunningChats()); routed {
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
	case errors.Is(err, store.ErrNotFound):
		return grant, approval.Refuse(api.CodeNotFound, "there is no such grant")
	case err == nil && !v.dir.Binding(v.chat).ShowsWhole(grant.Project):
		return approval.Grant{}, approval.Refuse(approval.CodeWrongChat, "this chat is not shown that grant")
	}
	return grant, err
}
