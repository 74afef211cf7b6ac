package local

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/assent/assent/internal/agent/disk"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/util/console"
)

// Spell rewrites each `assent …` in a message into a command that works as printed.
func (s Setup) Spell(message string) string {
	return strings.ReplaceAll(message, "`assent ", "`"+s.Invocation()+" ")
}

// Invocation is the command that starts this program, with this home, from any directory in a new terminal.
func (s Setup) Invocation() string {
	home, err := s.Home()
	if err != nil {
		return program()
	}
	if usual, _ := config.DefaultHome(); home == usual {
		return program()
	}
	return program() + " --home " + console.QuotePath(string(home))
}

func program() string {
	self, err := os.Executable()
	if err != nil {
		return "assent"
	}
	if build, ok := debug.ReadBuildInfo(); ok && builtByGoRun(self) {
		return goRun(build)
	}
	if found, err := exec.LookPath("assent"); err == nil && disk.SameFile(found, self) {
		return "assent"
	}
	if quoted := console.QuotePath(self); runtime.GOOS == "windows" && quoted != self {
		return "& " + quoted
	}
	return console.QuotePath(self)
}

// builtByGoRun recognises the go command's work directory and its build cache.
func builtByGoRun(executable string) bool {
	return regexp.MustCompile(`(/go-build\d+/b\d+/exe|/[0-9a-f]{64}-d)/[^/]+$`).MatchString(filepath.ToSlash(executable))
}

func goRun(build *debug.BuildInfo) string {
	if build.Main.Sum != "" {
		return "go run " + build.Path + "@" + build.Main.Version
	}
	dir, _ := os.Getwd()
	target := "." + strings.TrimPrefix(build.Path, build.Main.Path)
	if _, err := os.Stat(target); err != nil {
		target = build.Path
	}
	return "go -C " + console.QuotePath(dir) + " run " + target
}

// LastingProgram is a path that will start this program later on. The one on PATH is preferred,
// since a package manager's link there outlives an upgrade.
func LastingProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find this program: %w", err)
	}
	if builtByGoRun(self) {
		return "", errors.New("this program is a temporary one, made by go run; install it with `go install ./cmd/assent`, and run that")
	}
	if found, err := exec.LookPath("assent"); err == nil && disk.SameFile(found, self) {
		return filepath.Abs(found)
	}
	return self, nil
}

// NewAgentToken is the command that replaces agent.token on the gate's own machine.
func (s Setup) NewAgentToken(url string) string {
	return fmt.Sprintf("%s tokens create --agent default | %[1]s connect %s", s.Invocation(), console.QuotePath(url))
}

// HowToSetUpChats says for each chat service how to get its tokens, and start the gate with them.
// assent is how to start this program. Commands in backticks are left for Spell.
func HowToSetUpChats(assent string) string {
	var lines []string
	for _, kind := range services.All() {
		command := assent + " serve"
		for _, token := range slices.Backward(kind.Tokens()) {
			if runtime.GOOS == "windows" {
				command = "$env:" + token.Variable + "='PASTE_THE_TOKEN'; " + command
			} else {
				command = token.Variable + "=PASTE_THE_TOKEN " + command
			}
		}
		lines = append(lines, "For "+kind.Title+", "+kind.HowToSetUp+", and start the gate with", "    "+command)
	}
	return strings.Join(lines, "\n")
}
