package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/agent/mcpserve"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/console"
	"github.com/assent/assent/internal/util/exit"
)

func (a *app) mcpServeCommand() *cobra.Command {
	var flags agentFlags
	hold := mcpserve.DefaultHold
	cmd := &cobra.Command{
		Use: "serve", Short: "Offer MCP tools that propose an action, or ask or tell a person", Args: takes(),
		Long: "Speak MCP on standard input and output. Each staged action is a tool that only proposes it,\n" +
			"and list_tasks, task_detail and proposal_status read the board and the proposals.\n" +
			"ask_person puts a question to a person, and notify_person tells them something.",
		Example: "  claude mcp add assent -- assent mcp serve --project shop",
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.serveMCP(cmd.Context(), flags, hold) },
	}
	addDurationFlag(cmd, &hold, "hold", "have ask_person say \"no answer yet, call again\" after this `DURATION` (default 50s)", "50s or 10m")
	flags.add(cmd)
	return cmd
}

func (a *app) serveMCP(ctx context.Context, flags agentFlags, hold time.Duration) (err error) {
	settings := mcpserve.Config{
		Project: flags.project, Hold: hold, Clock: clock.System(), Version: a.version, Log: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	settings.Gate, err = a.mcpClient(ctx, flags, settings.Log)
	if err != nil {
		return exit.With(exit.Unavailable, err)
	}
	for _, action := range board.Actions() {
		settings.Builtin = append(settings.Builtin, action.Describe())
	}
	outliveClient()
	err = mcpserve.Run(ctx, settings, &mcp.StdioTransport{})
	if ctx.Err() != nil {
		return nil // a signal ended it
	}
	return err
}

// refuseHomeToken stops an MCP command from falling back to agent.token where chat turns run. Some
// agents strip a server's environment, and the request would then be anyone's to confirm.
func (a *app) refuseHomeToken(flags agentFlags) error {
	if flags.tokenFile != "" || os.Getenv(config.EnvToken) != "" || os.Getenv(config.EnvTokenFile) != "" {
		return nil
	}
	c, err := a.Config()
	if err != nil {
		return err
	}
	if len(c.Chat.Command) == 0 {
		return nil
	}
	return fmt.Errorf("no token was given, and with [chat] set in %s, agent.token is not used, since it would lose who asked.\n"+
		"For a chat turn, have the agent forward %s (or %s) and %s to this MCP server; in Codex, list them in its env_vars.\n"+
		"Elsewhere, pass --token-file %s",
		c.Home.ConfigFile(), config.EnvToken, config.EnvTokenFile, config.EnvURL, console.QuotePath(c.Home.AgentTokenFile()))
}
