package gate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// closeCards does what delivery does for the cards of a request that has expired.
func closeCards(w *world, r *approval.Request) {
	expiredAt := w.Request(r.ID).DecidedAt
	for _, card := range cardsOf(w, r.ID) {
		w.Must(w.Store.Write(w.TB.Context(), func(tx *store.Tx) error { return tx.OweSummary(card.Chat, expiredAt) }))
	}
}

// miss lets a request of Ana's expire, which takes ten minutes.
func miss(w *world, command string) *approval.Request {
	r := shownToAna(w, command)
	w.Advance(10 * time.Minute)
	closeCards(w, r)
	return r
}

// endAs has Ana approve a request, and its agent report an outcome.
func endAs(w *world, outcome api.Outcome) *approval.Request {
	r := shownToAna(w, string(outcome))
	w.Decide(w.Ana, r.ID, api.ApproveOnce)
	check.Equal(w.TB, claim(w, w.Host, r, ""), "")
	return check.Must(w.Gate.Report(w.TB.Context(), w.Host.Token, r.ID, api.Report{Outcome: outcome}))
}

func summedUp(w *world) (summaries []approval.Summary) {
	for _, o := range inOutbox(w, approval.OutgoingSummary) {
		o.Summary.Projects, o.Summary.Until = nil, time.Time{} // which are for a recount, as delivery's tests show
		summaries = append(summaries, o.Summary)
	}
	return summaries
}

func sampleOf(requests ...*approval.Request) (sample approval.Sample) {
	for _, r := range requests {
		sample.Count, sample.Requests = sample.Count+1, append(sample.Requests, r.ID)
	}
	return sample
}

func TestASummarySaysOnceWhatExpiredAndWhatRan(t *testing.T) {
	gatetest.Each(t, unhurried, func(t *testing.T, w *world) {
		succeeded, failed := endAs(w, api.OutcomeSucceeded), endAs(w, api.OutcomeFailed)
		w.Decide(w.Ana, shownToAna(w, "denied").ID, api.Deny)
		w.Decide(w.Ana, shownToAna(w, "never claimed").ID, api.ApproveOnce)
		show(w, w.Submit(w.Host, from("Ben", "", shell("in another chat"))).ID)
		w.Submit(w.Host, from("Ana", "", shell("never sent")))
		w.Advance(2 * time.Hour)
		check.DeepEqual(t, summedUp(w), nil)

		expired := miss(w, "deploy")
		w.Advance(14 * time.Second)
		check.DeepEqual(t, summedUp(w), nil)
		w.Restart()
		w.Advance(time.Second)
		want := []approval.Summary{{Since: succeeded.DecidedAt, Expired: sampleOf(expired), Ran: sampleOf(failed, succeeded), Unsent: 1}}
		check.DeepEqual(t, summedUp(w), want)

		closeCards(w, expired) // as after a tap on the closed card
		w.Advance(2 * time.Hour)
		check.DeepEqual(t, summedUp(w), want)
	})
}

func TestAChatHasAtMostOneSummaryAnHourAndNoneRepeatsAnother(t *testing.T) {
	gatetest.Each(t, unhurried, func(t *testing.T, w *world) {
		endAs(w, api.OutcomeSucceeded)
		miss(w, "first")
		w.Advance(15 * time.Second)
		second, third := miss(w, "second"), miss(w, "third")
		w.Advance(40*time.Minute - time.Second)
		check.Equal(t, len(summedUp(w)), 1)
		w.Advance(time.Second)
		check.DeepEqual(t, summedUp(w)[1:], []approval.Summary{{Since: second.ExpiresAt, Expired: sampleOf(third, second)}})
	})
}

func TestASummaryWaitsForOpenCardsButNoLongerThanAnHour(t *testing.T) {
	config := unhurried
	config.Expires = 8 * time.Hour
	gatetest.Each(t, config, func(t *testing.T, w *world) {
		first := shownToAna(w, "first")
		w.Advance(2 * time.Hour)
		shownToAna(w, "still open")
		w.Advance(6 * time.Hour)
		closeCards(w, first)
		w.Advance(time.Hour - time.Second)
		check.DeepEqual(t, summedUp(w), nil)
		w.Advance(time.Second)
		check.DeepEqual(t, summedUp(w)[0].Expired, sampleOf(first))
	})
}

func TestASummaryCountsEachRequestOnceAndNamesFive(t *testing.T) {
	gatetest.Each(t, unhurried, func(t *testing.T, w *world) {
		var requests []*approval.Request
		for i := range 6 {
			requests = append(requests, shownToAna(w, fmt.Sprint("job ", i)))
		}
		check.Must(w.Gate.Fetch(t.Context(), account(gatetest.AnaID), approval.Reach{Place: telegram.Place(gatetest.AnaID, 0)}, true))
		last := miss(w, "last")
		w.Advance(15 * time.Second)
		want := sampleOf(last, requests[5], requests[4], requests[3], requests[2])
		want.Count = 7
		check.DeepEqual(t, summedUp(w), []approval.Summary{{Since: last.ExpiresAt, Expired: want}})
	})
}

// fillMessageTables leaves a notice, a session and a reminder, and a chat that is owed a summary.
func fillMessageTables(w *world) {
	ctx := w.TB.Context()
	r := shownToAna(w, "deploy")
	w.Advance(8 * time.Minute)
	w.Advance(2 * time.Minute)
	closeCards(w, r)
	check.Must(w.Gate.Notify(ctx, w.Host.Token, api.Notice{Text: "done", Initiator: "Ana"}, ""))
	check.Must(w.Gate.Hook(ctx, w.Host.Token, api.HookEvent{Stage: api.HookTurnStart, Call: api.Submission{Session: "s1", Initiator: "Ana"}}, ""))
}

func messageRows(w *world) string {
	return fmt.Sprintf("outbox %d, summaries %d, notices %d, sessions %d",
		countRows(w, "outbox"), countRows(w, "summaries"), countRows(w, "notices"), countRows(w, "agent_sessions"))
}

func TestRetentionDeletesOldMessagesAndSessions(t *testing.T) {
	gatetest.Each(t, unhurried, func(t *testing.T, w *world) {
		start := w.Clock.Now()
		fillMessageTables(w)
		w.Must(w.Store.Prune(t.Context(), start))
		check.Equal(t, messageRows(w), "outbox 2, summaries 1, notices 1, sessions 1")
		w.Must(w.Store.Prune(t.Context(), start.Add(time.Hour)))
		check.Equal(t, messageRows(w), "outbox 0, summaries 0, notices 0, sessions 0")
	})
}

func TestACopyHasTheMessagesAndABackupSendsNoneAgain(t *testing.T) {
	gatetest.Each(t, unhurried, func(t *testing.T, w *world) {
		fillMessageTables(w)
		reminders := reminded(w)
		otherKind := storetest.Postgres
		if w.Store.Shared() {
			otherKind = storetest.SQLite
		}
		copied := otherKind(t)
		w.Must(store.Copy(t.Context(), w.Location, copied))
		w.Location = copied
		w.Restart()
		check.Equal(t, messageRows(w), "outbox 2, summaries 1, notices 1, sessions 1")
		check.DeepEqual(t, reminded(w), reminders)
		check.Equal(t, countRows(w, "cards WHERE reminded"), 1)

		w.Must(gate.EndOpenWork(t.Context(), w.Store, approval.EventBackupMade))
		w.Advance(2 * time.Hour)
		check.Contains(t, messageRows(w), "outbox 0, summaries 0, notices 1")
	})
}
