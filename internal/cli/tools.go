package cli

import (
	"fmt"
	"os"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/services"
	"github.com/spf13/cobra"
)

// chatServiceCommands gives each chat service that has tools a command of its name.
func (a *app) chatServiceCommands() (commands []*cobra.Command) {
	for _, kind := range services.All() {
		var tools []*cobra.Command
		for _, tool := range kind.Tools {
			tools = append(tools, &cobra.Command{
				Use: tool.Name, Short: tool.Short, Example: "  assent " + kind.Service + " " + tool.Name, Args: takes(),
				RunE: func(*cobra.Command, []string) error { return a.runTool(kind, tool) },
			})
		}
		if len(tools) > 0 {
			commands = append(commands, parent(kind.Service, "Set the gate up for "+kind.Title, tools[0].Example, tools...))
		}
	}
	return commands
}

// runTool keeps the advice off standard output, which can then go to a file.
func (a *app) runTool(kind chat.Kind, tool chat.Tool) error {
	c, err := a.Config()
	if err != nil {
		return err
	}
	output, advice, err := tool.Run(c.ChatSettings(kind))
	if err != nil {
		return err
	}
	say("%s", output)
	fmt.Fprintln(os.Stderr, a.Spell(advice))
	return nil
}
