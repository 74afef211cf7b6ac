package store_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/util/lazy"
	"github.com/assent/assent/internal/util/secret"
	"github.com/assent/assent/test/check"
)

var (
	readsBacklog = lazy.Regexp(`(FROM|UPDATE) (requests|cards|callbacks)\b`)
	// These find a read of a whole table, and the name of an index, in a plan of either database.
	wholeTable = lazy.Regexp(`(?m)(Seq Scan on (requests|cards|callbacks)\b|^SCAN (requests|cards|callbacks)$|_pkey on \w+\s+Filter)`)
	indexName  = lazy.Regexp(`(?:INDEX|using|Index Scan on) ((?:requests|cards|callbacks)_\w+)`)
)

// lastRowOnSQLite is the plan for the highest seq, which stops at its first row.
const lastRowOnSQLite = "SCAN CONSTANT ROW\nSCALAR SUBQUERY 1\nSCAN requests\n"

func errorOf[T any](_ T, err error) error { return err }

func beginning(kind approval.ChoreKind) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		return tx.BeginChore(approval.Chore{Kind: kind}, func(approval.Chore, string) error { return nil })
	}
}

func listingPending(agent string) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		_, _, err := tx.Requests(store.RequestFilter{Status: api.StatusPending, Agent: agent, Reader: "Ana"})
		return err
	}
}

// PostgreSQL may keep a plan that it made while the tables were empty or small, so that is when they are asked for.
func TestNoLookUpReadsTheWholeBacklog(t *testing.T) {
	call := &approval.Request{Call: approval.Call{Hook: approval.HookLink{ID: "id", Args: "args"}}}
	now := time.Now()
	lookUps := []struct {
		name    string
		indexes string // all that it uses, but for primary keys and unique ids
		run     func(*store.Tx) error
	}{
		{"a request", "", func(tx *store.Tx) error { return errorOf(tx.Reader.Request("id")) }},
		{"a request by its seq", "", func(tx *store.Tx) error { return errorOf(tx.RequestAt(1)) }},
		{"a card", "", func(tx *store.Tx) error { return errorOf(tx.Card(1)) }},
		{"a callback", "", func(tx *store.Tx) error { return errorOf(tx.CallbackAgain(approval.Callback{})) }},
		{"newer requests", "", func(tx *store.Tx) error { return errorOf(tx.OpenAfter(1)) }},
		{"its cards", "cards_by_request", func(tx *store.Tx) error { return errorOf(tx.CardsOf("id")) }},
		{"its callbacks", "callbacks_by_request", func(tx *store.Tx) error { return errorOf(tx.CallbacksOf("id", "app")) }},
		{"a key", "requests_by_key", func(tx *store.Tx) error { return errorOf(tx.RequestIDByKey("bot", "key")) }},
		{"all pending", "requests_queued", listingPending("")},
		{"an agent's pending", "requests_pending", listingPending("bot")},
		{"the queue", "requests_queued", func(tx *store.Tx) error { return errorOf(tx.QueueAfter(0, nil, 1)) }},
		{"a sighting", "requests_queued", func(tx *store.Tx) error { return tx.RecordSighting(approval.Person{}) }},
		{"a session", "requests_in_session", func(tx *store.Tx) error { return errorOf(tx.UnstartedInSession("bot", "s")) }},
		{"reply waits", "requests_awaiting_reply", func(tx *store.Tx) error { return errorOf(tx.ReplyWaits("bot", "s")) }},
		{"plans", "requests_plans", func(tx *store.Tx) error { return errorOf(tx.PendingPlans()) }},
		{"a turn", "requests_open_in_turn", func(tx *store.Tx) error { return errorOf(tx.OpenOfTurn("token", 1)) }},
		{"an earlier stage", "requests_running_by_args", func(tx *store.Tx) error { return errorOf(tx.RunningWithArgs(call, now)) }},
		{"a result", "requests_running_by_args requests_running_by_id", func(tx *store.Tx) error { return errorOf(tx.RunningLike(call)) }},
		{"live agents", "requests_in_session", func(tx *store.Tx) error { return errorOf(tx.LiveAgents(tx.Directory(), now, nil)) }},
		{"a grant", "requests_pending", beginning(approval.ChoreApplyGrant)},
		{"a session's grant", "requests_in_session", beginning(approval.ChoreApplySessionGrant)},
		{"a stop", "requests_in_session", beginning(approval.ChoreStopSession)},
		{"a session's end", "requests_in_session", beginning(approval.ChoreWithdrawOffers)},
		{"a removal", "requests_due", beginning(approval.ChoreEndLeftovers)},
		{"here", "requests_awaiting_reply", beginning(approval.ChoreFreeKeyboard)},
		{"a redraw", "cards_by_request requests_due", beginning(approval.ChoreRedrawCards)},
		{"due", "requests_due", func(tx *store.Tx) error { return errorOf(tx.DueIDs(now)) }},
		{"escalating", "requests_escalating", func(tx *store.Tx) error { return errorOf(tx.EscalatingIDs(now)) }},
		{"confirmed", "requests_confirmed", func(tx *store.Tx) error { return errorOf(tx.Confirmed()) }},
		{"reminders", "cards_by_request requests_due", func(tx *store.Tx) error { return errorOf(tx.RemindersDue(store.ReminderPlan{}, now, 1)) }},
		{"stale cards", "cards_to_edit cards_unsent", func(tx *store.Tx) error { return errorOf(tx.StaleCards()) }},
		{"cards given up", "cards_given_up", func(tx *store.Tx) error { return tx.RetryCards(approval.Place{}) }},
		{"agents with callbacks", "callbacks_due", func(tx *store.Tx) error { return errorOf(tx.AgentsWithDueCallbacks("app", now)) }},
		{"due callbacks", "callbacks_due", func(tx *store.Tx) error { return errorOf(tx.DueCallbacks("app", "bot", now, 1)) }},
	}
	storetest.Each(t, func(t *testing.T, location string) {
		var statements []string
		s := storetest.Open(t, location, store.Options{Fault: func(statement string, done bool) error {
			if !done && readsBacklog().MatchString(statement) {
				statements = append(statements, statement)
			}
			return nil
		}})
		for _, state := range []string{"new", "known to be small"} {
			for _, lookUp := range lookUps {
				statements = nil
				err := s.Write(t.Context(), lookUp.run)
				if !errors.Is(err, store.ErrNotFound) {
					check.NoError(t, err)
				}
				var plans string
				for _, statement := range statements {
					plans += check.Must(s.Plan(t.Context(), statement))
				}
				plans = strings.ReplaceAll(plans, lastRowOnSQLite, "")
				if plans == "" || wholeTable().MatchString(plans) || indexesIn(plans) != lookUp.indexes {
					t.Errorf("in tables that are %s, %s should use %q:\n%s", state, lookUp.name, lookUp.indexes, plans)
				}
			}
			if s.Shared() { // as its autovacuum would after 50 changes; the gate never has SQLite do so
				check.NoError(t, s.Write(t.Context(), addSomeEnded))
				storetest.Exec(t, location, `VACUUM ANALYZE requests, cards, callbacks`)
			}
		}
	})
}

func indexesIn(plan string) string {
	var names []string
	for _, match := range indexName().FindAllStringSubmatch(plan, -1) {
		if !strings.HasSuffix(match[1], "_pkey") && match[1] != "requests_id_key" {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func addSomeEnded(tx *store.Tx) error {
	for range 16 {
		r := &approval.Request{Call: approval.Call{ID: secret.NewID(), Args: []byte("{}")}, State: approval.State{Status: api.StatusDenied}}
		if err := tx.AddRequest(r, r.Entry(approval.EventRequested, approval.Actor{}, tx.Now)); err != nil {
			return err
		}
	}
	return nil
}
