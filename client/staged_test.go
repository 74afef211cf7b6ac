package client_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/httpapi/apitest"
)

func TestProposalsAndTasks(t *testing.T) {
	s, ctx := apitest.New(t, gate.Config{Queue: true, Actions: board.Actions()}), t.Context()
	agent, ana, shop := s.Client(s.Agent), s.Client(s.Ana), s.Client(s.Token(approval.Token{Agent: "shop", Projects: []string{"shop"}}))
	if actions, err := agent.Actions(ctx); err != nil || len(actions) != 2 || actions[0].Name != "create_task" {
		t.Fatalf("the actions are %v, %v", actions, err)
	}

	// Each list takes several pages, and each wait is cut short once before Ana confirms.
	waits := 0
	var waitingFor string
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/v1/tasks" {
			r.URL.RawQuery += "&limit=1"
		} else if r.URL.Query().Get("until") == "outcome" {
			if waits++; waits%2 == 1 {
				r.URL.RawQuery = ""
			} else {
				s.Decide(s.Ana, waitingFor, api.ApproveOnce)
			}
		}
		next.ServeHTTP(w, r)
	})
	for _, project := range []string{"shop", "blog", "shop"} {
		r, err := agent.Propose(ctx, api.Proposal{Action: "create_task", Project: project, Args: []byte(`{"title": "Ship it"}`)})
		s.Must(err)
		waitingFor = r.ID
		if r, err = agent.WaitOutcome(ctx, r.ID); err != nil || r.Kind != api.KindStaged || r.Outcome != api.OutcomeSucceeded {
			t.Fatalf("it ended as %+v, %v", r, err)
		}
	}
	if task, err := ana.VerifyTask(ctx, "shop-1"); err != nil || task.Lifecycle != api.LifecycleVerified {
		t.Fatalf("verified %+v, %v", task, err)
	}
	if task, err := shop.Task(ctx, "shop-2"); err != nil || task.Title != "Ship it" {
		t.Fatalf("read %+v, %v", task, err)
	}
	for _, row := range []struct {
		reader *client.Client
		query  client.TaskQuery
		want   string
	}{
		{ana, client.TaskQuery{}, "SHOP-2 BLOG-1 SHOP-1 "},
		{ana, client.TaskQuery{Lifecycle: api.LifecycleBacklog, Project: "shop"}, "SHOP-2 "},
		{shop, client.TaskQuery{}, "SHOP-2 SHOP-1 "},
		{shop, client.TaskQuery{Project: "blog"}, ""},
	} {
		got := ""
		for task, err := range row.reader.Tasks(ctx, row.query) {
			s.Must(err)
			got += task.ID + " "
		}
		if got != row.want {
			t.Errorf("%+v lists %q, want %q", row.query, got, row.want)
		}
	}

	_, hidden := shop.Task(ctx, "BLOG-1")
	_, byAgent := shop.VerifyTask(ctx, "SHOP-2")
	_, missing := ana.VerifyTask(ctx, "SHOP-3")
	_, byPerson := ana.Propose(ctx, api.Proposal{Action: "create_task"})
	_, untitled := shop.Propose(ctx, api.Proposal{Action: "create_task"})
	_, garbled := shop.Propose(ctx, api.Proposal{Action: "create_task", Args: []byte("{\"title\": \"\xff\"}")})
	for err, status := range map[error]int{hidden: 404, byAgent: 403, missing: 404, byPerson: 403, untitled: 422, garbled: 400} {
		if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Status != status {
			t.Errorf("got %v, want HTTP %d", err, status)
		}
	}
}
