package httpapi

import (
	"net/http"
	"reflect"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
)

func (s *server) questionRoutes() []route {
	request := reflect.TypeFor[api.Request]()
	return []route{{
		method: http.MethodPost, path: "/v1/questions", name: "ask", summary: "Ask a person a question",
		access: agentOnly, params: []param{keyParam}, body: reflect.TypeFor[api.Question](),
		reply: request, success: map[int]string{http.StatusCreated: "The question, whatever its status. Wait for it as for any request."},
		refuses: []api.Code{api.CodeKeyReused, api.CodeTooMany},
		handle:  s.ask, rechecked: true,
	}, {
		method: http.MethodPost, path: "/v1/requests/{id}/answer", name: "answer", summary: "Answer a question",
		access: decider, params: []param{idParam, surfaceParam}, body: reflect.TypeFor[api.Answer](),
		reply: request, success: map[int]string{http.StatusOK: "The question, with its answer."},
		refuses: refusesAnAttempt(),
		handle:  s.answer, rechecked: true,
	}}
}

func (s *server) ask(c *call) error {
	var in api.Question
	if err := c.decode(&in); err != nil {
		return err
	}
	r, err := s.Gate.Ask(c.r.Context(), c.token, in, c.value(keyParam))
	return s.showCreated(c, r, err)
}

func (s *server) answer(c *call) error {
	var in api.Answer
	return s.attempt(c, &in, func(a gate.Attempt) (*approval.Request, error) { return s.Gate.Answer(c.r.Context(), a, in.Answer) })
}
