package httpapi

import (
	"net/http"
	"reflect"

	"github.com/assent/assent/api"
)

func (s *server) agentRoutes() []route {
	return []route{{
		method: http.MethodPost, path: "/v1/notices", name: "notify", summary: "Tell the agent's owner something, and wait for nothing",
		access: agentOnly, params: []param{keyParam}, body: reflect.TypeFor[api.Notice](),
		reply: reflect.TypeFor[api.NoticeReceipt](), success: map[int]string{http.StatusOK: "The notice is stored, and will be sent."},
		refuses: []api.Code{api.CodeKeyReused, api.CodeTooManyNotices, api.CodePaused},
		handle:  s.notify, rechecked: true,
	}, {
		method: http.MethodGet, path: "/v1/agents", name: "listAgents", summary: "List the live sessions of coding agents",
		access: personOnly,
		reply:  reflect.TypeFor[api.List[api.AgentSession]](), success: map[int]string{http.StatusOK: "All of them, the one last heard of first."},
		handle: s.listAgents,
	}, {
		method: http.MethodPost, path: "/v1/agents/{id}/stop", name: "stopAgent", summary: "Deny every call of a session, until it is resumed",
		access: personOnly, params: []param{idParam, surfaceParam},
		reply: reflect.TypeFor[api.AgentSession](), success: map[int]string{http.StatusOK: "The session, now stopped."},
		refuses: []api.Code{api.CodeNotFound},
		handle:  s.stopAgent,
	}}
}

func (s *server) notify(c *call) error {
	var in api.Notice
	if err := c.decode(&in); err != nil {
		return err
	}
	receipt, err := s.Gate.Notify(c.r.Context(), c.token, in, c.value(keyParam))
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, receipt)
}

func (s *server) listAgents(c *call) error {
	live, err := s.view(c).Agents(c.r.Context())
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, api.List[api.AgentSession]{Items: append([]api.AgentSession{}, live...)})
}

func (s *server) stopAgent(c *call) error {
	who, err := c.who()
	if err != nil {
		return err
	}
	stopped, err := s.Gate.StopAgent(c.r.Context(), who, c.value(idParam))
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, stopped)
}
