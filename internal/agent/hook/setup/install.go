package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/agent/hook/settings"
	"github.com/assent/assent/internal/config"
)

// Install adds the hook to a settings file, with a sandbox if confine is set. program is the path of this program.
func Install(file settings.File, program string, home config.Home, flags Flags, confine bool) (changed bool, err error) {
	hookFlags, launchFlags, err := flags.words(home)
	if err != nil {
		return false, err
	}
	if err := home.Create(); err != nil { // for the record of when the hook last fired
		return false, err
	}
	command := settings.Command{Program: program, Flags: hookFlags, Timeout: flags.Timeout.Truncate(time.Second)}
	if confine {
		if err := checkNoOtherPrefix(file); err != nil {
			return false, err
		}
		command.Launch = launchFlags
	}
	missing := file.Missing()
	changed, err = file.Install(command)
	if err != nil {
		return false, err
	}
	if missing != "" {
		_ = file.RecordCreated(string(home), missing) // without it, an uninstall leaves an empty file
	}
	return changed, nil
}

// words writes the flags so that they work in any directory. The launcher gets only those that name
// what the sandbox must hide.
func (f Flags) words(home config.Home) (forHook, forLauncher []string, err error) {
	forHook = []string{"--home", string(home)}
	forLauncher = slices.Clone(forHook)
	if f.URL != "" {
		url, valid := config.GateURL(f.URL)
		if !valid {
			return nil, nil, errors.New("the gate's URL is not valid; write --url as http://HOST:PORT or https://HOST, with commas between nodes")
		}
		forHook = append(forHook, "--url", url)
	}
	if f.TokenFile != "" {
		// Reading it keeps a token that was typed in place of its file's name out of the settings.
		if _, err := config.ReadTokenFile(f.TokenFile); err != nil {
			return nil, nil, err
		}
		dir, err := os.Getwd()
		if err != nil {
			return nil, nil, err
		}
		tokenFile := config.Home(dir).Resolve(f.TokenFile)
		forHook = append(forHook, "--token-file", tokenFile)
		forLauncher = append(forLauncher, "--token-file", tokenFile)
	}
	if f.Project != "" {
		forHook = append(forHook, "--project", f.Project)
	}
	return forHook, forLauncher, nil
}

// checkNoOtherPrefix refuses to override a shell prefix that the user gives Claude in the environment.
func checkNoOtherPrefix(file settings.File) error {
	prefix := os.Getenv(launcher.PrefixVariable)
	if file.Agent.Name != "claude" || file.NoLauncher || prefix == "" || filepath.Base(prefix) == launcher.FileName {
		return nil
	}
	return fmt.Errorf("your environment sets %s, which Assent's sandbox needs; unset it, or install with --no-sandbox", launcher.PrefixVariable)
}

// WithSandbox says what a working sandbox does for an agent.
func WithSandbox(agent hook.Agent) string {
	const works = "a shell command that the rules leave to it runs unasked, and confined"
	if agent.Name == "codex" {
		return works + ", with `-s workspace-write` or `-s danger-full-access`. In Codex's read-only mode it asks"
	}
	return works
}

// WithoutSandbox says what happens while the sandbox does not work, and why it does not.
func WithoutSandbox(cause error) string {
	return fmt.Sprintf("a shell command that would run in the sandbox asks instead: %v", cause)
}
