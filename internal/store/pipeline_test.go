package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/test/check"
)

func TestAStatementThatTheServerRefusesFailsOnlyItsOwnWrite(t *testing.T) {
	s := storetest.Open(t, storetest.Postgres(t), store.Options{})
	results := make([]error, 60)
	var writers sync.WaitGroup
	for i := range results {
		writers.Go(func() {
			results[i] = s.Write(t.Context(), func(tx *store.Tx) error {
				if err := errors.Join(tx.SetNote(fmt.Sprint(i), "set"), tx.Audit(api.AuditEntry{})); err != nil {
					return err
				}
				if i%10 == 0 {
					_ = tx.SetNote("refused", "\x00") // queued, so its writer cannot know
				}
				if i%20 == 0 || i%3 == 0 {
					_, _ = tx.Note("sends the queue") // and a write that overlooks the failure does not hide it
				}
				return nil
			})
		})
	}
	writers.Wait()
	for i, err := range results {
		kept := i%10 != 0
		if (err == nil) != kept || (note(t, s, fmt.Sprint(i)) == "set") != kept {
			t.Errorf("write %d: %v, and its note is %q", i, err, note(t, s, fmt.Sprint(i)))
		}
	}
	check.Equal(t, check.Must(s.Read(t.Context()).LastEntryID()), 54)
}

func pendingRequest(n int) *approval.Request {
	name := fmt.Sprint("r", n)
	return &approval.Request{
		Call: approval.Call{
			ExpiresAt: time.UnixMicro(1 << 52), ID: name, Kind: api.KindParked, Agent: fmt.Sprint("agent", n%2), Tool: "shell", Args: []byte(`{}`), Detached: true,
			Hook:           approval.HookLink{ID: name, Args: "ls"},
			IdempotencyKey: "key of " + name, Scope: approval.Scope{Key: "ls"}, Session: "s", Kinds: []approval.CallKind{{Key: "ls"}},
		},
		State: approval.State{Status: api.StatusPending, Routed: true},
	}
}

func TestAQueuedWriteStoresItsValuesAsTheyWere(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
			r := pendingRequest(1)
			r.CallerNodes = []string{"first"}
			err := tx.AddRequest(r, api.AuditEntry{})
			r.CallerNodes[0] = "never saved"
			return err
		}))
		check.DeepEqual(t, check.Must(s.Read(t.Context()).Request("r1")).CallerNodes, []string{"first"})
	})
}

// play makes one random write about a request, or one read, whose answer it returns.
func play(tx *store.Tx, random *rand.Rand, r *approval.Request) (any, error) {
	stored, missing := tx.Request(r.ID)
	switch step := random.IntN(15); {
	case step == 0 && missing != nil:
		return nil, tx.AddRequest(r.Clone(), api.AuditEntry{})
	case step == 1 && missing == nil && stored.Outcome != api.OutcomeSucceeded:
		switch {
		case stored.Pending():
			stored.Status = api.StatusApproved
		case stored.Claimable():
			stored.Outcome, stored.ClaimedAt = api.OutcomeRunning, tx.Now
		default:
			stored.Outcome = api.OutcomeSucceeded
		}
		return nil, tx.SaveTransition(stored)
	case step == 2:
		return tx.AddCard(approval.Card{RequestID: r.ID})
	case step == 3:
		return nil, tx.PutTicket(store.TicketDenied, r.ID, fmt.Sprint(random.IntN(2)), time.Duration(random.IntN(3))*time.Second)
	case step == 4 && random.IntN(3) == 0:
		return nil, tx.DeleteTickets(store.TicketDenied, "0")
	case step == 5 && random.IntN(3) == 0:
		return nil, tx.AddGrant(approval.Grant{ID: fmt.Sprint(random.Int()), Agent: r.Agent, Tool: r.Tool, Scope: r.Scope, ExpiresAt: tx.Now.Add(time.Hour)})
	case step == 6:
		return nil, tx.RefreshCards(r.ID)
	case step == 7:
		return tx.RequestIDByKey(r.Agent, r.IdempotencyKey)
	case step == 8:
		return tx.Ticket(store.TicketDenied, r.ID)
	case step == 9:
		grants, err := tx.GrantsLike(r)
		return len(grants), err
	case step == 10:
		return tx.CardsOf(r.ID)
	case step == 11:
		return tx.Load(r.Agent)
	case step == 13:
		return tx.RunningLike(r)
	case step == 12:
		owed, err := tx.CallbacksOf(r.ID, "app")
		var seqs []int64
		for _, c := range owed {
			seqs = append(seqs, c.Seq)
		}
		return seqs, err
	}
	past, err := tx.Reader.Request(r.ID) // past the transaction's own copy
	if err != nil {
		return nil, err
	}
	return fmt.Sprint(past.Status, past.Outcome), nil
}

// SQLite reads nothing ahead, so it gives the right answers.
func TestWhatWasReadAheadIsWhatALaterReadWouldFind(t *testing.T) {
	transcript := func(location string) []string {
		fake, random := clock.NewFake(), rand.New(rand.NewPCG(1, 2))
		s := storetest.Open(t, location, store.Options{Clock: fake})
		check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error { return tx.SetReceivers("", []approval.Receiver{{Name: "app"}}) }))
		var answers []string
		for round := range 80 {
			pair := []*approval.Request{pendingRequest(round / 4), pendingRequest(round/4 + 1)}
			var ahead []store.Ahead
			for _, r := range pair {
				ahead = append(ahead, s.AheadOfAdding(r), s.AheadOfAsking(r, r.ID), s.AheadOfChange(r.ID), s.AheadOfPress(r.ID))
				ahead = append(ahead, check.Must(s.AheadOfResult(t.Context(), r)))
			}
			check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
				for range 30 {
					answer, err := play(tx, random, pair[random.IntN(2)])
					if err != nil && !errors.Is(err, store.ErrNotFound) {
						return err
					}
					answers = append(answers, fmt.Sprint(answer, err))
				}
				return nil
			}, ahead...))
			fake.Advance(time.Second)
		}
		storetest.CheckLoads(t, location)
		return answers
	}
	got, want := transcript(storetest.Postgres(t)), transcript(storetest.SQLite(t))
	check.Equal(t, strings.Contains(strings.Join(want, "\n"), "approvedsucceeded"), true)
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("step %d: got %s, want %s", i, got[i], want[i])
		}
	}
}

func TestOneCommitHoldsOnlyAFewLargeRequests(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		const count = 12
		for n := range count {
			r := pendingRequest(n)
			r.Payload = []byte(strings.Repeat("x", 4<<20))
			check.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error { return tx.AddRequest(r, api.AuditEntry{}) }))
		}
		var most, all int
		s.OnCommit(func(commit store.Commit) { most, all = max(most, len(commit.Requests)), all+len(commit.Requests) })
		var writers sync.WaitGroup
		for n := range count {
			id := pendingRequest(n).ID
			writers.Go(func() {
				err := s.Write(t.Context(), func(tx *store.Tx) error {
					r, err := tx.Request(id)
					if err != nil {
						return err
					}
					r.Seen = true
					return tx.SaveRequest(r)
				}, s.AheadOfChange(id))
				if err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if all != count || most > 4 {
			t.Errorf("%d were saved, and %d by one commit", all, most)
		}
	})
}
