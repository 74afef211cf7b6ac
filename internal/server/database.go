package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/health"
)

// CreateStore opens the home's database, and makes the home and the database if need be.
func CreateStore(ctx context.Context, c *config.Config) (*store.Store, error) {
	if err := c.Home.Create(); err != nil {
		return nil, err
	}
	return openStore(ctx, c, store.Options{})
}

// OpenStore opens the home's database, and creates nothing.
func OpenStore(ctx context.Context, c *config.Config) (*store.Store, error) {
	return openStore(ctx, c, store.Options{Existing: true})
}

func openStore(ctx context.Context, c *config.Config, options store.Options) (*store.Store, error) {
	s, err := store.Open(ctx, c.Database, options)
	_, changed := errors.AsType[*audit.Change](err)
	switch {
	case errors.Is(err, store.ErrMissing):
		return nil, fmt.Errorf("looked for %s, for the home %s, and %w; name the gate's home with --home or %s, "+
			"or start a new gate with `assent serve`", store.Describe(c.Database), c.Home, err, config.EnvHome)
	case errors.Is(err, store.ErrNewer), errors.Is(err, store.ErrPoolMode):
		return nil, err
	case changed:
		return nil, fmt.Errorf("%w; find out who did that, and restore a backup", err)
	case err != nil:
		return nil, fmt.Errorf("%w; %s", err, openingAdvice(err, c))
	}
	return s, nil
}

// openingAdvice is the next step for a database that cannot be opened.
func openingAdvice(err error, c *config.Config) string {
	problem, known := store.ProblemOf(err)
	switch {
	case known && problem.Cause != health.NoAnswer:
		return problem.Message
	case store.IsPostgres(c.Database):
		return fmt.Sprintf("check that the server is running and can be reached, and `database` in %s", c.Home.ConfigFile())
	}
	return fmt.Sprintf("check that this user can reach and write it, that its disk has room, and `database` in %s", c.Home.ConfigFile())
}
