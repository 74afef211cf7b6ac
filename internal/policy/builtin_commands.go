package policy

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy/shell"
)

// isOpenToAgents reports whether these arguments of assent decide nothing and change nothing.
func isOpenToAgents(args []shell.Word) bool {
	command, rest := shell.Subcommand(args)
	second, _ := shell.Subcommand(rest)
	switch command {
	case "", "run", "mcp", "version", "help", "completion":
		return true
	case "hook":
		return slices.Contains(strings.Fields("claude codex gemini cursor"), second) || second == ""
	case "policy":
		return second == "check" || second == "explain" || second == ""
	}
	return false
}
