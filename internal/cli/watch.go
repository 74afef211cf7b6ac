package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/cli/watch"
)

const watchLoan = 7 * 24 * time.Hour

func (a *app) watchCommand() *cobra.Command {
	return a.asPerson(&cobra.Command{
		Use: "watch", Short: "Show requests as they come, and decide them", Args: takes(),
		Long: "Show each request that is yours to decide, and decide or answer it by key. While this is\n" +
			"open, the gate can ask you without a chat.\n\n" +
			"Without a terminal it prints requests and reads lines:\n" + watch.LineHelp + ".",
		Example: "  assent watch --as ana\n  assent watch --url https://assent.example.com --person-token-file ana.token",
	}, personal{needsGate: true, loan: watchLoan, do: func(ctx context.Context, s session, _ []string) error {
		return watch.Run(ctx, s.Client, s.person)
	}})
}
