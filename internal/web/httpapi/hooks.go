package httpapi

import (
	"cmp"
	"net/http"

	"github.com/assent/assent/api"
)

func (s *server) hook(c *call) error {
	var event api.HookEvent
	if err := c.decode(&event); err != nil {
		return err
	}
	event.Call.Args = argsOrNone(event.Call.Args)
	reply, err := s.Gate.AnswerHook(c.r.Context(), c.token, event, c.value(keyParam))
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, reply)
}

func (s *server) setPresence(c *call) error {
	var presence api.Presence
	who, err := c.who()
	if err := cmp.Or(err, c.decode(&presence)); err != nil {
		return err
	}
	if err := s.Keeper.SetHere(c.r.Context(), who, presence.Here); err != nil {
		return err
	}
	return c.reply(http.StatusOK, presence)
}

func (s *server) resumeSession(c *call) error {
	var in api.Session
	who, err := c.who()
	if err := cmp.Or(err, c.decode(&in)); err != nil {
		return err
	}
	if err := s.Keeper.ResumeSession(c.r.Context(), who, in.Agent, in.Session); err != nil {
		return err
	}
	return s.getPause(c)
}
