package settings

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/launcher"
)

// TimeoutFlag tells the hook which timeout the agent's settings give it.
const TimeoutFlag = "agent-timeout"

// EventFlag tells the hook at a stage of a turn which event it is for, so that it blocks nothing whatever its input.
const EventFlag = "event"

const didNotRun = "Assent blocked this call: its hook did not run. Tell the user to run assent doctor."

// blockOnFailure stops the call when the program is gone or is killed, even in an agent with no
// option for that. It runs sh because the agent may use a shell with another syntax for groups.
const blockOnFailure = ` || sh -c 'echo "` + didNotRun + `" >&2; exit 2'`

// commandLine is the shell text that runs the hook at a stage.
func commandLine(argv []string, stage api.HookStage) string {
	line := launcher.JoinQuoted(argv, quote)
	if !hook.Guards(stage) {
		return line + " || true"
	}
	return line + blockOnFailure
}

// quote makes text one word of a shell. It also parts a $ from what follows it, because agents replace
// $NAME in their settings before any shell sees the quotes.
func quote(word string) string {
	if word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@+:,./-") == "" {
		return word
	}
	return "'" + strings.NewReplacer(`'`, `'\''`, `$`, `$''`).Replace(word) + "'"
}

// ownCommand returns the words of a command that runs this agent's hook, and nil for any other.
// The program may have been moved or renamed since, and the command written by hand.
func ownCommand(line, agent string) []string {
	words := shellWords(line)
	if rest, found := strings.CutPrefix(line, "&"); found {
		words = powerShellWords(rest)
	}
	at := slices.Index(words, "hook")
	if at < 1 || at+1 == len(words) || words[at+1] != agent {
		return nil
	}
	if strings.TrimSuffix(path.Base(words[0]), ".exe") != "assent" && !slices.Contains(words, "--"+TimeoutFlag) {
		return nil
	}
	return words
}

// shellWords reads a line that is one command, with or without another for when it fails.
func shellWords(line string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	isOneStatement := err == nil && len(file.Stmts) == 1
	if !isOneStatement {
		return nil
	}
	command := file.Stmts[0].Cmd
	if either, ok := command.(*syntax.BinaryCmd); ok && either.Op == syntax.OrStmt {
		command = either.X.Cmd
	}
	call, ok := command.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	var words []string
	for _, word := range call.Args {
		words = append(words, unquote(word.Parts))
	}
	return words
}

// unquote returns a word's text. An expansion becomes a bare $, since its value is not known.
func unquote(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(strings.NewReplacer(`\'`, `'`, `\ `, ` `).Replace(part.Value))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(unquote(part.Parts))
		default:
			word.WriteString("$")
		}
	}
	return word.String()
}
