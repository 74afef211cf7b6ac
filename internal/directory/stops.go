package directory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// ResumeSession undoes the stops of one agent's session that the caller may know of. The agent may
// be empty, if only one has a stopped session of that name.
func (k *Keeper) ResumeSession(ctx context.Context, caller Caller, agent, session string) error {
	past, err := k.readPast(ctx, caller, agent, session)
	if err != nil {
		return fmt.Errorf("list a session's projects: %w", err)
	}
	return k.asApprover(ctx, caller, func(tx *store.Tx, person approval.Person, by approval.Actor) error {
		dir := tx.Directory()
		stops := slices.DeleteFunc(slices.Clone(dir.Stops), func(stop api.StoppedSession) bool {
			return !isNamed(stop, agent, session) || !caller.Sees(stop.Project, person, dir)
		})
		if err := checkOneAgent(stops, agent); err != nil {
			return err
		}
		for _, stop := range stops {
			entry := by.Entry(approval.EventSessionResumed, tx.Now)
			entry.Agent, entry.Project, entry.Chat, entry.Detail = stop.Agent, stop.Project, caller.Chat.String(), stop.Session
			if err := endStop(tx, stop, entry); err != nil {
				return err
			}
			if err := keepStoppedElsewhere(tx, stop, person, past[stop.Agent]); err != nil {
				return err
			}
		}
		return nil
	})
}

// sessionPast is the projects in which a session had asked for something, up to the request with a Seq.
type sessionPast struct {
	projects []string
	until    int64
}

// readPast reads for keepStoppedElsewhere, by agent, before the writers' turn is taken: an agent's
// history can be long. It only saves work there, so it needs no more than the directory as last read.
func (k *Keeper) readPast(ctx context.Context, caller Caller, agent, session string) (map[string]sessionPast, error) {
	dir, read := k.store.LastDirectory(), k.store.Read(ctx)
	token, _ := dir.Token(caller.TokenID)
	person, known := dir.Person(token.Person)
	if !known {
		person, _ = dir.PersonByAccount(caller.Account)
	}
	if !person.Limited() {
		return nil, nil
	}
	until, err := read.LastEntryID()
	if err != nil {
		return nil, err
	}
	past := map[string]sessionPast{}
	for _, stop := range dir.Stops {
		if stop.ProjectOnly || !isNamed(stop, agent, session) {
			continue
		}
		projects, err := read.ProjectsOfSession(stop.Agent, stop.Session, 0)
		if err != nil {
			return nil, err
		}
		past[stop.Agent] = sessionPast{projects: projects, until: until}
	}
	return past, nil
}

func isNamed(stop api.StoppedSession, agent, session string) bool {
	return stop.Session == session && (agent == "" || agent == stop.Agent)
}

// keepStoppedElsewhere follows a limited person's resume of a stop that held every project. The session
// stays stopped in each of the others in which it has asked for something.
func keepStoppedElsewhere(tx *store.Tx, ended api.StoppedSession, person approval.Person, past sessionPast) error {
	if ended.ProjectOnly || !person.Limited() {
		return nil
	}
	since, err := tx.ProjectsOfSession(ended.Agent, ended.Session, past.until)
	if err != nil {
		return fmt.Errorf("list a session's projects: %w", err)
	}
	for _, project := range slices.Concat(past.projects, since) {
		_, stopped := tx.Directory().Stop(ended.Agent, ended.Session, project)
		if stopped || person.Covers(project) {
			continue
		}
		kept := ended
		kept.Project, kept.ProjectOnly, kept.RequestID = project, true, ""
		if err := tx.PutStop(kept); err != nil {
			return err
		}
	}
	return nil
}

// checkOneAgent refuses unless the stops that were found are of exactly one agent.
func checkOneAgent(stops []api.StoppedSession, named string) error {
	var agents []string
	for _, stop := range stops {
		if !slices.Contains(agents, stop.Agent) {
			agents = append(agents, stop.Agent)
		}
	}
	switch {
	case len(agents) == 1:
		return nil
	case len(agents) > 1:
		return approval.Refuse(api.CodeInvalid, "several agents have a stopped session of that name (%s), so none was resumed; "+
			"name one, with `--agent` on the command line or \"agent\" in the API", strings.Join(agents, ", "))
	case named != "":
		return approval.Refuse(api.CodeNotFound, "that agent has no stopped session of that name; `assent pending` and /status list those that are stopped")
	}
	return approval.Refuse(api.CodeNotFound, "no session of that name is stopped; `assent pending` and /status list those that are")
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
