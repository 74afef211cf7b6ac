package cli

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
)

const watchLoan = 7 * 24 * time.Hour

func (a *app) watchCommand() *cobra.Command {
	return a.asPerson(&cobra.Command{
		Use: "watch", Short: "Show requests as they come, and decide them", Args: takes(),
		Long: "Show each request that is yours to decide, and decide it by key. While this is open, the\n" +
			"gate can ask you without Telegram.\n\n" +
			"Without a terminal it prints requests and reads lines:\n" + lineHelp + ".",
		Example: "  assent watch --as ana\n  assent watch --url https://assent.example.com --person-token-file ana.token",
	}, personal{needsGate: true, loan: watchLoan, do: func(ctx context.Context, s session, _ []string) error {
		following, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		updates := make(chan update)
		go func() { stop(s.follow(following, updates, stop)) }()

		watch := watchByLines
		if isTerminal(os.Stdin) && isTerminal(os.Stdout) {
			watch = watchByKeys
		}
		if err := watch(following, s, updates); err != nil || ctx.Err() != nil {
			return err
		}
		return context.Cause(following)
	}})
}

// update is the state of the connection, and a request if one has changed.
type update struct {
	connected bool
	pausedBy  string
	request   *api.Request
}

// follow sends the pending requests, and then each change, until it fails. It subscribes before it
// lists, so that nothing falls between the two.
func (s session) follow(ctx context.Context, updates chan<- update, fail func(error)) error {
	var state update
	send := func(r *api.Request) {
		state.request = r
		select {
		case updates <- state:
		case <-ctx.Done():
		}
	}
	listed := false
	onState := func(connected bool) {
		if state.connected = connected; listed {
			send(nil)
			return
		}
		pause, err := s.Paused(ctx)
		var requests []api.Request
		if err == nil {
			requests, err = s.pending(ctx)
		}
		if err != nil {
			fail(err)
			return
		}
		listed, state.pausedBy = true, pause.By
		send(nil)
		for _, r := range requests {
			send(&r)
		}
	}
	for event, err := range s.Events(ctx, client.EventQuery{OnState: onState}) {
		switch {
		case err != nil:
			return err
		case event.Event == approval.EventPaused:
			state.pausedBy = event.Person
		case event.Event == approval.EventResumed:
			state.pausedBy = ""
		}
		send(event.Request)
	}
	return nil
}

// queue is the requests that wait for one person, oldest first.
type queue []api.Request

func (q queue) index(id string) int {
	return slices.IndexFunc(q, func(r api.Request) bool { return r.ID == id })
}

// put takes in a request's latest state, and reports whether that made it join or leave.
func (q *queue) put(r api.Request, person string) (joined, left bool) {
	waits := r.Status == api.StatusPending && slices.Contains(r.Approvers, person) &&
		!slices.ContainsFunc(r.Votes, func(v api.Vote) bool { return v.Person == person })
	switch i := q.index(r.ID); {
	case waits && i < 0:
		*q = append(*q, r)
		return true, false
	case waits:
		(*q)[i] = r
	case i >= 0:
		*q = slices.Delete(*q, i, i+1)
		return false, true
	}
	return false, false
}
