package gate_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// unhurried is a gate whose callers never count as gone.
var unhurried = gate.Config{Chats: gatetest.Telegram, CallerGrace: 1000 * time.Hour}

// shownToAna makes a request whose one card is in her private chat.
func shownToAna(w *world, command string) *approval.Request {
	r := w.Submit(w.Host, from("Ana", "", shell(command)))
	show(w, r.ID)
	return r
}

// inOutbox lists the messages of one kind that wait to be sent.
func inOutbox(w *world, kind approval.OutgoingKind) (found []approval.Outgoing) {
	for _, o := range check.Must(w.Store.Read(w.TB.Context()).Outbox(telegram.Name)) {
		if o.Kind == kind {
			found = append(found, o)
		}
	}
	return found
}

// reminded lists the requests of each reminder so far.
func reminded(w *world) (requests [][]string) {
	for _, o := range inOutbox(w, approval.OutgoingReminder) {
		requests = append(requests, o.Requests)
	}
	return requests
}

func TestWhenAReminderIsDue(t *testing.T) {
	const never = 0
	for _, test := range []struct{ expires, remind, want time.Duration }{
		{expires: 10 * time.Minute, want: 8 * time.Minute},
		{expires: 8 * time.Hour, remind: time.Hour, want: 7 * time.Hour},
		{expires: 3 * time.Minute, want: 90 * time.Second},
		{expires: 10 * time.Minute, remind: time.Hour, want: 5 * time.Minute},
		{expires: time.Minute, remind: 10 * time.Second, want: 50 * time.Second},
		{expires: 2 * time.Minute, want: never},
		{expires: 10 * time.Minute, remind: -1, want: never},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			config := unhurried
			config.Expires, config.Remind = test.expires, test.remind
			gatetest.Each(t, config, func(t *testing.T, w *world) {
				r := shownToAna(w, "deploy")
				check.Equal(t, w.Gate.RemindsAfter(r, r.CreatedAt), test.want != never)
				if test.want == never {
					w.Advance(test.expires - time.Second)
					check.DeepEqual(t, reminded(w), nil)
					return
				}
				w.Advance(test.want - time.Second)
				check.DeepEqual(t, reminded(w), nil)
				check.Equal(t, w.Gate.RemindsAfter(r, w.Clock.Now()), false) // it could go along with another by now
				w.Advance(time.Second)
				check.DeepEqual(t, reminded(w), [][]string{{r.ID}})
				w.Restart()
				w.Advance(test.expires - test.want - time.Second)
				check.DeepEqual(t, reminded(w), [][]string{{r.ID}})
			})
		})
	}
}

func TestABurstSharesAReminderThatLeavesOutWhatNeedsNone(t *testing.T) {
	gatetest.Each(t, unhurried, func(t *testing.T, w *world) {
		first := shownToAna(w, "first")
		w.Decide(w.Ana, shownToAna(w, "denied").ID, api.Deny)
		w.Decide(w.Ana, shownToAna(w, "approved").ID, api.ApproveOnce)
		w.Submit(w.Host, from("Ana", "", shell("not yet sent")))
		w.Advance(30 * time.Second)
		question := check.Must(w.Gate.Ask(t.Context(), w.Host.Token, api.Question{Question: "Which?", Initiator: "Ana"}, ""))
		show(w, question.ID)
		w.Advance(time.Second)
		late := shownToAna(w, "late")

		w.Advance(8*time.Minute - 31*time.Second)
		check.DeepEqual(t, reminded(w), [][]string{{first.ID, question.ID}})
		w.Advance(31 * time.Second)
		check.DeepEqual(t, reminded(w), [][]string{{first.ID, question.ID}, {late.ID}})
	})
}

func TestANewCardBringsNoSecondReminder(t *testing.T) {
	gatetest.Each(t, unhurried, func(t *testing.T, w *world) {
		r := shownToAna(w, "deploy")
		w.Advance(8 * time.Minute)
		check.Must(w.Gate.Fetch(t.Context(), account(gatetest.AnaID), approval.Reach{Place: telegram.Place(gatetest.AnaID, 0)}, true))
		show(w, r.ID)
		w.Advance(time.Minute)
		check.Equal(t, len(cardsOf(w, r.ID)), 2)
		check.DeepEqual(t, reminded(w), [][]string{{r.ID}})
	})
}

func TestAFinishedAgentsWaitIsNeitherRemindedOfNorMissed(t *testing.T) {
	w := gatetest.New(t, storetest.SQLite(t), unhurried)
	w.Must(w.Keeper.SetHere(t.Context(), w.Ana.Who(), false))
	ended := api.HookEvent{Stage: api.HookTurnEnd, Text: "Done.", Call: api.Submission{Session: "s1", Initiator: "Ana"}}
	wait := check.Must(w.Gate.Hook(t.Context(), w.Host.Token, ended, ""))
	show(w, wait.ID)
	check.Equal(t, w.Gate.RemindsAfter(wait, wait.CreatedAt), false)
	w.Advance(gate.DefaultReplyWindow - time.Minute)
	check.DeepEqual(t, reminded(w), nil)

	w.Advance(time.Minute)
	missed := miss(w, "deploy")
	w.Advance(15 * time.Second)
	check.DeepEqual(t, summedUp(w)[0].Expired, sampleOf(missed))
}

// sweepTogether has two nodes sweep so that each has read all that it needs before either writes.
func sweepTogether(t *testing.T, a, b *world, lastRead string) {
	var reading, sweeping sync.WaitGroup
	reading.Add(2)
	for _, node := range []*world{a, b} {
		arrive := sync.OnceFunc(reading.Done)
		node.SetFault(func(statement string, done bool) error {
			if done && strings.Contains(statement, lastRead) {
				arrive()
				reading.Wait()
			}
			return nil
		})
		sweeping.Go(func() {
			defer arrive()
			if err := node.Gate.Sweep(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	sweeping.Wait()
}

func TestTwoNodesMakeOneReminderAndOneSummary(t *testing.T) {
	a, b := twoNodes(t, unhurried)
	r := shownToAna(a, "deploy")
	a.Clock.Advance(8 * time.Minute)
	sweepTogether(t, a, b, "CASE WHEN reminded")
	check.DeepEqual(t, reminded(a), [][]string{{r.ID}})

	a.Advance(2 * time.Minute)
	closeCards(a, r)
	a.Clock.Advance(15 * time.Second)
	sweepTogether(t, a, b, "ORDER BY decided_at DESC")
	check.Equal(t, len(summedUp(a)), 1)
}
