package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/cli/doctor"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/server"
)

func (a *app) pairCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pair NAME", Short: "Print a link that enrols a Telegram account", Args: takes("NAME"),
		Long: "Print a t.me link and a /bind code. Whoever uses one first is enrolled as NAME, so give\n" +
			"it to that person alone. It works once, for ten minutes, while the gate is running.",
		Example: "  assent pair ana",
		RunE: a.administer(server.CreateStore, func(ctx context.Context, db database, args []string) error {
			bot, err := a.botName(ctx, db)
			if err != nil {
				return err
			}
			code, err := db.StartPairing(ctx, directory.Operator(), args[0])
			if err != nil {
				return err
			}
			say("To enrol as %s, open this link and press Start:\n\n    https://t.me/%s?start=%s\n\n"+
				"Or send this to @%[2]s:\n\n    /bind %[3]s\n\nIt works once, for %d minutes, for whoever uses it first.",
				redact.Line(args[0]), redact.Line(bot), code, int(directory.PairingLife.Minutes()))
			_, hasBot, err := server.BotStatus(ctx, db.store)
			if !hasBot || !a.GateAnswers(ctx, db.config.URL()) {
				a.advise("the bot will not answer until the gate runs with its token; start it with `assent serve`")
			}
			return err
		}),
	}
}

// botName prefers what the gate recorded, since only the gate may have been given the bot token.
func (a *app) botName(ctx context.Context, db database) (string, error) {
	status, hasBot, err := server.BotStatus(ctx, db.store)
	if err != nil || status.Username != "" {
		return status.Username, err
	}
	token, err := db.config.BotToken()
	switch {
	case err != nil:
		return "", err
	case token != "":
		found, err := doctor.ProbeBot(ctx, db.config, token, false)
		return found.Username, err
	case hasBot:
		return "", fmt.Errorf("the gate has not reached its bot: %s", cmp.Or(status.Problem, "try again in a moment, or run `assent doctor`"))
	}
	return "", fmt.Errorf("no Telegram bot is set up. Send /newbot to https://t.me/BotFather, start the gate with its token,\n"+
		"    %s\nand pair again. To decide in a terminal instead, run `assent people add NAME`", local.ServeWithBot(a.Invocation()))
}
