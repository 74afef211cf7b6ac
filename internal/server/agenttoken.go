package server

import (
	"context"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// agentTokenNote is set once a database's gate has seen to agent.token.
const agentTokenNote = "agent_token_provided"

// AgentTokenState is how agent.token stands after a start.
type AgentTokenState int

// The states of agent.token.
const (
	AgentTokenKept    AgentTokenState = iota // it is valid, or `connect` saved it for another gate
	AgentTokenWritten                        // this was the first start
	AgentTokenRevoked
	AgentTokenMissing // or unreadable
)

// provideAgentToken writes agent.token on a database's first start. It never does so again, since
// that would undo a revocation.
func provideAgentToken(ctx context.Context, s *store.Store, home config.Home) (AgentTokenState, error) {
	state, err := agentTokenState(s.LastDirectory(), home)
	if err != nil {
		return state, err
	}
	provided, err := s.Read(ctx).Note(agentTokenNote)
	if err != nil {
		return state, err
	}
	if provided != "" {
		return state, nil
	}
	if state != AgentTokenKept {
		_, credential, err := directory.New(s).CreateToken(ctx, directory.Operator(), approval.Token{Agent: "default"})
		if err != nil {
			return state, err
		}
		if err := config.WritePrivate(home.AgentTokenFile(), credential); err != nil {
			return state, err
		}
		state = AgentTokenWritten
	}
	return state, s.SetNote(ctx, agentTokenNote, "yes")
}

func agentTokenState(dir *approval.Directory, home config.Home) (AgentTokenState, error) {
	saved, err := home.SavedURL()
	if err != nil {
		return AgentTokenKept, err
	}
	if saved != "" {
		return AgentTokenKept, nil
	}
	credential, err := config.ReadTokenFile(home.AgentTokenFile())
	if err != nil {
		return AgentTokenMissing, nil
	}
	if _, known := dir.TokenByHash(secret.Hash(credential)); !known {
		return AgentTokenRevoked, nil
	}
	return AgentTokenKept, nil
}
