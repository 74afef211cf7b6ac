package query

import (
	"context"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// recentNotices is how many of their notices a person is shown.
const recentNotices = 50

// Agents lists to a person the live sessions of coding agents, the one last heard of first.
func (v View) Agents(ctx context.Context) ([]api.AgentSession, error) {
	dir, err := v.Directory(ctx)
	if err != nil {
		return nil, err
	}
	return v.store.Read(ctx).LiveAgents(dir, v.store.Clock().Now())
}

// Agents lists the live sessions in the chat's projects, the one last heard of first.
func (v ChatView) Agents(ctx context.Context) ([]api.AgentSession, error) {
	live, err := v.views.store.Read(ctx).LiveAgents(v.dir, v.views.store.Clock().Now())
	binding := v.dir.Binding(v.chat)
	return slices.DeleteFunc(live, func(s api.AgentSession) bool { return !binding.ShowsWhole(s.Project) }), err
}

// Notices lists what agents have lately told the viewer, and nobody else, newest first.
func (v View) Notices(ctx context.Context) ([]approval.Notice, error) {
	read, err := v.readAsPerson(ctx)
	if err != nil {
		return nil, err
	}
	return read.NoticesOf(v.viewer.Person, v.store.Clock().Now(), recentNotices)
}
