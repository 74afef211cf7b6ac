package cli

import (
	"errors"
	"strings"
	"time"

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

// addValueFlag adds a flag that refuses an empty value, such as an unset variable gives, where leaving
// the flag out would mean something else.
func addValueFlag(cmd *cobra.Command, into *string, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		if strings.TrimSpace(text) == "" {
			return errors.New("it is empty, perhaps because a variable is not set; give it a value, or leave the flag out")
		}
		*into = text
		return nil
	})
}

// addDurationFlag adds a flag that takes a positive duration, days included. Its error quotes the examples.
func addDurationFlag(cmd *cobra.Command, into *time.Duration, name, usage, examples string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		duration, ok := config.ParseDuration(text)
		if !ok {
			return errors.New("write a positive duration with a unit, such as " + examples)
		}
		*into = duration
		return nil
	})
}

func (a *app) agentClient(flags agentFlags, options ...client.Option) (*client.Client, error) {
	url, err := a.GateURL(flags.url)
	if err != nil {
		return nil, err
	}
	token, err := a.AgentToken(flags.tokenFile)
	if err != nil {
		return nil, err
	}
	return a.NewClient(url, token, options...)
}
