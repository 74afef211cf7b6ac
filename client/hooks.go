package client

import (
	"context"
	"net/http"

	"github.com/assent/assent/api"
)

// Hook tells the gate of one stage of a coding agent's tool call. The reply is a pass, or a
// request: running if the caller now holds its claim, and pending if Claim must follow.
func (c *Client) Hook(ctx context.Context, event api.HookEvent) (api.HookReply, error) {
	event.Call.Args = argsOrEmpty(event.Call.Args)
	in := postKeyed(event.Call, "/v1/hooks", event)
	in.finish = true // without the reply there is no id to withdraw
	reply, err := fetch[api.HookReply](ctx, c, in)
	if err == nil && reply.Pass == (reply.Request != nil) {
		return api.HookReply{}, c.notAGate(http.StatusOK)
	}
	return reply, err
}

// SetHere says whether the token's person is at the keyboard. While they are, their coding agents'
// own prompts stay there.
func (c *Client) SetHere(ctx context.Context, here bool) error {
	_, err := fetch[api.Presence](ctx, c, post("/v1/presence", api.Presence{Here: here}))
	return err
}

// ResumeSession lets the stopped session of that name go on. If several agents have one, it is
// refused with api.CodeInvalid, and ResumeAgentSession says which.
func (c *Client) ResumeSession(ctx context.Context, session string) (api.Pause, error) {
	return c.ResumeAgentSession(ctx, "", session)
}

// ResumeAgentSession lets one agent's stopped session go on. An empty agent stands for any.
func (c *Client) ResumeAgentSession(ctx context.Context, agent, session string) (api.Pause, error) {
	in := post("/v1/sessions/resume", api.Session{Session: session, Agent: agent})
	in.once = true
	return fetch[api.Pause](ctx, c, in)
}
