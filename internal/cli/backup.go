package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/store"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Copy the database to a new file, even while the gate runs", Args: takes("FILE"),
		Long: "Copy one moment of the database, SQLite or PostgreSQL, to a new file that only you can read.\n" +
			"In the copy, every open request is ended, so that a restore runs nothing a second time.\n" +
			"The home's other files, such as assent.toml and agent.token, are not in it.",
		Example: "  assent backup /var/backups/assent/monday.db",
		RunE: a.inOwnHome(func(ctx context.Context, c *config.Config, args []string) error {
			if err := server.Backup(ctx, c, args[0]); err != nil {
				return err
			}
			say("Saved %s", redact.Line(args[0]))
			return nil
		}),
	}
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restore FILE", Short: "Fill a new database from a backup", Args: takes("FILE"),
		Long: "Fill the home's database, SQLite or PostgreSQL, from a backup of either kind. It replaces\n" +
			"nothing: stop the gate first, and move the old file away or name an empty database.\n" +
			"The restored gate is paused, since what was revoked after the backup is valid again.",
		Example: "  assent restore /var/backups/assent/monday.db",
		RunE: a.inOwnHome(func(ctx context.Context, c *config.Config, args []string) error {
			if err := server.Restore(ctx, c, args[0]); err != nil {
				return err
			}
			say("Restored %s", redact.Line(store.Describe(c.Database)))
			a.advise("whatever was revoked or removed since the backup is back, so the gate is paused")
			a.advise("check `assent tokens list`, `assent people list`, `assent chats list` and `assent grants list --as NAME`")
			a.advise("then run `assent resume --as NAME`")
			return nil
		}),
	}
}
