package cli

import (
	"github.com/spf13/cobra"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/redact"
)

func (a *app) notifyCommand() *cobra.Command {
	var flags agentFlags
	cmd := &cobra.Command{
		Use: "notify TEXT", Short: "Tell the agent's owner something, and wait for nothing", Args: takes("TEXT"),
		Long: "Send a message to the private chats and the inbox of the token's owner. With one person\n" +
			"enrolled, that is the owner. Secrets in it are masked.",
		Example: "  assent notify 'The import is done: 1,204 rows.'\n  make release || assent notify --project shop 'The release failed.'",
		RunE: func(cmd *cobra.Command, args []string) error {
			gate, err := a.agentClient(flags)
			if err != nil {
				return err
			}
			receipt, err := gate.Notify(cmd.Context(), api.Notice{Text: args[0], Project: flags.project})
			if err != nil {
				return err
			}
			person := redact.Line(receipt.Person)
			if receipt.Chats == 0 {
				say("Left in %s's inbox only: no private chat of theirs can be sent it.", person)
				return nil
			}
			say("%s will be told.", person)
			return nil
		},
	}
	flags.add(cmd)
	cmd.Flag("project").Usage = "the `PROJECT` that the notice is about"
	return cmd
}
