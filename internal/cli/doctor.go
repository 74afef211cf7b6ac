package cli

import (
	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/cli/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the set-up, and say how to fix what is wrong", Example: "  assent doctor", Args: takes(),
		Long: "Check the configuration, the rules, the database, each node of the gate and the agent's token.\n" +
			"Also check the chat services, people, chats, file modes, hooks, the sandbox and the service.\n" +
			"Each failure comes with its fix. The exit status is 1 if any check fails.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return doctor.Run(cmd.Context(), a.Setup, url)
		},
	}
	addURLFlag(cmd, &url)
	return cmd
}
