package httpapi

import (
	"cmp"
	"net/http"
	"reflect"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/store"
)

var (
	projectParam   = param{name: "project", in: inQuery, doc: "Only the tasks of this project."}
	lifecycleParam = param{name: "lifecycle", in: inQuery, doc: "Only tasks with this lifecycle.", choices: []string{
		string(api.LifecycleBacklog), string(api.LifecycleReady), string(api.LifecycleInProgress),
		string(api.LifecycleBlocked), string(api.LifecycleCancelled), string(api.LifecycleVerified),
	}}
)

func (s *server) stagedRoutes() []route {
	ok := func(meaning string) map[int]string { return map[int]string{http.StatusOK: meaning} }
	return []route{{
		method: http.MethodPost, path: "/v1/proposals", name: "propose", summary: "Propose an action, which the gate runs once a person confirms it",
		access: agentOnly, params: []param{keyParam}, body: reflect.TypeFor[api.Proposal](),
		reply: reflect.TypeFor[api.Request](), success: map[int]string{http.StatusCreated: "The request, whatever its status."},
		refuses: []api.Code{api.CodeKeyReused, api.CodeTooMany},
		handle:  s.propose,
	}, {
		method: http.MethodGet, path: "/v1/actions", name: "listActions", summary: "List what may be proposed",
		reply: reflect.TypeFor[api.List[api.Action]](), success: ok("All of them, on one page."),
		handle: func(c *call) error { return c.reply(http.StatusOK, api.List[api.Action]{Items: s.Gate.Actions()}) },
	}, {
		method: http.MethodGet, path: "/v1/tasks", name: "listTasks", summary: "List tasks; an agent sees those of its projects",
		params: []param{projectParam, lifecycleParam, limitParam, cursorParam},
		reply:  reflect.TypeFor[api.List[api.Task]](), success: ok("One page, newest first."),
		handle: s.listTasks,
	}, {
		method: http.MethodGet, path: "/v1/tasks/{id}", name: "getTask", summary: "Read a task",
		params: []param{idParam},
		reply:  reflect.TypeFor[api.Task](), success: ok("The task."),
		refuses: []api.Code{api.CodeNotFound},
		handle:  s.getTask,
	}, {
		method: http.MethodPost, path: "/v1/tasks/{id}/verify", name: "verifyTask", summary: "Say that a task is done",
		access: personOnly, params: []param{idParam, surfaceParam},
		reply: reflect.TypeFor[api.Task](), success: ok("The task, now verified."),
		refuses: []api.Code{api.CodeNotFound},
		handle:  s.verifyTask,
	}}
}

func (s *server) propose(c *call) error {
	var in api.Proposal
	if err := c.decode(&in); err != nil {
		return err
	}
	in.Args = argsOrNone(in.Args)
	r, err := s.Gate.Propose(c.r.Context(), c.token, in, c.value(keyParam))
	return s.showCreated(c, r, err)
}

func (s *server) listTasks(c *call) error {
	page, pageErr := c.page()
	lifecycle, lifecycleErr := c.choice(lifecycleParam)
	if err := cmp.Or(pageErr, lifecycleErr); err != nil {
		return err
	}
	filter := store.TaskFilter{Project: c.value(projectParam), Page: page}
	if lifecycle != "" {
		filter.Lifecycles = []api.Lifecycle{api.Lifecycle(lifecycle)}
	}
	found, next, err := s.view(c).Tasks(c.r.Context(), filter)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, api.List[api.Task]{Items: found, Next: cursorOf(next)})
}

func (s *server) getTask(c *call) error {
	task, err := s.view(c).Task(c.r.Context(), c.value(idParam))
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, task)
}

func (s *server) verifyTask(c *call) error {
	who, err := c.who()
	if err != nil {
		return err
	}
	task, err := s.Board.Verify(c.r.Context(), who, c.value(idParam))
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, task)
}
