package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/config"
)

// agentFlags say how an agent's command reaches the gate. Such a command never opens the database.
type agentFlags struct {
	url, tokenFile, project string
}

func (f *agentFlags) add(cmd *cobra.Command) {
	addURLFlag(cmd, &f.url)
	cmd.Flags().StringVar(&f.tokenFile, "token-file", "", "the `FILE` with the agent's token (default: $ASSENT_TOKEN, $ASSENT_TOKEN_FILE, or agent.token in the home)")
	cmd.Flags().StringVar(&f.project, "project", "", "the `PROJECT` that the request belongs to")
}

func addURLFlag(cmd *cobra.Command, url *string) {
	cmd.Flags().StringVar(url, "url", "", "the gate's `URL` (default: $ASSENT_URL, what connect saved, or the home's listen address)")
}

// gateURL needs no home when the flag or the environment names the gate.
func (a *app) gateURL(named string) (string, error) {
	if url := cmp.Or(named, os.Getenv(config.EnvURL)); url != "" {
		return url, nil
	}
	home, err := config.FindHome(a.homeFlag)
	if err != nil {
		return "", err
	}
	if saved, err := home.SavedURL(); err != nil || saved != "" {
		return saved, err
	}
	return home.ListenURL()
}

func (a *app) agentToken(file string) (string, error) {
	if file != "" {
		return config.ReadTokenFile(file)
	}
	if token := os.Getenv(config.EnvToken); token != "" {
		return config.CleanToken(token, config.EnvToken)
	}
	if file := os.Getenv(config.EnvTokenFile); file != "" {
		token, err := config.ReadTokenFile(file)
		if err != nil {
			err = fmt.Errorf("%s: %w", config.EnvTokenFile, err)
		}
		return token, err
	}
	if os.Getenv("ASSENT_SESSION_NEW") != "" {
		return "", fmt.Errorf("this is a chat turn, but its token did not reach this command, and agent.token would lose who asked; "+
			"have the agent pass on %s or %s", config.EnvToken, config.EnvTokenFile)
	}
	home, err := config.FindHome(a.homeFlag)
	if err != nil {
		return "", err
	}
	token, err := config.ReadTokenFile(home.AgentTokenFile())
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the home %s has no agent.token. The first `assent serve` writes one; "+
			"for a gate elsewhere, use `assent connect URL`, --token-file or %s", home, config.EnvToken)
	}
	return token, err
}

func (a *app) agentClient(flags agentFlags) (*client.Client, error) {
	url, err := a.gateURL(flags.url)
	if err != nil {
		return nil, err
	}
	token, err := a.agentToken(flags.tokenFile)
	if err != nil {
		return nil, err
	}
	return a.newClient(url, token)
}

// agentName checks that a client's token is an agent's, and returns that agent's name.
func agentName(ctx context.Context, gate *client.Client) (string, error) {
	identity, err := gate.Identity(ctx)
	if err == nil && identity.Agent == "" {
		err = errors.New("this is a person's token, which must never be in an agent's hands; " +
			"use one from `assent tokens create --agent NAME`")
	}
	return identity.Agent, err
}
