package cli

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/action"
	"github.com/assent/assent/internal/callback"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/cli/autostart"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

func (a *app) serviceCommand() *cobra.Command {
	return parent("service", "Start the gate at login", "  assent service install",
		&cobra.Command{
			Use: "install", Short: "Start the gate now, and at each login", Args: takes(),
			Long: "Have systemd or launchd run this home's gate for you, now and at each login. A bot token in\n" +
				"the environment is saved in a file that only you can read, which assent.toml then names.\n" +
				"PATH, proxy settings and the variables that assent.toml passes on are kept as they are in this shell.",
			Example: "  assent service install\n  ASSENT_TELEGRAM_TOKEN=123456789:AAH… assent service install",
			RunE:    func(cmd *cobra.Command, _ []string) error { return a.installService(cmd.Context()) },
		},
		&cobra.Command{
			Use: "uninstall", Short: "Stop the gate, and no longer start it at login", Args: takes(),
			Example: "  assent service uninstall",
			RunE:    func(cmd *cobra.Command, _ []string) error { return a.uninstallService(cmd.Context()) },
		})
}

func (a *app) installService(ctx context.Context) error {
	s, serviceErr := autostart.For(runtime.GOOS)
	program, programErr := local.LastingProgram()
	c, configErr := a.Config()
	if err := cmp.Or(serviceErr, programErr, configErr); err != nil {
		return err
	}
	home := string(c.Home)
	env, unset := autostart.Environment(c, store.IsPostgres(c.Database))
	if err := s.Check(program, home, env...); err != nil {
		return err
	}
	if err := checkCommands(c); err != nil {
		return fmt.Errorf("nothing was installed, since the gate could not start: %w", err)
	}
	if err := c.Home.Create(); err != nil {
		return err
	}
	tokenFiles, err := autostart.KeepTokens(c)
	if err != nil {
		return err
	}
	if err := s.Install(ctx, program, home, env...); err != nil {
		return err
	}
	a.tell("Installed %s. The gate starts now, and at each login.", s.Path)
	if len(tokenFiles) == 0 {
		a.tell("It has no bot token. For a chat, run this again with the variables that `assent doctor` names.")
	} else {
		a.tell("It reads the bot token from %s.", strings.Join(tokenFiles, ", "))
	}
	a.tellEnvironment(env, unset)
	a.tell("If a gate is running in a terminal, stop it, and the service takes over. Check with `assent doctor`; the log is in %s.", s.Logs(home))
	return nil
}

// checkCommands fails as `serve` would in this shell. A service would only fail again and again, in its log.
func checkCommands(c *config.Config) error {
	if _, err := action.Load(c.Actions, clock.System()); err != nil {
		return err
	}
	if _, err := callback.Load(c); err != nil {
		return err
	}
	for _, kind := range services.All() {
		settings, err := c.ChatService(kind)
		if err == nil && len(settings.Tokens) > 0 && settings.Turns {
			err = server.ChatConfig(c).Check()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tellEnvironment gives only names, since a value may be a secret.
func (a *app) tellEnvironment(kept []autostart.Variable, unset []string) {
	var names []string
	for _, variable := range kept {
		names = append(names, variable.Name)
	}
	a.tell("It keeps these variables as they are in this shell: %s. After you change one, run this again.", strings.Join(names, ", "))
	if len(unset) > 0 {
		a.tell("These are named in assent.toml but not set in this shell, so it runs without them: %s.", strings.Join(unset, ", "))
	}
}

func (a *app) uninstallService(ctx context.Context) error {
	s, err := autostart.For(runtime.GOOS)
	if err != nil {
		return err
	}
	removed, err := s.Uninstall(ctx)
	switch {
	case err != nil:
		return err
	case removed:
		a.tell("Stopped the gate, and removed %s. The home is as it was. Hooks deny every call until a gate runs.", s.Path)
	default:
		a.tell("There is no service at %s.", s.Path)
	}
	return nil
}
