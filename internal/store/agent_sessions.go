package store

import (
	"errors"
	"fmt"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// SessionsPerAgent is how many sessions are kept for one agent. Those longest silent make room.
const SessionsPerAgent = 100

type agentSession = approval.AgentSession

var agentSessions = newTable("agent_sessions",
	text("id", func(s *agentSession) *string { return &s.ID }),
	text("agent", func(s *agentSession) *string { return &s.Agent }),
	text("session", func(s *agentSession) *string { return &s.Session }),
	text("token_id", func(s *agentSession) *string { return &s.TokenID }),
	text("program", func(s *agentSession) *string { return &s.Program }),
	text("project", func(s *agentSession) *string { return &s.Project }),
	text("branch", func(s *agentSession) *string { return &s.Branch }),
	text("owner", func(s *agentSession) *string { return &s.Owner }),
	text("state", func(s *agentSession) *api.AgentState { return &s.State }),
	moment("since", func(s *agentSession) *time.Time { return &s.Since }),
	moment("heard_at", func(s *agentSession) *time.Time { return &s.HeardAt }),
	moment("turn_started_at", func(s *agentSession) *time.Time { return &s.TurnStartedAt }),
	text("question_id", func(s *agentSession) *string { return &s.QuestionID }),
	text("told", func(s *agentSession) *string { return &s.Told }),
	flag("told_halted", func(s *agentSession) *bool { return &s.ToldHalted }),
)

// AgentSession finds a session that has not been silent for too long.
func (r Reader) AgentSession(id string, now time.Time) (approval.AgentSession, error) {
	if !storable(id) {
		return agentSession{}, ErrNotFound
	}
	s, err := agentSessions.one(r, `WHERE id = ? AND heard_at > ?`, id, micros(now.Add(-approval.SessionSilence)))
	if err != nil {
		return s, err
	}
	err = r.followReply(&s)
	return s, err
}

// followReply starts the turn that a reply began, of which no hook tells.
func (r Reader) followReply(s *agentSession) error {
	if s.QuestionID == "" {
		return nil
	}
	var answeredAt time.Time
	err := r.row(`SELECT decided_at FROM requests WHERE id = ? AND status = 'answered'`, []any{s.QuestionID}, (*storedTime)(&answeredAt))
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("look for the reply to a finished turn: %w", err)
	}
	s.StartTurn(answeredAt)
	return nil
}

// LiveAgents lists the live sessions in the projects that are shown, the one last heard of first. One
// that asks only in another project is not listed as asking.
func (r Reader) LiveAgents(dir *approval.Directory, now time.Time, shown func(project string) bool) ([]api.AgentSession, error) {
	sessions, err := agentSessions.all(r, `WHERE heard_at > ? AND token_id IN (SELECT id FROM tokens) ORDER BY heard_at DESC, id`,
		micros(now.Add(-approval.SessionSilence)))
	if err != nil {
		return nil, fmt.Errorf("list the agents' sessions: %w", err)
	}
	asking, err := r.askingSince(shown)
	if err != nil {
		return nil, fmt.Errorf("find the sessions that wait for a person: %w", err)
	}
	var live []api.AgentSession
	for _, s := range sessions {
		if !shown(s.Project) {
			continue
		}
		if err := r.followReply(&s); err != nil {
			return nil, err
		}
		live = append(live, s.Wire(dir, asking[api.Session{Agent: s.Agent, Session: s.Session}]))
	}
	return live, nil
}

// askingSince says when each session made the oldest of its pending requests in the projects that are
// shown. A wait for a reply is left out, since that session has finished.
func (r Reader) askingSince(shown func(project string) bool) (map[api.Session]time.Time, error) {
	const query = `SELECT agent, session, project, min(created_at) FROM requests
		WHERE ` + isInSession + ` AND status <> 'approved' AND (agent, session) IN (SELECT agent, session FROM agent_sessions)
		AND id NOT IN (SELECT question_id FROM agent_sessions) GROUP BY agent, session, project`
	oldest := map[api.Session]time.Time{}
	err := r.rows(query, nil, func(rows scanner) error {
		var session api.Session
		var project string
		var since time.Time
		if err := rows.Scan(&session.Agent, &session.Session, &project, (*storedTime)(&since)); err != nil {
			return err
		}
		earlier, found := oldest[session]
		if shown(project) && (!found || since.Before(earlier)) {
			oldest[session] = since
		}
		return nil
	})
	return oldest, err
}

// PutAgentSession stores a session as heard of now, and drops those that are too old or too many.
func (tx *Tx) PutAgentSession(s approval.AgentSession) error {
	err := tx.exec(`DELETE FROM agent_sessions WHERE id = ? OR heard_at <= ?`, s.ID, micros(tx.Now.Add(-approval.SessionSilence)))
	if err != nil {
		return err
	}
	err = tx.exec(`DELETE FROM agent_sessions WHERE agent = ?
		AND id NOT IN (SELECT id FROM agent_sessions WHERE agent = ? ORDER BY heard_at DESC LIMIT ?)`, s.Agent, s.Agent, SessionsPerAgent-1)
	if err != nil {
		return err
	}
	s.HeardAt = tx.Now
	return agentSessions.insert(tx, &s)
}

// DeleteAgentSession forgets a session that has ended.
func (tx *Tx) DeleteAgentSession(id string) error {
	return tx.exec(`DELETE FROM agent_sessions WHERE id = ?`, id)
}

// DeleteAgentSessionsOf forgets the sessions that a person owns.
func (tx *Tx) DeleteAgentSessionsOf(owner string) error {
	return tx.exec(`DELETE FROM agent_sessions WHERE owner = ?`, owner)
}
