package server

import (
	"fmt"

	"github.com/assent/assent/internal/action"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/util/clock"
)

// loadActions returns the board's actions and the configured ones. A gate does not start with one
// that a person could confirm in vain.
func loadActions(c *config.Config) ([]gate.Action, error) {
	configured, err := action.Load(c.Actions, clock.System())
	if err != nil {
		return nil, fmt.Errorf("correct or remove these actions in %s:\n%w", c.Home.ConfigFile(), err)
	}
	return append(board.Actions(), configured...), nil
}
