package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

func (a *app) agentsCommand() *cobra.Command {
	list := listing[api.AgentSession]{
		header: "ID\tAGENT\tPROGRAM\tPROJECT\tBRANCH\tOWNER\tSTATE\tSINCE",
		empty:  "No coding agent has a live session.",
		row: func(s api.AgentSession) []string {
			return safe(s.ID, s.Agent, cmp.Or(s.Program, "-"), cmp.Or(s.Project, "-"), cmp.Or(s.Branch, "-"), cmp.Or(s.Owner, "-"),
				string(s.State), console.LocalTime(s.Since))
		},
	}
	cmd := list.addFlag(&cobra.Command{
		Use: "agents", Short: "List the live sessions of coding agents, or stop one", Args: takes(),
		Example: "  assent agents --as ana\n  assent agents stop 3f9c2a71b0de --as ana",
	})
	cmd.AddCommand(a.agentsStopCommand())
	return a.asPerson(cmd, personal{do: func(ctx context.Context, s session, _ []string) error {
		live, err := s.Agents(ctx)
		if err != nil {
			return err
		}
		return list.print(live)
	}})
}

func (a *app) agentsStopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "stop ID", Short: "Deny every call of a session, until it is resumed", Args: takes("ID"),
		Long: "Deny the session's pending requests and all of its later calls, and end its grants. A command\n" +
			"that is running already is not interrupted. `assent agents` lists the ids.",
		Example: "  assent agents stop 3f9c2a71b0de --as ana",
	}
	return a.asPerson(cmd, personal{do: func(ctx context.Context, s session, args []string) error {
		stopped, err := s.StopAgent(ctx, args[0])
		if err != nil {
			return err
		}
		say("That session of %s is stopped, so every call in it is denied. To let it go on:\n  %s",
			redact.Line(stopped.Agent), a.resumeLine(cmd, stopped.Agent, stopped.Session))
		return nil
	}})
}
