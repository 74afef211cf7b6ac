package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/util/console"
	"github.com/assent/assent/internal/web/inbox"
)

func (a *app) loginCommand() *cobra.Command {
	return &cobra.Command{
		Use: "login NAME", Short: "Print a link into the web inbox", Args: takes("NAME"),
		Long: "Print a link, alone on standard output, that signs one browser in to the web inbox as NAME.\n" +
			"It works once, for ten minutes. Whoever uses it can decide as NAME: keep it from every agent.",
		Example: "  assent login ana",
		RunE: a.administer(server.OpenStore, func(ctx context.Context, db database, args []string) error {
			code, err := db.StartLogin(ctx, directory.Operator(), args[0])
			if err != nil {
				return err
			}
			say("%s", inbox.LoginLink(cmp.Or(db.config.PublicURL, db.config.URL()), code))
			console.Warn("open this link and press Sign in; it works once, for %d minutes", int(directory.LoginLife.Minutes()))
			if !a.GateAnswers(ctx, db.config.URL()) {
				a.advise("no gate answers on this machine; start it with `assent serve`")
			}
			return nil
		}),
	}
}
