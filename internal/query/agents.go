package query

import (
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// recentNotices is how many of their notices a person is shown.
const recentNotices = 50

// Agents lists to a person the live sessions of coding agents in their projects, the one last heard of first.
func (v View) Agents(ctx context.Context) ([]api.AgentSession, error) {
	who, err := v.personViewer(ctx)
	if err != nil {
		return nil, err
	}
	return v.store.Read(ctx).LiveAgents(who.dir, v.store.Clock().Now(), who.Covers)
}

// Agents lists the live sessions in the chat's projects, the one last heard of first.
func (v ChatView) Agents(ctx context.Context) ([]api.AgentSession, error) {
	return v.views.store.Read(ctx).LiveAgents(v.dir, v.views.store.Clock().Now(), v.binding.ShowsWhole)
}

// Notices lists what agents have lately told the viewer, and nobody else, newest first.
func (v View) Notices(ctx context.Context) ([]approval.Notice, error) {
	who, err := v.personViewer(ctx)
	if err != nil {
		return nil, err
	}
	return v.store.Read(ctx).NoticesOf(who.Person, v.store.Clock().Now(), recentNotices, who.Projects...)
}
