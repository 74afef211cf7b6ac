package admission

import (
	"context"
	"fmt"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/test/check"
)

// fill opens calls of a token, and does the same with each, until one is refused. It returns the others.
func fill(t *testing.T, room *Room, token string, purpose Purpose, do func(*Ticket) error) (open []*Ticket) {
	t.Helper()
	for {
		ticket, err := room.Enter(token, purpose)
		if err == nil {
			err = do(ticket)
		}
		if err == nil {
			open = append(open, ticket)
			continue
		}
		if ticket != nil {
			ticket.Leave()
		}
		check.Equal(t, approval.CodeOf(err), api.CodeBusy)
		return open
	}
}

func holdLargest(t *Ticket) error { return t.Hold(api.MaxBody) }

func TestEachBoundHoldsForATokenAndForAll(t *testing.T) {
	for name, c := range map[string]struct {
		do         func(*Ticket) error
		token, all int
	}{
		"calls":        {func(*Ticket) error { return nil }, 1000, 4000},
		"small bodies": {func(t *Ticket) error { return t.Hold(Small) }, 256, 1024},
		"large bodies": {holdLargest, 2, 6},
		"huge answers": {func(t *Ticket) error { return t.Hold(10 * api.MaxBody) }, 1, 3},
		"waits":        {func(t *Ticket) error { return t.Wait(100) }, 2000, 20000},
		"full waits":   {func(t *Ticket) error { return t.Wait(2 * Small) }, 1000, 2000},
		"large waits":  {func(t *Ticket) error { return t.Wait(api.MaxBody) }, 6, 12},
		"streams":      {(*Ticket).Stream, 64, 1024},
	} {
		t.Run(name, func(t *testing.T) {
			room := ForAgents(1000)
			open := fill(t, room, "first", Ordinary, c.do)
			check.Equal(t, len(open), c.token)
			for i := range 20 {
				open = append(open, fill(t, room, fmt.Sprint(i), Ordinary, c.do)...)
			}
			check.Equal(t, len(open), c.all)
			for _, ticket := range open {
				ticket.Leave()
			}
			check.Equal(t, room.used, amounts{})
			check.Equal(t, len(room.accounts), 0)
		})
	}
}

func TestWaitsFollowTheLimitOnPendingRequests(t *testing.T) {
	open := fill(t, ForAgents(15_000), "a", Ordinary, func(t *Ticket) error { return t.Wait(100) })
	check.Equal(t, len(open), 30_000)
}

func TestNewCallsCannotKeepAClaimOut(t *testing.T) {
	room := ForAgents(1000)
	for _, token := range []string{"a", "b", "c", "d"} {
		fill(t, room, token, Ordinary, holdLargest)
	}
	check.Equal(t, len(fill(t, room, "a", Finishing, holdLargest)), 1)
}

func TestOnlyOneLargestBodyIsWorkedOnAndSmallOnesPassIt(t *testing.T) {
	room := ForAgents(1000)
	enter := func() *Ticket { return check.Must(room.Enter("a", Ordinary)) }
	first := enter()
	check.NoError(t, first.TakeTurn(t.Context(), api.MaxBody))
	check.Equal(t, room.largeWork.TryAcquire(Small+1), false)
	check.NoError(t, enter().TakeTurn(t.Context(), Small))

	gone, leave := context.WithCancel(t.Context())
	leave()
	check.ErrorIs(t, enter().TakeTurn(gone, api.MaxBody), context.Canceled)
	check.NoError(t, first.Wait(api.MaxBody))
	check.NoError(t, enter().TakeTurn(t.Context(), api.MaxBody))
}

func TestATokenHasAtMostHalfOfTheTurns(t *testing.T) {
	room := ForAgents(1000)
	for _, token := range []string{"a", "b"} {
		for range turnsPerToken {
			check.NoError(t, check.Must(room.Enter(token, Ordinary)).TakeTurn(t.Context(), 0))
		}
		check.Equal(t, room.accounts[token].turns.TryAcquire(1), false)
	}
	check.Equal(t, room.turns.TryAcquire(1), false)
}
