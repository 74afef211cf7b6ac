package cli

import (
	"github.com/spf13/cobra"

	"github.com/assent/assent/client"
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

func (a *app) agentClient(flags agentFlags) (*client.Client, error) {
	url, err := a.GateURL(flags.url)
	if err != nil {
		return nil, err
	}
	token, err := a.AgentToken(flags.tokenFile)
	if err != nil {
		return nil, err
	}
	return a.NewClient(url, token)
}
