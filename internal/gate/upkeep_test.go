package gate_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func countRows(w *world, from string) (count int) {
	w.TB.Helper()
	w.Must(storetest.Connect(w.TB, w.Location).QueryRow(`SELECT count(*) FROM ` + from).Scan(&count))
	return count
}

func TestNothingRunsFromASealedCopy(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, _ sendAction) {
		ctx, call := t.Context(), gatetest.Shell("deploy")
		pending, approved, running := w.Submit(w.Agent, call), w.Submit(w.Agent, call), w.Submit(w.Agent, call)
		proposed, confirmed := propose(w, w.Agent, "send"), propose(w, w.Agent, "send")
		for _, r := range []*approval.Request{approved, running, confirmed} {
			w.Decide(w.Ana, r.ID, api.ApproveOnce)
		}
		_, claimErr := w.Gate.Claim(ctx, w.Agent.Token, running.ID, call.Args, "attempt", 0)
		pairing, pairingErr := w.Keeper.StartPairing(ctx, directory.Operator(), "cy")
		login, loginErr := w.Keeper.StartLogin(ctx, directory.Operator(), "Ana")
		_, lent, lendErr := w.Keeper.BorrowToken(ctx, directory.Operator(), "Ana", time.Hour)
		w.Must(errors.Join(claimErr, pairingErr, loginErr, lendErr, w.Store.Write(ctx, func(tx *store.Tx) error {
			return errors.Join(tx.AddChatTurn(store.ChatTurn{ID: "turn", State: store.TurnQueued}), tx.AddUpdate(1, 1, `{}`))
		})))

		file := filepath.Join(t.TempDir(), "copy?#.db")
		w.Must(store.Copy(ctx, w.Location, file))
		check.DeepEqual(t, state(w, pending.ID), "pending")
		w.Location = file
		w.Restart()
		w.Must(gate.EndOpenWork(ctx, w.Store, approval.EventBackupMade))

		for _, r := range []*approval.Request{pending, approved, running, proposed, confirmed} {
			want := "approved unknown restored"
			if r == pending || r == proposed {
				want = "cancelled restored"
			}
			check.DeepEqual(t, state(w, r.ID), want)
			if left := w.Request(r.ID); len(left.Payload) > 0 || !strings.Contains(w.Wire(left).Message, "may have run") {
				t.Errorf("left %+v", left)
			}
			if _, err := w.Gate.Claim(ctx, w.Agent.Token, r.ID, call.Args, "attempt", 0); approval.CodeOf(err) == "" {
				t.Errorf("a claim of a request that is %s gave %v", want, err)
			}
		}
		_, pairingErr = w.Keeper.Pair(ctx, directory.Caller{Account: telegram.Account(333), Chat: telegram.Place(333, 0)}, pairing, "")
		_, loginErr = w.Keeper.SignIn(ctx, login)
		_, lendErr = w.Keeper.Authenticate(ctx, lent)
		for _, err := range []error{pairingErr, loginErr, lendErr, w.Node.Ready(ctx)} {
			if approval.CodeOf(err) == "" {
				t.Errorf("got %v, want a refusal", err)
			}
		}
		turns, turnsErr := w.Store.Read(ctx).ChatTurns()
		updates, updatesErr := w.Store.Read(ctx).WaitingUpdates(1)
		w.Must(errors.Join(turnsErr, updatesErr))
		check.DeepEqual(t, len(turns)+len(updates), 0)
	})
}

func TestACopyIsOfOneMoment(t *testing.T) {
	gatetest.Each(t, gate.Config{Chats: gatetest.Telegram, PendingPerAgent: 1 << 30}, func(t *testing.T, w *world) {
		var writer sync.WaitGroup
		done := make(chan struct{})
		writer.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					if _, err := w.Gate.Submit(t.Context(), w.Agent.Token, gatetest.Shell("ls"), ""); err != nil {
						t.Error(err)
					}
				}
			}
		})
		w.Submit(w.Agent, gatetest.Shell("ls"))
		copied := &world{TB: t, Location: storetest.SQLite(t)}
		err := store.Copy(t.Context(), w.Location, copied.Location)
		close(done)
		writer.Wait()
		w.Must(err)
		requests := countRows(copied, "requests")
		check.DeepEqual(t, []int{countRows(copied, "cards"), countRows(copied, "audit WHERE event = 'requested'")}, []int{2 * requests, requests})
		check.DeepEqual(t, requests > 0, true)
	})
}

func TestPruningKeepsWhatIsStillNeeded(t *testing.T) {
	const week = 7 * 24 * time.Hour
	config := gate.Config{Chats: gatetest.Telegram, Actions: board.Actions(), StagedExpires: 9 * week, RepeatWindow: 9 * week}
	gatetest.Each(t, config, func(t *testing.T, w *world) {
		ctx, kept := t.Context(), map[string]string{}
		ask := func(command string) string { return w.Submit(w.Agent, gatetest.Shell(command)).ID }
		task := func(title string) string {
			r, err := w.Gate.Propose(ctx, w.Agent.Token, api.Proposal{Action: "create_task", Args: fmt.Appendf(nil, `{"title":%q}`, title)}, "")
			w.Must(err)
			return r.ID
		}
		w.SetRules(policy.Options{}, policy.Rule{Command: []string{"rm *"}, Effect: policy.Deny})
		ask("plain")
		kept["open"] = task("open")
		kept["a task's"] = w.Decide(w.Ana, task("made"), api.ApproveOnce).ID
		kept["a grant's"] = w.Decide(w.Ana, ask("always"), api.ApproveAlways).ID
		kept["a denial that still answers repeats"] = w.Decide(w.Ana, ask("no"), api.Deny).ID
		kept["a stale card's"] = ask("stale")
		kept["reported late"] = w.Decide(w.Ana, ask("late"), api.ApproveOnce).ID
		_, err := w.Gate.Claim(ctx, w.Agent.Token, kept["reported late"], gatetest.Shell("late").Args, "", 0)
		w.Must(err)
		kept["the newest card's"] = ask("newest")
		const many = 300 // more than two batches
		for range many {
			ask("rm old")
		}
		w.Advance(2 * week)
		_, err = w.Gate.Report(ctx, w.Agent.Token, kept["reported late"], api.Report{Outcome: api.OutcomeSucceeded})
		w.Must(err)
		kept["recent"] = ask("rm new")
		storetest.Exec(t, w.Location, `UPDATE cards SET shown = wanted WHERE request_id <> '`+kept["a stale card's"]+`'`)
		storetest.Exec(t, w.Location, `UPDATE audit SET at = 1 WHERE event <> 'succeeded' AND request_id <> '`+kept["recent"]+`'`)
		trail := w.Events(kept["open"])

		w.Must(w.Store.Prune(ctx, w.Clock.Now().Add(-week)))
		for why, id := range kept {
			if _, err := w.Store.Read(ctx).Request(id); err != nil {
				t.Errorf("%s: %v", why, err)
			}
		}
		check.DeepEqual(t, w.Events(kept["open"]), trail)
		listed, _, err := w.Store.Read(ctx).Requests(store.RequestFilter{})
		w.Must(err)
		check.DeepEqual(t, []int{len(listed), countRows(w, "requests")}, []int{len(kept), len(kept)})
		for _, left := range []string{
			"cards WHERE request_id NOT IN (SELECT id FROM requests)",
			"audit WHERE request_seq NOT IN (SELECT seq FROM requests) AND event <> 'pruned'",
		} {
			if count := countRows(w, left); count > 0 {
				t.Errorf("%d left in %s", count, left)
			}
		}
		audited := 0
		for _, e := range w.Entries("") {
			var count int
			var before string
			if _, err := fmt.Sscanf(e.Detail, "requests from before %s %d", &before, &count); err == nil {
				audited += count
			}
		}
		check.DeepEqual(t, audited, many+1)
	})
}

func TestPruningEverythingReusesNoNumber(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *world) {
		old := w.Submit(w.Agent, gatetest.Shell("ls"))
		for range 2 { // the second time, only the record of the first is left
			w.Advance(48 * time.Hour)
			w.Must(w.Store.Prune(t.Context(), w.Clock.Now().Add(-24*time.Hour)))
		}
		check.DeepEqual(t, w.Events(""), []string{approval.EventPruned})
		w.Restart()
		check.DeepEqual(t, w.Submit(w.Agent, gatetest.Shell("ls")).Seq > old.Seq+1, true)
	})
}
