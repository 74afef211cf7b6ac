package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/cli/doctor"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/server"
	"github.com/spf13/cobra"
)

func (a *app) pairCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pair NAME", Short: "Print a code that enrols an account on a chat service", Args: takes("NAME"),
		Long: "Print a code, and how to send it to each bot. Whoever uses it first is enrolled as NAME, so\n" +
			"give it to that person alone. It works once, for ten minutes, while the gate is running.",
		Example: "  assent pair ana",
		RunE: a.administer(server.CreateStore, func(ctx context.Context, db database, args []string) error {
			bots, err := a.reachableBots(ctx, db)
			if err != nil {
				return err
			}
			code, err := db.StartPairing(ctx, directory.Operator(), args[0])
			if err != nil {
				return err
			}
			lead := "To enrol as " + redact.Line(args[0]) + ", "
			for _, b := range bots {
				invitation := b.Invite(b.Settings, redact.Line(b.Username), code)
				if invitation.Link != "" {
					say("%sopen this link and press Start:\n\n    %s\n", lead, invitation.Link)
					lead = "Or "
				}
				say("%ssend this %s:\n\n    %s\n", lead, invitation.Where, invitation.Command)
				lead = "Or "
			}
			say("It works once, for %d minutes, for whoever uses it first.", int(directory.PairingLife.Minutes()))
			allStarted := !slices.ContainsFunc(bots, func(b bot.Standing) bool { return !b.Started })
			if !allStarted || !a.GateAnswers(ctx, db.config.URL()) {
				a.advise("the bot will not answer until the gate runs with its token; start it with `assent serve`")
			}
			return nil
		}),
	}
}

// reachableBots lists the bots whose names are known, and fails if there is none.
func (a *app) reachableBots(ctx context.Context, db database) ([]bot.Standing, error) {
	all, err := server.ReadBots(ctx, db.config, db.store)
	if err != nil {
		return nil, err
	}
	var named []bot.Standing
	var obstacles []error
	for _, b := range all {
		b.Username, err = botName(ctx, db.config, b)
		obstacles = append(obstacles, err)
		if b.Username != "" {
			named = append(named, b)
		}
	}
	obstacle := errors.Join(obstacles...)
	switch {
	case len(named) > 0 && obstacle != nil:
		a.advise(obstacle.Error())
	case len(named) == 0 && obstacle == nil:
		return nil, fmt.Errorf("no chat service is set up.\n%s\nThen pair again. To decide in a terminal instead, run `assent people add NAME`",
			local.HowToSetUpChats(a.Invocation()))
	case len(named) == 0:
		return nil, obstacle
	}
	return named, nil
}

// botName is empty for a service that is not set up. It prefers what the gate recorded, since only
// the gate may have been given the tokens.
func botName(ctx context.Context, c *config.Config, b bot.Standing) (string, error) {
	if b.Username != "" {
		return b.Username, nil
	}
	settings, err := c.ChatService(b.Kind)
	switch {
	case err != nil:
		return "", err
	case len(settings.Tokens) == 0 && b.Started:
		return "", fmt.Errorf("the gate has not reached its bot: %s", cmp.Or(b.Problem, "try again in a moment, or run `assent doctor`"))
	case len(settings.Tokens) == 0:
		return "", nil
	}
	var failure error
	ignore := func(string, string, ...any) {}
	fail := func(_, format string, args ...any) { failure = fmt.Errorf(format, args...) }
	username, _ := doctor.Examine(ctx, b.Kind, chat.Checkup{Settings: settings, Running: true, OK: ignore, Note: ignore, Fail: fail})
	if username == "" {
		return "", failure
	}
	return username, nil
}
