package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
)

// sessionRefresh is how old a session's row may grow before a tool call rewrites it unchanged.
const sessionRefresh = 10 * time.Minute

// sessionID names an agent's session. Tokens that share an agent's name but not an owner share no session.
func (g *Gate) sessionID(token approval.Token, session string) string {
	const idBytes = 6
	fingerprint := g.fingerprintText("session", token.Agent, token.Owner, session)
	sum := sha256.Sum256([]byte(fingerprint))
	return hex.EncodeToString(sum[:idBytes])
}

// hookSender checks who sends a hook's event, and from where.
func (g *Gate) hookSender(ctx context.Context, token approval.Token, event api.HookEvent, key string) (*approval.Request, error) {
	from, err := g.sender(ctx, token, hookSubmission(token, event), key)
	if err != nil {
		return nil, err
	}
	from.Origin = withStorableLabels(event).Origin
	return from, nil
}

// loadSession reads the sender's session, which has no state if it is new, and updates its labels.
// It also returns the session as it was stored.
func (g *Gate) loadSession(
	read store.Reader, dir *approval.Directory, token approval.Token, from *approval.Request,
) (s, stored approval.AgentSession, err error) {
	id := g.sessionID(token, from.Session)
	stored, err = read.AgentSession(id, g.clock.Now())
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return s, stored, fmt.Errorf("read an agent's session: %w", err)
	}
	s = stored
	s.ID, s.Agent, s.Session, s.TokenID = id, from.Agent, from.Session, token.ID
	s.Program = cmp.Or(from.Origin.Program, s.Program)
	s.Project = cmp.Or(from.Project, s.Project)
	if s.Project != stored.Project {
		s.Branch = "" // which was another project's
	}
	owner, _ := dir.OwnerFor(from.Initiator, s.Project)
	s.Owner = owner.Name
	if from.Origin.Subagent == "" { // a subagent may have a worktree of its own
		s.Branch = cmp.Or(from.Origin.Branch, s.Branch)
	}
	return s, stored, nil
}

// recordWork keeps a session's row true after a stage of a tool call. Most calls change nothing, and
// cost one read. The row is read each time, since another node may have changed it.
func (g *Gate) recordWork(ctx context.Context, token approval.Token, event api.HookEvent) error {
	if event.Call.Session == "" || token.IsTurn() {
		return nil
	}
	from, err := g.hookSender(ctx, token, event, "")
	if err != nil {
		return err
	}
	update := func(read store.Reader, dir *approval.Directory, now time.Time) (s approval.AgentSession, changed bool, err error) {
		s, stored, err := g.loadSession(read, dir, token, from)
		// A result can come after its turn or its session has ended. It shows only that a prompt was answered.
		if event.Stage == api.HookResult && s.State != api.AgentWaiting {
			return s, false, err
		}
		s.Work(now)
		return s, s != stored || now.Sub(s.HeardAt) >= sessionRefresh, err
	}
	_, changed, err := update(g.store.Read(ctx), g.store.LastDirectory(), g.clock.Now())
	if err != nil {
		return err
	}
	if !changed {
		return nil
	}
	return g.store.Write(ctx, func(tx *store.Tx) error {
		s, changed, err := update(tx.Reader, tx.Directory(), tx.Now)
		if err != nil {
			return err
		}
		if !changed {
			return nil
		}
		return tx.PutAgentSession(s)
	})
}

// StopAgent stops a live session, as a denial with Stop does. Any approver who may know of it can.
// To stop one twice changes nothing.
func (g *Gate) StopAgent(ctx context.Context, who directory.Caller, id string) (api.AgentSession, error) {
	var stopped api.AgentSession
	err := g.store.WriteUnder(ctx, who.Guard, func(tx *store.Tx) error {
		person, by, err := who.Identify(tx)
		if err != nil {
			return err
		}
		if err := person.RequireWriter(); err != nil {
			return err
		}
		s, err := sessionShownTo(tx, who, person, id)
		if err != nil {
			return err
		}
		earlier, already := tx.Directory().Stop(s.Agent, s.Session, s.Project)
		widens := earlier.ProjectOnly && !person.Limited()
		if !already || widens {
			entry := by.Entry(approval.EventSessionStopped, tx.Now)
			entry.Agent, entry.Project, entry.Chat, entry.Detail = s.Agent, s.Project, who.Chat.String(), s.Session
			if err := tx.Audit(entry); err != nil {
				return err
			}
			order := api.StoppedSession{
				Agent: s.Agent, Session: s.Session, By: by.Person, Since: tx.Now, Project: s.Project, ProjectOnly: person.Limited(),
			}
			if err := g.stopSession(tx, order, by); err != nil {
				return err
			}
		}
		stopped = s.Wire(tx.Directory(), time.Time{})
		return nil
	})
	return stopped, err
}

// sessionShownTo refuses a session that the person or their chat may not see as it does one that does not exist.
func sessionShownTo(tx *store.Tx, who directory.Caller, person approval.Person, id string) (approval.AgentSession, error) {
	s, err := tx.AgentSession(id, tx.Now)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return s, fmt.Errorf("read an agent's session: %w", err)
	}
	if err != nil || !who.Sees(s.Project, person, tx.Directory()) {
		return s, approval.Refuse(api.CodeNotFound, "no live session has that id; `assent agents` and /agents list them")
	}
	return s, nil
}
