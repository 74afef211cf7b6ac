// Package launcher is how a hook's decision reaches the moment when an agent starts a shell command.
//
// The launcher is a small script beside the agent's settings. Claude Code starts every command
// through it, as its shell prefix. For Codex and Gemini the hook rewrites a command so that it starts
// the launcher. Either way the hook leaves a ticket, which says whether that command is to be confined.
package launcher

import (
	"fmt"
	"os/exec"
	"strings"
)

// FileName is the name of the launcher, in the folder of the agent's settings.
const FileName = "assent-shell"

// PrefixVariable names the program to which Claude Code hands each command.
const PrefixVariable = "CLAUDE_CODE_SHELL_PREFIX"

// LeaveLine is the first line of a command that asks to run outside the sandbox.
const LeaveLine = "# assent: outside"

// Note tells the model how to ask for more than the sandbox gives.
const Note = "Assent ran this in a sandbox: no network, no secret files, no writes outside the project. " +
	"If that is why it failed, run it again with the first line `" + LeaveLine + "`, and a person will be asked."

// AsksToLeave reports whether a command begins with LeaveLine.
func AsksToLeave(command string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(command), "\n")
	return strings.TrimSpace(first) == LeaveLine
}

// Header begins each file that is written for an agent, and marks it as Assent's to replace or remove.
const Header = "# Written by `assent hook install`, and removed by `assent hook uninstall`.\n"

// claudeHelpers lets Claude's hooks and MCP servers, which get the prefix too, run as they did.
// Each of the three signs is enough to know a command of the model's.
const claudeHelpers = `# Claude Code starts its hooks and MCP servers through this script too. They are not confined.
is_helper=${CLAUDE_PROJECT_DIR:+yes}
case $AI_AGENT in *_agent) is_helper= ;; esac
case $1 in *'` + cwdReport + `'*) is_helper= ;; esac
if [ -n "$is_helper" ]; then exec /bin/sh -c "$1"; fi
`

// Script is the text of an agent's launcher. It hands its one argument to the program in argv.
func Script(agent string, argv []string) string {
	script := "#!/bin/sh\n" + Header
	if agent == "claude" {
		script += claudeHelpers
	}
	return script + "exec " + JoinQuoted(argv, quote) + ` -- "$1"` + "\n"
}

// Check says why a launcher could not be started.
func Check(launcher string) error {
	if _, err := exec.LookPath(launcher); err != nil {
		return fmt.Errorf("the launcher %s is gone, or cannot be run", launcher)
	}
	return nil
}
