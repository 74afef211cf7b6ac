package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/assent/assent/api"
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
	var terms api.PairingTerms
	cmd := &cobra.Command{
		Use: "pair NAME", Short: "Print a code that enrols an account on a chat service", Args: takes("NAME"),
		Long: "Print a code, and how to send it to each bot. Whoever uses it first is enrolled as NAME, so\n" +
			"give it to that person alone. It works once, for ten minutes, while the gate is running.\n\n" +
			"--role and --project take effect at once, as with `assent people add`. Without them, someone\n" +
			"new becomes an approver for all projects, and anyone else stays as they are.",
		Example: "  assent pair ana\n  assent pair sam --project support",
	}
	addStandingFlags(cmd, &terms.Role, &terms.Projects)
	return a.asAdmin(cmd, server.CreateStore, func(ctx context.Context, gate administration, args []string) error {
		pairing, err := gate.StartPairing(ctx, args[0], terms)
		if err != nil {
			return err
		}
		if pairing.Update != nil {
			a.printUpdate(*pairing.Update)
			say("")
		}
		printPairing(pairing)
		a.warnAll(pairing.Warnings)
		return nil
	})
}

func printPairing(pairing api.Pairing) {
	name := redact.Line(pairing.Person)
	lead := "To enrol as " + name + ", "
	for _, invitation := range pairing.Invitations {
		if invitation.Link != "" {
			say("%sopen this link and press Start:\n\n    %s\n", lead, redact.Line(invitation.Link))
			lead = "Or "
		}
		say("%ssend this %s:\n\n    %s\n", lead, redact.Line(invitation.Where), redact.Line(invitation.Command))
		lead = "Or "
	}
	say("It works once, for %d minutes, for whoever uses it first.", int(directory.PairingLife.Minutes()))
	if !pairing.Enrolled {
		say("%s is someone new, and will be an approver for all projects.", name)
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
