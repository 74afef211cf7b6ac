package gate_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func choresOf(w *world) []approval.Chore { return check.Must(w.Store.Directory(w.TB.Context())).Chores }

func TestAnUnfinishedAlwaysApprovesNothingDuringAPause(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		requests := pileUp(w, several)
		w.Decide(w.Ben, requests[0].ID, api.ApproveAlways)
		setPaused(w, w.Ben.Who(), true)
		w.Advance(0)
		check.Equal(t, statesOf(w, requests)["approved grant"], store.Stride)

		setPaused(w, w.Ben.Who(), false)
		w.Advance(0)
		check.Equal(t, statesOf(w, requests)["approved grant"], several-1)
		check.Equal(t, len(choresOf(w)), 0)
	})
}

func TestAProjectsPauseHoldsItsAlwaysAndNoOtherChore(t *testing.T) {
	w := onSQLite(t)
	inProject := func(project string) (requests []*approval.Request) {
		in := detached(shell("deploy"))
		in.Project = project
		for range several {
			requests = append(requests, w.Submit(w.Agent, in))
		}
		return requests
	}
	shop, blog := inProject("shop"), inProject("blog")
	w.Decide(w.Ana, shop[0].ID, api.ApproveAlways)
	w.Decide(w.Ana, blog[0].ID, api.ApproveAlways)
	check.Must(w.Keeper.SetPaused(t.Context(), w.Ana.Who(), true, "shop"))
	w.Advance(0)
	check.Equal(t, statesOf(w, shop)["approved grant"], store.Stride)
	check.Equal(t, statesOf(w, blog)["approved grant"], several-1)
}

func TestAnUnfinishedAlwaysEndsWithItsGrant(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		requests := pileUp(w, several)
		w.Decide(w.Ben, requests[0].ID, api.ApproveAlways)
		check.Must(w.Keeper.RevokeGrant(t.Context(), w.Ben.Who(), liveGrants(w)[0].ID))
		w.Advance(0)
		check.Equal(t, statesOf(w, requests)["pending"], several-1-store.Stride)
		check.Equal(t, len(choresOf(w)), 0)
	})
}

// Every write reads the directory anew after a change of it, so an agent must not be able to fill it.
func TestAnAgentCannotPileUpChores(t *testing.T) {
	w := onSQLite(t)
	var requests []*approval.Request
	for i := range several {
		requests = append(requests, ask(w, claudeRuns(fmt.Sprint("go test ./", i))))
	}
	for i := range 10 {
		hook(w, w.Agent, sessionEnd(fmt.Sprint(i, strings.Repeat("x", 10_000)), "s1"))
	}
	hook(w, w.Agent, sessionEnd("claude", "s1"))
	if chores := choresOf(w); len(chores) > 2 || len(fmt.Sprint(chores)) > 1000 {
		t.Errorf("one session's end left %d chores, of %d bytes", len(chores), len(fmt.Sprint(chores)))
	}
	for _, r := range requests {
		check.Equal(t, decide(w, w.Ana.Who(), r.ID, api.ApproveSession), api.CodeNotOffered)
	}
}

func TestASessionEndsUnderTheOddNameThatItsProgramAskedWith(t *testing.T) {
	w := onSQLite(t)
	call := claudeRuns("go test ./a")
	call.Origin.Program = "my\tagent"
	w.Decide(w.Ana, ask(w, call).ID, api.ApproveSession)
	hook(w, w.Agent, sessionEnd(call.Origin.Program, "s1"))
	check.Equal(t, len(liveGrants(w)), 0)
}

func TestAPauseHoldsAnAlwaysThatIsUnderWay(t *testing.T) {
	w := gatetest.New(t, storetest.SQLite(t), chatted)
	requests := pileUp(w, several)
	w.Decide(w.Ben, requests[0].ID, api.ApproveAlways)
	var once sync.Once
	w.SetFault(func(statement string, done bool) error {
		listsTheChore := strings.HasPrefix(statement, "SELECT id FROM requests") && strings.Contains(statement, "scope_key")
		if listsTheChore && !done {
			once.Do(func() { setPaused(w, w.Ben.Who(), true) })
		}
		return nil
	})
	w.Advance(0)
	check.Equal(t, statesOf(w, requests)["approved grant"], store.Stride)
	check.Equal(t, len(choresOf(w)), 1)
}
