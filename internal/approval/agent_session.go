package approval

import (
	"time"

	"github.com/assent/assent/api"
)

// SessionSilence is how long a coding agent's session counts as live with no word from its hook.
const SessionSilence = 12 * time.Hour

// AgentSession is what a coding agent's hook has said of one session.
type AgentSession struct {
	ID      string
	Agent   string
	Session string
	TokenID string // of its latest event
	Program string
	Project string
	Branch  string
	Owner   string // empty if nobody is told about it

	State         api.AgentState // never asking or stopped, which Wire derives
	Since         time.Time
	HeardAt       time.Time // may be some minutes behind, which saves a write on each call
	TurnStartedAt time.Time // zero if unknown
	QuestionID    string    // the request with which its finished turn asked for a reply

	// Told is a fingerprint of what its owner was last told. It is empty once the agent has worked again.
	Told string
	// ToldHalted says that its owner has had the one message that a pause or a stop allows.
	ToldHalted bool
}

// Enter puts the session in a state, unless it is in it.
func (s *AgentSession) Enter(state api.AgentState, now time.Time) {
	if s.State != state {
		s.State, s.Since = state, now
	}
}

// Work records that the agent is at work, so that its next halt is news again.
func (s *AgentSession) Work(now time.Time) {
	s.Enter(api.AgentWorking, now)
	s.Told = ""
}

// StartTurn records that the agent was given an instruction.
func (s *AgentSession) StartTurn(now time.Time) {
	s.Work(now)
	s.TurnStartedAt, s.QuestionID = now, ""
}

// Wire is the session as people see it. AskingSince is when its oldest pending request was made, or zero.
func (s AgentSession) Wire(dir *Directory, askingSince time.Time) api.AgentSession {
	if !askingSince.IsZero() {
		s.Enter(api.AgentAsking, askingSince)
	}
	if stop, stopped := dir.Stop(s.Agent, s.Session, s.Project); stopped {
		s.Enter(api.AgentStopped, stop.Since)
	}
	return api.AgentSession{
		ID: s.ID, Agent: s.Agent, Session: s.Session, Program: s.Program, Project: s.Project, Branch: s.Branch,
		Owner: s.Owner, State: s.State, Since: s.Since,
	}
}
