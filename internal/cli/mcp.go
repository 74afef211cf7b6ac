package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/mcpproxy"
	"github.com/assent/assent/internal/agent/run"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/exit"
)

const proxyExample = "  assent mcp proxy --name files -- npx -y @modelcontextprotocol/server-filesystem ~/src/shop\n" +
	"  assent mcp proxy --name crm --upstream https://crm.example.com/mcp --header-file crm.headers"

func (a *app) mcpCommand() *cobra.Command {
	return parent("mcp", "Gate an MCP server, or offer staged actions as MCP tools", proxyExample, a.mcpProxyCommand(), a.mcpServeCommand())
}

func (a *app) mcpProxyCommand() *cobra.Command {
	var flags agentFlags
	var address, headerFile string
	settings := mcpproxy.Config{Hold: mcpproxy.DefaultHold, Clock: clock.System(), Log: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	cmd := &cobra.Command{
		Use: "proxy --name NAME [flags] {-- CMD [ARG…] | --upstream URL}", DisableFlagsInUseLine: true,
		Short: "Relay to an MCP server, and hold each tool call for the gate", Example: proxyExample,
		Long: "Speak MCP on standard input and output, and relay it to a server: a command, or a Streamable\n" +
			"HTTP URL. A tool call reaches the server only once the gate approves it, as mcp__NAME__TOOL.\n" +
			"An approver's comment is added to its result. Everything else passes unchanged.",
		RunE: func(cmd *cobra.Command, argv []string) (err error) {
			switch badName := mcpproxy.CheckName(settings.Name); {
			case settings.Name == "":
				return usageError(cmd, errors.New("--name is missing; give the server a short name, such as files"))
			case badName != nil:
				return usageError(cmd, fmt.Errorf("--name: %w", badName))
			case (len(argv) == 0) == (address == ""):
				return usageError(cmd, errors.New("name one server, with either -- CMD or --upstream URL"))
			case address != "":
				settings.Upstream, err = mcpEndpoint(address, headerFile)
			case headerFile != "":
				return usageError(cmd, errors.New("--header-file needs --upstream"))
			default:
				settings.Upstream, err = mcpChild(argv)
			}
			if err != nil {
				return err
			}
			return a.runProxy(cmd.Context(), flags, settings)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&settings.Name, "name", "", "the server's `NAME`, in rules and on cards")
	cmd.Flags().StringVar(&address, "upstream", "", "the `URL` of a Streamable HTTP server")
	cmd.Flags().StringVar(&headerFile, "header-file", "", "a `FILE` of \"Name: value\" lines to send to --upstream, such as Authorization")
	addDurationFlag(cmd, &settings.Hold, "hold", "answer \"still pending, call again\" after this `DURATION` (default 50s)", "50s or 10m")
	flags.add(cmd)
	return cmd
}

func mcpEndpoint(address, headerFile string) (mcpproxy.Upstream, error) {
	if headerFile == "" {
		return mcpproxy.Endpoint(address, nil)
	}
	text, err := os.ReadFile(headerFile)
	if err != nil {
		return nil, fmt.Errorf("--header-file: %w", err)
	}
	header, err := mcpproxy.ParseHeaders(string(text))
	if err != nil {
		return nil, fmt.Errorf("--header-file: %w", err)
	}
	return mcpproxy.Endpoint(address, header)
}

// mcpChild is a server that runs as a command, without the gate's credentials in its environment.
func mcpChild(argv []string) (mcpproxy.Upstream, error) {
	found, err := run.Find(argv)
	if err != nil {
		return nil, err
	}
	return mcpproxy.Command(found.Command(config.EnvToken, config.EnvTokenFile)), nil
}

func (a *app) runProxy(ctx context.Context, flags agentFlags, settings mcpproxy.Config) (err error) {
	settings.Project = flags.project
	settings.Gate, err = a.mcpClient(ctx, flags, settings.Log)
	if err != nil {
		return exit.With(exit.Unavailable, err)
	}
	outliveClient()
	return mcpproxy.Run(ctx, settings, os.Stdin, os.Stdout)
}

// outliveClient keeps an MCP client that vanishes from ending the process before its requests are withdrawn.
func outliveClient() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// mcpClient connects an MCP command to the gate. It gives up on a gate that is down well within
// any client's timeout, but still waits for a pending request through a restart.
func (a *app) mcpClient(ctx context.Context, flags agentFlags, log *slog.Logger) (*client.Client, error) {
	if err := a.refuseHomeToken(flags); err != nil {
		return nil, err
	}
	gate, err := a.agentClient(flags, client.WithPatience(2*time.Second))
	if err != nil {
		return nil, err
	}
	// An MCP command starts while the gate is down, so that each call can say so. The gate itself
	// refuses a request made with a person's token.
	_, err = local.AgentName(ctx, gate)
	problem, refused := errors.AsType[*api.Problem](err)
	switch {
	case errors.Is(err, client.ErrUnreachable):
		log.Warn("tool calls fail until the gate is up", "error", err)
	case refused:
		return nil, fmt.Errorf("the gate refuses this token: %w", problem)
	case err != nil:
		return nil, err
	}
	return gate, nil
}
