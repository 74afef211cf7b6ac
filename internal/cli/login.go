package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/util/console"
)

func (a *app) loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "login NAME", Short: "Print a link into the web inbox", Args: takes("NAME"),
		Long: "Print a link, alone on standard output, that signs one browser in to the web inbox as NAME.\n" +
			"It works once, for ten minutes. Whoever uses it can decide as NAME: keep it from every agent.",
		Example: "  assent login ana\n  assent login ben --url https://assent.example.com --person-token-file ana.token",
	}
	return a.asAdmin(cmd, server.OpenStore, func(ctx context.Context, gate administration, args []string) error {
		login, err := gate.StartLogin(ctx, args[0])
		if err != nil {
			return err
		}
		say("%s", redact.Line(login.Link))
		console.Warn("open this link and press Sign in; it works once, for %d minutes", int(directory.LoginLife.Minutes()))
		a.warnAll(login.Warnings)
		return nil
	})
}
