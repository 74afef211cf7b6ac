package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/util/exit"
)

func (a *app) connectCommand() *cobra.Command {
	return &cobra.Command{
		Use: "connect URL", Short: "Save a gate's address and an agent's token as the defaults", Args: takes("URL"),
		Long: "Read an agent's token from standard input, check it with the gate at URL, and save both in the\n" +
			"home. For several nodes, separate their URLs with commas. An admin makes the token, with\n" +
			"`assent tokens create --agent NAME`.",
		Example: "  assent connect https://assent.example.com < laptop.token",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.connect(cmd.Context(), args[0]) },
	}
}

func (a *app) connect(ctx context.Context, url string) error {
	url, ok := config.GateURL(url)
	if !ok {
		return exit.With(exit.Usage, errors.New("the gate's URL is not valid; write it as http://HOST:PORT or https://HOST"))
	}
	c, err := a.Config()
	if err != nil {
		return err
	}
	token, err := askForToken(ctx)
	if err != nil {
		return err
	}
	gate, err := a.NewClient(url, token)
	if err != nil {
		return err
	}
	agent, err := local.AgentName(ctx, gate)
	if err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	if err := saveConnection(c, url, token); err != nil {
		return err
	}
	a.tell("Connected to %s as the agent %s. Saved in %s.", url, agent, c.Home)
	return nil
}

// saveConnection writes the token and the URL. It leaves out the home's own address, so that a
// change of `listen` is followed.
func saveConnection(c *config.Config, url, token string) error {
	if err := c.Home.Create(); err != nil {
		return err
	}
	if err := config.WritePrivate(c.Home.AgentTokenFile(), token); err != nil {
		return err
	}
	if url != c.URL() {
		return config.WritePrivate(c.Home.URLFile(), url)
	}
	if err := os.Remove(c.Home.URLFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("forget the saved URL: %w", err)
	}
	return nil
}

// askForToken reads standard input, without echo on a terminal, until ctx ends.
func askForToken(ctx context.Context) (string, error) {
	const source = "standard input"
	read := func() (string, error) { return config.ReadToken(os.Stdin, source) }
	input := int(os.Stdin.Fd())
	if state, err := term.GetState(input); err == nil {
		defer func() { _ = term.Restore(input, state); fmt.Fprintln(os.Stderr) }()
		fmt.Fprint(os.Stderr, "Paste the agent's token (it is not shown): ")
		read = func() (string, error) {
			typed, err := term.ReadPassword(input)
			if err != nil {
				return "", fmt.Errorf("read the token: %w", err)
			}
			return config.CleanToken(string(typed), source)
		}
	}
	var token string
	done := make(chan error, 1)
	go func() {
		var err error
		token, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return token, err
	case <-ctx.Done():
		return "", errors.New("interrupted; nothing was saved")
	}
}
