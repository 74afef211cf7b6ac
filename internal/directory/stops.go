package directory

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// ResumeSession undoes the stop of one agent's session. The agent may be empty, if only one has a
// stopped session of that name. A caller in a chat reaches only the stops that are shown there.
func (k *Keeper) ResumeSession(ctx context.Context, caller Caller, agent, session string) error {
	return k.asPerson(ctx, caller, func(tx *store.Tx, by approval.Actor) error {
		stops := tx.Directory().Stops
		if !caller.Chat.IsZero() {
			stops = tx.Directory().StopsShownIn(caller.Chat)
		}
		stop, err := onlyStop(stops, agent, session)
		if err != nil {
			return err
		}
		entry := by.Entry(approval.EventSessionResumed, tx.Now)
		entry.Agent, entry.Chat, entry.Detail = stop.Agent, caller.Chat.String(), stop.Session
		return endStop(tx, stop, entry)
	})
}

// onlyStop refuses unless exactly one of the stops matches.
func onlyStop(stops []api.StoppedSession, agent, session string) (api.StoppedSession, error) {
	var found api.StoppedSession
	var agents []string
	for _, stop := range stops {
		if stop.Session == session && (agent == "" || agent == stop.Agent) {
			found = stop
			agents = append(agents, stop.Agent)
		}
	}
	switch {
	case len(agents) == 1:
		return found, nil
	case len(agents) > 1:
		return api.StoppedSession{}, approval.Refuse(api.CodeInvalid, "several agents have a stopped session of that name (%s), so none was resumed; "+
			"name one, with `--agent` on the command line or \"agent\" in the API", strings.Join(agents, ", "))
	case agent != "":
		return found, approval.Refuse(api.CodeNotFound, "that agent has no stopped session of that name; `assent pending` and /status list those that are stopped")
	}
	return found, approval.Refuse(api.CodeNotFound, "no session of that name is stopped; `assent pending` and /status list those that are")
}

// endStop also forgets the denial that came with the stop, so that the call can be asked about
// again. The entry is filed with that call's request, unless it has been pruned.
func endStop(tx *store.Tx, stop api.StoppedSession, entry api.AuditEntry) error {
	if err := tx.DeleteStop(stop); err != nil {
		return fmt.Errorf("end the stop: %w", err)
	}
	r, err := tx.Request(stop.RequestID)
	if errors.Is(err, store.ErrNotFound) {
		return tx.Audit(entry)
	}
	if err != nil {
		return fmt.Errorf("read the request on which the session was stopped: %w", err)
	}
	if err := tx.DeleteTickets(store.TicketDenied, r.ID); err != nil {
		return fmt.Errorf("forget the denial: %w", err)
	}
	entry.RequestID, entry.Tool = r.ID, r.Tool
	return tx.AuditRequest(r, entry)
}
