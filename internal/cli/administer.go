package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/store"
)

type runner = func(*cobra.Command, []string) error

// database is a home's open database.
type database struct {
	*directory.Keeper
	config *config.Config
	store  *store.Store
}

// administer runs a command on the database that open gives it.
func (a *app) administer(
	open func(context.Context, *config.Config) (*store.Store, error), do func(context.Context, database, []string) error,
) runner {
	return a.inOwnHome(func(ctx context.Context, c *config.Config, args []string) error {
		s, err := open(ctx, c)
		if err != nil {
			return err
		}
		return errors.Join(do(ctx, database{directory.New(s), c, s}, args), s.Close())
	})
}

// inOwnHome runs a command with the home's configuration, once requireOwnGate has passed it.
func (a *app) inOwnHome(do func(context.Context, *config.Config, []string) error) runner {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.Config()
		if err != nil {
			return err
		}
		if err := requireOwnGate(cmd.Context(), c); err != nil {
			return err
		}
		return do(cmd.Context(), c, args)
	}
}

// requireOwnGate refuses a home that is connected to a gate elsewhere and has none of its own,
// where a command would change a database that no gate reads.
func requireOwnGate(ctx context.Context, c *config.Config) error {
	url, err := c.Home.SavedURL()
	if err != nil {
		return err
	}
	if url == "" || store.IsPostgres(c.Database) { // nobody names a server's database by accident
		return nil
	}
	served, err := hasServed(ctx, c)
	if err != nil {
		return err
	}
	if served {
		return nil
	}
	return fmt.Errorf("the home %s is connected to the gate at %s, and does not hold its database. "+
		"Run this on the gate's machine, in the gate's home, or with --person-token-file if the command takes it. "+
		"To give this home a gate of its own instead, delete %s",
		c.Home, url, c.Home.URLFile())
}

func hasServed(ctx context.Context, c *config.Config) (bool, error) {
	s, err := server.OpenStore(ctx, c)
	if errors.Is(err, store.ErrMissing) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	served, err := server.HasServed(ctx, s)
	return served, errors.Join(err, s.Close())
}
