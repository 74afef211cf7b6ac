package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/util/console"
)

func (a *app) tokensCommand() *cobra.Command {
	return parent("tokens", "Make and revoke tokens for agents and people", "  assent tokens create --agent deploy-bot",
		a.tokensCreateCommand(), a.tokensListCommand(), a.tokensRevokeCommand())
}

func (a *app) tokensCreateCommand() *cobra.Command {
	var spec api.TokenSpec
	cmd := &cobra.Command{
		Use: "create (--agent NAME | --person NAME)", Short: "Print a new token, once", Args: takes(),
		Long: "Print a new token alone on standard output. The gate keeps only its hash.\n" +
			"An agent's token can ask and never decide. A person's can decide: keep it from every agent.",
		Example: "  assent tokens create --agent deploy-bot --owner ana --project shop\n" +
			"  (umask 077; assent tokens create --person ana > ana.token)",
	}
	flags := cmd.Flags()
	flags.StringVar(&spec.Agent, "agent", "", "the `NAME` of the agent that it is for")
	flags.StringVar(&spec.Person, "person", "", "the `NAME` of the enrolled person that it is for")
	flags.StringVar(&spec.Owner, "owner", "", "the `PERSON` who alone decides this agent's requests")
	flags.BoolVar(&spec.Host, "host", false, "let it name a request's initiator and chat, as a chat application must")
	flags.BoolVar(&spec.Guests, "guests", false, "with --host: let people who are not enrolled decide their own requests")
	flags.StringArrayVar(&spec.Projects, "project", nil, "limit it to this `PROJECT`; repeat for more")
	return a.asAdmin(cmd, server.CreateStore, func(ctx context.Context, gate administration, _ []string) error {
		made, err := gate.CreateToken(ctx, spec)
		if err != nil {
			return err
		}
		if _, err := fmt.Println(redact.Line(made.Secret)); err != nil {
			return fmt.Errorf("the token was made but not printed: %w; end it with `assent tokens revoke %s`", err, made.ID)
		}
		console.Warn("made token %s; it is not shown again", redact.Line(made.ID))
		if made.Person != "" && made.CreatedBy != "" && made.CreatedBy != made.Person {
			a.advise("you have seen it, so it ends when you stop being an admin")
		}
		a.warnAll(made.Warnings)
		return nil
	})
}

func tokenRow(t api.Token) []string {
	notes := console.Labelled("owner ", t.Owner)
	if t.Host {
		notes = console.Joined(", ", notes, "host")
	}
	if t.Guests {
		notes = console.Joined(", ", notes, "guests")
	}
	if t.Inbox {
		notes = "signed in to the inbox, until " + console.LocalTime(t.ExpiresAt)
	} else if !t.ExpiresAt.IsZero() {
		user := "--as"
		if t.Agent != "" {
			user = "a chat turn"
		}
		notes = "in use by " + user + ", until " + console.LocalTime(t.ExpiresAt)
	}
	notes = console.Joined(", ", notes, console.Labelled("made by ", t.CreatedBy))
	holder := console.Labelled("agent ", t.Agent) + console.Labelled("person ", t.Person)
	return safe(t.ID, holder, projectsInEffect(t.Projects, t.NoProjects), console.LocalTime(t.CreatedAt), notes)
}

func (a *app) tokensListCommand() *cobra.Command {
	list := listing[api.Token]{header: "ID\tFOR\tPROJECTS\tCREATED\tNOTES", empty: "There are no tokens.", row: tokenRow}
	cmd := list.addFlag(&cobra.Command{Use: "list", Short: "List the tokens, without their secrets", Example: "  assent tokens list", Args: takes()})
	return a.asAdmin(cmd, server.OpenStore, func(ctx context.Context, gate administration, _ []string) error {
		tokens, err := gate.Tokens(ctx)
		if err != nil {
			return err
		}
		return list.print(tokens)
	})
}

func (a *app) tokensRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "revoke ID", Short: "End a token, and the requests that still wait under it",
		Example: "  assent tokens revoke k3v7q2m5x4c6b7na", Args: takes("ID"),
	}
	return a.asAdmin(cmd, server.OpenStore, func(ctx context.Context, gate administration, args []string) error {
		if _, err := gate.RevokeToken(ctx, args[0]); err != nil {
			return err
		}
		say("The token is revoked.")
		return nil
	})
}
