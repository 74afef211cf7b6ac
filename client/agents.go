package client

import (
	"context"
	"unicode/utf8"

	"github.com/assent/assent/api"
)

// Notify tells the agent's owner something, in private, and waits for no answer. An agent that
// sends too many is refused with api.CodeTooManyNotices.
func (c *Client) Notify(ctx context.Context, notice api.Notice) (api.NoticeReceipt, error) {
	if !utf8.ValidString(notice.Text) {
		return api.NoticeReceipt{}, errNotUTF8("text")
	}
	labels := api.Submission{Project: notice.Project, Session: notice.Session, Initiator: notice.Initiator}
	return fetch[api.NoticeReceipt](ctx, c, postKeyed(labels, "/v1/notices", notice))
}

// Agents lists the live sessions of coding agents. It needs a person's token.
func (c *Client) Agents(ctx context.Context) ([]api.AgentSession, error) {
	return listAll[api.AgentSession](ctx, c, "/v1/agents")
}

// StopAgent denies every call of a live session, until ResumeAgentSession. It takes the ID that
// Agents gave, and needs a person's token.
func (c *Client) StopAgent(ctx context.Context, id string) (api.AgentSession, error) {
	return fetch[api.AgentSession](ctx, c, post("/v1/agents/"+segment(id)+"/stop", struct{}{}))
}
