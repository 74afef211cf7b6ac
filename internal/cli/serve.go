package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"os/user"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/server"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "serve", Short: "Run the gate", Args: takes(),
		Long: "Run the gate until it is interrupted. It needs no configuration, and until someone is\n" +
			"enrolled it prints what to do next. Logs go to standard error. It takes up changed rules\n" +
			"within a few seconds, or at once on SIGHUP.",
		Example: "  assent serve\n  ASSENT_TELEGRAM_TOKEN=123456789:AAH… assent serve",
		RunE: func(cmd *cobra.Command, _ []string) error {
			hangups := make(chan os.Signal, 1)
			signal.Ignore(syscall.SIGHUP) // takes it from Main, which would stop the gate
			signal.Notify(hangups, syscall.SIGHUP)
			if err := hideProcess(); err != nil {
				return fmt.Errorf("cannot hide the gate's memory from other programs: %w; allow it the prctl system call", err)
			}
			c, err := a.Config()
			if err != nil {
				return err
			}
			context.AfterFunc(cmd.Context(), func() { signal.Reset() }) // a second signal cuts the shutdown short
			log := slog.New(slog.NewTextHandler(os.Stderr, nil))
			return server.Run(cmd.Context(), c, server.Options{
				Version: a.version, Log: log, Reload: hangups, Ready: func(started server.Started) { a.announce(c, started, log) },
			})
		},
	}
}

func (a *app) announce(c *config.Config, started server.Started, log *slog.Logger) {
	file := c.Home.AgentTokenFile()
	switch started.AgentToken {
	case server.AgentTokenWritten:
		log.Info("wrote a token for the agent named default", "file", file)
	case server.AgentTokenRevoked:
		log.Warn("the token in agent.token was revoked, and stays revoked", "file", file, "to_replace_it", a.NewAgentToken(c.URL()))
	case server.AgentTokenMissing:
		log.Warn("agent.token is missing or unreadable, and is not written again", "file", file, "to_replace_it", a.NewAgentToken(c.URL()))
	}
	if started.People == 0 {
		shown, _ := redact.Visible(a.Spell(welcome(a.Invocation(), ownName(), c.URL(), len(started.Chats) > 0)))
		say("%s", shown)
	}
}

func welcome(assent, name, url string, hasBot bool) string {
	pairing := "  In another terminal, get a code that enrols you:\n"
	if !hasBot {
		pairing = "  Stop this gate with Ctrl-C.\n  " + strings.ReplaceAll(local.HowToSetUpChats(assent), "\n", "\n  ") + "\n" + pairing
	}
	return fmt.Sprintf(`
Assent is running at %[3]s. Nobody is enrolled yet, so nothing can be approved.

To approve from a chat:
%[4]s      %[1]s pair %[2]s

Or to approve from a terminal, run in another one:
      %[1]s people add %[2]s
      %[1]s watch --as %[2]s

Or, once you are enrolled, get a link into the web inbox:
      %[1]s login %[2]s

Then ask, as an agent would:
      %[1]s run -- %[5]s
`, assent, name, url, pairing, sampleCommand())
}

func sampleCommand() string {
	if runtime.GOOS == "windows" {
		return "cmd /c echo hello"
	}
	return "echo hello"
}

// ownName suggests a name to enrol.
func ownName() string {
	if account, err := user.Current(); err == nil {
		name := account.Username[strings.LastIndex(account.Username, `\`)+1:]
		if name != "root" && approval.CheckName("name", name) == nil {
			return name
		}
	}
	return "admin"
}
