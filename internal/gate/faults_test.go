package gate_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/core"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestAStartThatFailedCannotReportOnALaterOne(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, send sendAction) {
		r := propose(w, w.Agent, "send")
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		var failed atomic.Bool
		retried := make(chan struct{})
		w.SetFault(func(statement string, _ bool) error {
			if strings.Contains(statement, "runner = ?") && failed.CompareAndSwap(false, true) {
				close(retried)
				return errors.New("disk full")
			}
			return nil
		})
		background(t, w.Run)
		<-retried
		w.Clock.Advance(time.Second)
		<-send.started
		w.Clock.Advance(time.Second)
		close(send.finish)
		check.DeepEqual(t, outcome(w, r.ID), "approved succeeded person")
	})
}

func TestAnOutageOfTheDatabaseDoesNotCountAgainstCallers(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		w.SetFault(func(string, bool) error { return errors.New("down") })
		w.Clock.Advance(2 * grace)
		check.DeepEqual(t, w.Gate.Sweep(t.Context()) != nil, true)
		w.SetFault(nil)
		w.Advance(grace - time.Second)
		check.DeepEqual(t, state(w, r.ID), "pending")
		w.Advance(time.Second)
		check.DeepEqual(t, state(w, r.ID), "expired caller_gone")
	})
}

func TestARestartedNodeDoesNotTrustItsFormerSelf(t *testing.T) {
	w := gatetest.New(t, storetest.Postgres(t), gate.Config{Queue: true})
	w.NameAddress()
	r := w.Submit(w.Agent, shell("ls"))
	standIn, err := core.New(t.Context(), w.AnotherNode().Store, "", queued, w.Log)
	w.Must(err)
	check.DeepEqual(t, code(standIn.Gate.Decide(t.Context(), gate.Ballot{RequestID: r.ID, Decision: api.ApproveOnce, Who: w.Ana.Who()})), api.CodeCallerAway)
	w.Restart()
	check.DeepEqual(t, decide(w, w.Ana.Who(), r.ID, api.ApproveOnce), api.CodeCallerAway)
}

func TestATapRefusedForAnAbsentCallerShowsOnTheCard(t *testing.T) {
	gatetest.Each(t, gate.Config{Chats: gatetest.Telegram}, func(t *testing.T, w *world) {
		w.NameAddress()
		r := w.Submit(w.Host, from("Ana", "", shell("ls")))
		card := show(w, r.ID)
		w.Restart()
		check.DeepEqual(t, tap(w, ana, r.ID, api.ApproveOnce, card), api.CodeCallerAway)
		check.DeepEqual(t, w.Request(r.ID).TapAgain && staleCount(w) == 1, true)
	})
}

func TestAnEditThatWasGivenUpIsTriedAgainAtTheNextChange(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		r := w.Submit(w.Host, from("Ana", "", shell("ls")))
		show(w, r.ID)
		w.Must(w.Gate.CardFailed(t.Context(), store.Guard{}, cardsOf(w, r.ID)[0].ID, "refused"))
		w.Decide(w.Ana, r.ID, api.Deny)
		check.DeepEqual(t, staleCount(w), 1)
	})
}

func TestATopicBoundFromTheChatFollowsItsGroupsLimits(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		w.Bind(group)
		in := func(topic int64) directory.Caller {
			return directory.Caller{Account: telegram.Account(ben), Chat: telegram.Place(group, topic)}
		}
		w.Must(w.Keeper.Unbind(t.Context(), in(7)))
		check.DeepEqual(t, code(w.Keeper.Bind(t.Context(), in(8), "")), "")
		check.DeepEqual(t, code(w.Keeper.AddChat(t.Context(), directory.Operator(), approval.Chat{Place: in(9).Chat, Projects: []string{"blog"}})), "")
		w.Bind(group, "shop")
		check.DeepEqual(t, code(w.Keeper.Bind(t.Context(), in(7), "")), "")
		for topic, want := range map[int64]string{7: "[shop]", 8: "[shop]", 9: "[blog]"} {
			check.DeepEqual(t, fmt.Sprint(w.Store.LastDirectory().Binding(in(topic).Chat).Projects), want)
		}
	})
}

func TestOneAgentsBacklogDoesNotComeBeforeAnothersCard(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		var last *approval.Request
		for range 3 {
			last = w.Submit(w.Agent, shell("ls"))
		}
		other := w.Submit(w.Host, shell("ls"))
		check.DeepEqual(t, []int64{cardsOf(w, last.ID)[0].Backlog, cardsOf(w, other.ID)[0].Backlog}, []int64{2, 0})
	})
}

func TestPendingBytesAreLimitedPerAgent(t *testing.T) {
	w := gatetest.New(t, storetest.SQLite(t), gate.Config{Queue: true, PendingBytes: 250 << 10})
	large := call("note", `{"text":"`+strings.Repeat("a ", 50<<10)+`"}`)
	w.Submit(w.Agent, large)
	w.Submit(w.Agent, large)
	check.DeepEqual(t, code(w.Gate.Submit(t.Context(), w.Agent.Token, large, "")), api.CodeTooMany)
	w.Submit(w.Agent, shell("ls"))
	w.Submit(w.Host, large)
}
