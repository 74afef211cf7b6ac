package gate

import (
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// hookTurn handles the stages of a coding agent's turn.
func (g *Gate) hookTurn(_ context.Context, token approval.Token, _ api.HookEvent, _ string) (*approval.Request, error) {
	return nil, token.RequireAgent()
}
