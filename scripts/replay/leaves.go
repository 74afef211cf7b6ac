package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
)

const gitSettings = "Git's settings"

// beyondSandbox lists commands that are likely to fail when confined, by what they need. No call is
// run, so this is an estimate from its text: a script or a task runner that needs more is not seen.
var beyondSandbox = []struct {
	need     string
	commands *regexp.Regexp
}{
	{"network", regexp.MustCompile(`^(curl|wget|ssh|gh|claude|codex|gemini|npx|go (get|mod download)|git (push|pull|fetch|clone))\b|^\S+ .*\bhttps?://\S+$`)},
	{"containers", regexp.MustCompile(`^(docker|podman|act)\b`)},
	{"desktop", regexp.MustCompile(`^(open|xdg-open|pbcopy|osascript)\b`)},
	{gitSettings, regexp.MustCompile(
		`^git (config (--\w+ )*\S+\.\S+ \S|remote (add|set-url|remove|rename)|submodule (add|init|sync)|branch (-u|--set-upstream)|` +
			`(checkout -b|switch -c) \S+ origin/|worktree add)`)},
}

// needsMore says what a confined shell call would need that the sandbox withholds, or returns "".
func needsMore(c call, home string) string {
	command, _ := toolcall.Shell(c.Tool, c.Args)
	for _, part := range shell.Parse(command.Line, shell.Env{Cwd: c.Cwd, Vars: map[string]string{"HOME": home}}) {
		if len(part.Words) == 0 {
			continue
		}
		var words []string
		for _, word := range part.Words {
			words = append(words, word.Text)
		}
		isHarmless := part.Does == shell.Look || part.Does == shell.Edit || strings.HasPrefix(part.Text, "git commit") ||
			slices.Contains(words, "--help") || slices.Contains(words, "--version")
		for _, beyond := range beyondSandbox {
			isOwnRepository := beyond.need == gitSettings && !disk.Holds(c.Root, part.RunsIn()[0]) // which mayWorkIn judges
			if !isHarmless && !isOwnRepository && beyond.commands.MatchString(strings.Join(words, " ")) {
				return beyond.need
			}
		}
		if part.Does != shell.Look && !mayWorkIn(part, c.Root) {
			return "another folder"
		}
	}
	return ""
}

// mayWorkIn reports whether a command runs in the project or in a folder of its own under /tmp.
func mayWorkIn(part shell.Part, root string) bool {
	for _, dir := range part.RunsIn() {
		isScratch := disk.Holds("/tmp", dir) && !strings.HasPrefix(dir, "/tmp/replay")
		if disk.Holds(root, dir) || isScratch || shell.HasWildcard(dir) {
			return true
		}
	}
	return false
}
