package cli

import (
	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/cli/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the set-up, and say how to fix what is wrong", Example: "  assent doctor", Args: takes(),
		Long: "Check the configuration, the database, each node of the gate, the agent's token,\n" +
			"the chat services, enrolment, chats, file modes, hooks and the service.\n" +
			"The exit status is 1 if any check fails.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return doctor.Run(cmd.Context(), a.Setup, url)
		},
	}
	addURLFlag(cmd, &url)
	return cmd
}
