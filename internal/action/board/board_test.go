package board_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

type world struct{ *gatetest.World }

func each(t *testing.T, test func(*testing.T, world)) {
	gatetest.Each(t, gate.Config{Chats: gatetest.Telegram, Actions: board.Actions()}, func(t *testing.T, w *gatetest.World) { test(t, world{w}) })
}

func same[T any](t testing.TB, got T, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func (w world) propose(action, project, args string) *approval.Request {
	w.TB.Helper()
	r, err := w.Gate.Propose(w.TB.Context(), w.Agent.Token, api.Proposal{Action: action, Project: project, Args: []byte(args)}, "")
	w.Must(err)
	return r
}

func (w world) confirm(r *approval.Request) string {
	w.TB.Helper()
	done := w.Decide(w.Ana, r.ID, api.ApproveOnce)
	return string(done.Outcome) + ": " + done.Result
}

func (w world) create(project string) string {
	w.TB.Helper()
	return strings.TrimPrefix(w.confirm(w.propose("create_task", project, `{"title": "Ship it"}`)), "succeeded: Created ")
}

func (w world) move(to string) *approval.Request {
	w.TB.Helper()
	return w.propose("set_task_lifecycle", "", `{"id": "shop-1", "lifecycle": "`+to+`"}`)
}

func (w world) tasks(filter store.TaskFilter) (states []string) {
	w.TB.Helper()
	viewer := w.Token(approval.Token{Agent: "reader", Projects: filter.Projects}) // a view takes these from its viewer
	page, _, err := w.Views.For(viewer.Token).Tasks(w.TB.Context(), filter)
	w.Must(err)
	for _, task := range page {
		states = append(states, task.ID+":"+string(task.Lifecycle))
	}
	return states
}

func TestKeysAreUniqueAndEasyToType(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		var keys []string
		for _, project := range []string{"shop", "Shop", "shop2", "shop", "s.h.o.p", "café-web", "магазин", "店", "", "default", "a-very-long-project-name", "2048"} {
			keys = append(keys, w.create(project))
			task, err := w.View().Task(t.Context(), " "+strings.ToLower(keys[len(keys)-1]))
			if w.Must(err); project != "" {
				same(t, task.Project, project)
			}
		}
		same(t, keys, "[SHOP-1 SHOP2-1 SHOP22-1 SHOP-2 SHOP3-1 CAFEWEB-1 TASK-1 TASK2-1 DEFAULT-1 DEFAULT-2 AVERYLONGP-1 2048-1]")
		same(t, w.tasks(store.TaskFilter{Projects: []string{"shop", "店"}}), "[TASK2-1:backlog SHOP-2:backlog SHOP-1:backlog]")
		same(t, w.tasks(store.TaskFilter{Projects: []string{"shop"}, Project: "Shop"}), "[]")
	})
}

func TestATaskHoldsWhatThePersonSaw(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.create("shop")
		r := w.propose("create_task", "", `{"title": " Fix '; DROP TABLE tasks ", "why": "a\u0000b PASSWORD=right-horse-9", "parent_id": "shop-1", "type": null}`)
		same(t, fmt.Sprint(r.Project, r.Facts), "shop[{Parent SHOP-1 Ship it}]")
		same(t, w.confirm(r), "succeeded: Created SHOP-2")
		task, err := w.View().Task(t.Context(), "SHOP-2")
		w.Must(err)
		same(t, []string{task.Title, task.Type, task.ParentID, task.UpdatedBy, task.RequestID, task.Why[:3]},
			"[Fix '; DROP TABLE tasks task SHOP-1 Ana "+r.ID+" a\x00b]")
		same(t, strings.Contains(task.Why, "right-horse"), "false")
	})
}

func TestAWrongProposalIsRefusedInWordsToActOn(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.create("shop")
		w.create("blog")
		shop := w.Token(approval.Token{Agent: "shop", Projects: []string{"shop"}})
		both := w.Token(approval.Token{Agent: "both", Projects: []string{"shop", "blog"}})
		const create, move = "create_task", "set_task_lifecycle"
		for _, row := range []struct {
			by                          gatetest.Credential
			action, project, args, want string
		}{
			{shop, create, "", `{"title": " "}`, "title is missing"},
			{shop, create, "", `{"title": 5}`, "title must be a string"},
			{shop, create, "", `{"title": "a\nb"}`, "one plain line"},
			{shop, create, "", `{"title": "` + strings.Repeat("é", 201) + `"}`, "shorten it to 200"},
			{shop, create, "", `{"title": "a", "Title": "b"}`, "takes only title, why, type and parent_id"},
			{shop, create, "", `{"title": "a", "parent_id": "hunter2\u0000"}`, "not a task's id"},
			{shop, create, "shop", `{"title": "a", "parent_id": "BLOG-1"}`, "there is no task BLOG-1;"},
			{shop, create, "shop", `{"title": "a", "parent_id": "BLOG-2"}`, "there is no task BLOG-2;"},
			{shop, create, "blog", `{"title": "a"}`, "may not ask for project"},
			{both, create, "", `{"title": "a"}`, "must name one of"},
			{both, create, "shop", `{"title": "a", "parent_id": "BLOG-1"}`, `BLOG-1 belongs to project "blog"`},
			{shop, move, "", `{"id": "BLOG-1", "lifecycle": "ready"}`, "there is no task BLOG-1;"},
			{w.Agent, move, "shop", `{"id": "BLOG-1", "lifecycle": "ready"}`, `BLOG-1 belongs to project "blog"`},
			{shop, move, "", `{"id": "SHOP-1", "lifecycle": "verified"}`, "only a person sets it"},
			{shop, move, "", `{"id": "SHOP-1", "lifecycle": "done"}`, "backlog, ready, in_progress, blocked or cancelled"},
			{shop, move, "", `{"id": "SHOP-1", "lifecycle": "backlog"}`, "already backlog"},
			{shop, move, "", `{"lifecycle": "ready"}`, "id is missing"},
			{shop, move, "", `{"id": 1}`, "id must be a string"},
			{shop, "delete_task", "", `{}`, "create_task, set_task_lifecycle"},
		} {
			_, err := w.Gate.Propose(t.Context(), row.by.Token, api.Proposal{Action: row.action, Project: row.project, Args: []byte(row.args)}, "")
			if approval.CodeOf(err) == "" || !strings.Contains(err.Error(), row.want) || strings.Contains(strings.ToLower(err.Error()), "hunter2") {
				t.Errorf("%s: got %v, want %s", row.args, err, row.want)
			}
		}
		pending, err := w.Node.CountPending(t.Context())
		same(t, fmt.Sprint(pending, err), "0 <nil>")
	})
}

func TestAMoveFailsIfTheTaskChangedMeanwhile(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.create("shop")
		stale := w.move("cancelled")
		same(t, fmt.Sprint(stale.Project, stale.Facts), "shop[{Task SHOP-1 Ship it} {Change backlog → cancelled}]")
		same(t, w.confirm(w.move("ready")), "succeeded: Moved SHOP-1: backlog → ready")
		w.confirm(w.move("backlog"))
		same(t, w.confirm(stale), "failed: SHOP-1 changed after this was proposed: Ana set it to backlog. It was left so; propose again if need be.")
		same(t, w.tasks(store.TaskFilter{}), "[SHOP-1:backlog]")
	})
}

func TestOnlyAPersonVerifiesAndEveryChangeIsOnRecord(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.create("shop")
		verify := func(who directory.Caller, id string) api.Code {
			_, err := w.Board.Verify(t.Context(), who, id)
			return approval.CodeOf(err)
		}
		stale := w.move("blocked")
		same(t, []api.Code{verify(w.Agent.Who(), "SHOP-1"), verify(directory.Caller{Account: telegram.Account(gatetest.StrangerID)}, "SHOP-1"), verify(w.Ben.Who(), "SHOP-9")},
			"[forbidden not_enrolled not_found]")
		same(t, verify(w.Ben.Who(), "shop-1")+verify(w.Ana.Who(), "SHOP-1"), "")
		same(t, strings.Contains(w.confirm(stale), "Ben set it to verified"), "true")
		same(t, w.tasks(store.TaskFilter{Lifecycles: []api.Lifecycle{api.LifecycleVerified}}), "[SHOP-1:verified]")
		w.confirm(w.move("in_progress"))
		var record []string
		for _, entry := range w.Entries("") {
			if strings.HasPrefix(entry.Event, "task_") {
				record = append(record, entry.Person+" "+entry.Event+" "+entry.Detail+";")
			}
		}
		same(t, record, "[Ana task_created SHOP-1; Ben task_changed SHOP-1: backlog → verified; Ana task_changed SHOP-1: verified → in_progress;]")
	})
}

func TestAFaultAtAnyStatementLeavesBothOrNeither(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		r := w.propose("create_task", "shop", `{"title": "Ship it"}`)
		for at := 1; w.Request(r.ID).Pending(); at++ {
			same(t, w.tasks(store.TaskFilter{}), "[]")
			left := at
			w.SetFault(func(string, bool) error {
				if left--; left <= 0 {
					return errors.New("disk full")
				}
				return nil
			})
			_, _ = w.Gate.Decide(t.Context(), gate.Ballot{RequestID: r.ID, Decision: api.ApproveOnce, Who: w.Ana.Who()}) // the state tells
			w.SetFault(nil)
		}
		same(t, w.tasks(store.TaskFilter{}), "[SHOP-1:backlog]")
	})
}

func TestARepeatedProposalGetsItsFirstAnswerAfterTheTaskHasMoved(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.create("shop")
		propose := func(project, args, key string) (*approval.Request, error) {
			return w.Gate.Propose(t.Context(), w.Agent.Token, api.Proposal{Action: "set_task_lifecycle", Project: project, Args: []byte(args)}, key)
		}
		const ready = `{"id": "SHOP-1", "lifecycle": "ready"}`
		first, err := propose("", ready, "key")
		w.Must(err)
		same(t, w.confirm(first), "succeeded: Moved SHOP-1: backlog → ready")

		again, err := propose("", ready, "key")
		w.Must(err)
		same(t, []string{again.ID, string(again.Outcome)}, "["+first.ID+" succeeded]")
		for _, row := range []struct{ project, args, key, want string }{
			{"", ready, "another key", "invalid"},
			{"", ready, "", "invalid"},
			{"blog", ready, "key", "idempotency_reused"},
			{"", `{"id": "SHOP-9", "lifecycle": "ready"}`, "key", "idempotency_reused"},
		} {
			_, err := propose(row.project, row.args, row.key)
			same(t, approval.CodeOf(err), row.want)
		}
	})
}
