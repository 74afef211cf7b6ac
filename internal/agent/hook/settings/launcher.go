package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/assent/assent/internal/agent/hook/launcher"
	"github.com/assent/assent/internal/agent/hook/userfile"
)

// SandboxFlag tells the hook that the agent was given a sandbox, and where its launcher is.
const SandboxFlag = "sandbox"

// Launcher is where the agent's launcher belongs.
func (f File) Launcher() string { return filepath.Join(filepath.Dir(f.Path), launcher.FileName) }

// installWithLauncher writes the launcher before the settings that name it, so that an agent which
// is running never finds it missing. It writes nothing if the settings cannot be changed.
func (f File) installWithLauncher(c Command) (changed bool, err error) {
	if f.NoLauncher {
		return f.edit(func(d *document) error { return f.addHook(d, c) })
	}
	change := func(d *document) error {
		if err := f.addHook(d, c); err != nil {
			return err
		}
		return f.addPrefix(d)
	}
	trial, err := f.read()
	if err != nil {
		return false, err
	}
	if err := change(trial); err != nil {
		return false, f.unchangedError(err)
	}
	argv := slices.Concat([]string{c.Program, "hook", f.Agent.Name, "launch"}, c.Launch)
	wroteScript, err := writeOwn(f.Launcher(), launcher.Script(f.Agent.Name, argv), 0o700)
	if err != nil {
		return false, err
	}
	wroteRule := false
	if f.Agent.Name == "codex" {
		wroteRule, err = writeOwn(launcher.CodexRuleFile(f.Launcher()), launcher.CodexRule(f.Launcher()), 0o600)
		if err != nil {
			return false, err
		}
	}
	edited, err := f.edit(change)
	return edited || wroteScript || wroteRule, err
}

// editWithoutLauncher makes a change, and takes out all that installWithLauncher added beside the hook.
func (f File) editWithoutLauncher(change func(*document) error) (changed bool, err error) {
	edited, err := f.edit(func(d *document) error {
		removePrefix(d)
		return change(d)
	})
	if err != nil {
		return false, err
	}
	removedScript, err := removeOwn(f.Launcher())
	if err != nil {
		return edited, err
	}
	rule := launcher.CodexRuleFile(f.Launcher())
	removedRule, err := removeOwn(rule)
	if removedRule {
		_ = os.Remove(filepath.Dir(rule)) // which fails if the user has rules there
	}
	return edited || removedScript || removedRule, err
}

func shellPrefix(d *document) string {
	return literal(member(member(d.top, "env"), launcher.PrefixVariable))
}

func isLauncher(prefix string) bool { return filepath.Base(prefix) == launcher.FileName }

// addPrefix makes the launcher Claude's shell prefix, unless the user has a way of their own to run commands.
func (f File) addPrefix(d *document) error {
	const otherwise = ", or install with --no-sandbox"
	if f.Agent.Name != "claude" {
		return nil
	}
	switch hasPrefix := member(member(d.top, "env"), launcher.PrefixVariable) != nil; {
	case literal(member(member(d.top, "sandbox"), "enabled")) == "true":
		return errors.New("it switches on Claude Code's own sandbox, in which Assent's cannot run; remove sandbox.enabled" + otherwise)
	case hasPrefix && !isLauncher(shellPrefix(d)):
		return errors.New("it sets " + launcher.PrefixVariable + ", which Assent's sandbox needs; remove that" + otherwise)
	case strings.Contains(f.Launcher(), " -"):
		return errors.New(`its path has " -" in it, so Claude Code could not start the launcher; rename the folder` + otherwise)
	case shellPrefix(d) == f.Launcher():
		return nil
	}
	removePrefix(d) // one from before the folder was moved
	if member(d.top, "env") == nil {
		d.addMember(d.top, 1, "env", "{}")
	}
	env, isObject := member(d.top, "env").(*hujson.Object)
	if !isObject {
		return errors.New(`"env" is not an object`)
	}
	d.addMember(env, 2, launcher.PrefixVariable, string(hujson.String(f.Launcher())))
	return nil
}

func removePrefix(d *document) {
	env, isObject := member(d.top, "env").(*hujson.Object)
	if !isObject || !isLauncher(shellPrefix(d)) {
		return
	}
	removeMember(env, indexOf(env, launcher.PrefixVariable))
	if len(env.Members) == 0 {
		removeMember(d.top, indexOf(d.top, "env"))
	}
}

// launcherFault says why the agent's commands would not get to the launcher that its hook names.
func (f File) launcherFault(d *document, path string) string {
	if f.NoLauncher {
		return ""
	}
	if err := launcher.Check(path); err != nil {
		return err.Error()
	}
	if f.Agent.Name == "claude" && shellPrefix(d) != path {
		return "env." + launcher.PrefixVariable + " there is not " + path
	}
	if f.Agent.Name == "codex" && !launcher.HasCodexRule(path) {
		return launcher.CodexRuleFile(path) + " is gone or changed"
	}
	return ""
}

// writeOwn writes a file of Assent's, but not over one of the user's.
func writeOwn(path, text string, mode os.FileMode) (changed bool, err error) {
	old, err := userfile.Read(path)
	if err != nil {
		return false, err
	}
	if len(old) > 0 && !strings.Contains(string(old), launcher.Header) {
		return false, fmt.Errorf("%s is not Assent's, and was left as it is; move it away, or install with --no-sandbox", path)
	}
	changed = string(old) != text
	if changed {
		if err := userfile.Replace(path, []byte(text)); err != nil {
			return false, err
		}
	}
	return changed, os.Chmod(path, mode)
}

func removeOwn(path string) (removed bool, err error) {
	text, _ := userfile.Read(path) // what cannot be read is not known to be Assent's
	if !strings.Contains(string(text), launcher.Header) {
		return false, nil
	}
	err = os.Remove(path)
	return err == nil, err
}
