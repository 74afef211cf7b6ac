package doctor

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/settings"
	"github.com/assent/assent/internal/agent/hook/setup"
	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/util/console"
)

// checkHooks looks in each agent's settings for this user, and for the project in this directory.
func (d *doctor) checkHooks() {
	var absent []string
	for _, agent := range hook.Agents() {
		var forUser, forProject bool
		user, err := settings.ForUser(agent)
		if err == nil {
			forUser = d.checkHook(user, "")
		}
		project, err := settings.ForProject(agent, ".")
		if err == nil && project.Path != user.Path {
			forProject = d.checkHook(project, " --scope project")
		}
		if !forUser && !forProject {
			absent = append(absent, agent.Name)
		}
	}
	if len(absent) > 0 {
		d.note("hooks", "not installed for %s. To add one, run `assent hook install AGENT`", strings.Join(absent, ", "))
	}
}

// checkHook prints how the hook in one file stands, and prints nothing if it has none.
func (d *doctor) checkHook(file settings.File, scopeFlag string) (reported bool) {
	agent, subject := file.Agent, file.Agent.Name+" hook"
	status, err := file.Inspect()
	if err != nil {
		d.note(subject, "%v", err)
		return true
	}
	if status.Program == "" {
		return false
	}
	again := "`assent hook install " + agent.Name + scopeFlag + "`"
	_, missing := exec.LookPath(status.Program)
	switch fired := agent.LastFired(cmp.Or(status.Home, string(d.config.Home))); {
	case status.Fault != "":
		d.fail(subject, "installed in %s, but %s. Correct that, or run %s", file.Path, status.Fault, again)
	case missing != nil && filepath.IsAbs(status.Program):
		d.fail(subject, "installed in %s, but its program %s is gone. Run %s", file.Path, status.Program, again)
	case fired.IsZero() && agent.Name == "codex":
		d.note(subject, "installed in %s, and has never fired. Codex skips it until you trust it with /hooks", file.Path)
	case fired.IsZero():
		d.note(subject, "installed in %s, and has never fired", file.Path)
	default:
		d.ok(subject, "installed in %s; last fired %s", file.Path, console.LocalTime(fired))
	}
	d.checkHookTurns(subject, status, again)
	if agent.CanConfine() {
		d.checkHookSandbox(agent, status, again)
	}
	return true
}

// checkHookTurns says what would keep an installed hook from following the agent's turns.
func (d *doctor) checkHookTurns(subject string, status settings.Status, again string) {
	if status.Lacks != "" {
		d.note(subject, "it has no hook for %s, so you may not hear when the agent finishes or waits. Run %s", status.Lacks, again)
	}
	window := cmp.Or(d.config.ReplyWindow, gate.DefaultReplyWindow)
	if status.ReplyWait > 0 && status.ReplyWait < window {
		d.note(subject, "its timeout lets a finished agent wait only %s for your reply, and defaults.reply_window is %s. Run %s with a longer --%s",
			status.ReplyWait, window, again, settings.TimeoutFlag)
	}
}

// checkHookSandbox says whether an installed hook can confine commands. again is the command that installs it anew.
func (d *doctor) checkHookSandbox(agent hook.Agent, status settings.Status, again string) {
	const subject = "sandbox"
	if status.Launcher == "" {
		d.note(subject, "%s: the hook was installed without it, so no command is confined. To add it, run %s", agent.Name, again)
		return
	}
	if status.LauncherFault != "" {
		d.fail(subject, "%s: %s. Run %s", agent.Name, status.LauncherFault, again)
		return
	}
	if err := sandbox.Check(cmp.Or(status.Home, string(d.config.Home))); err != nil {
		d.note(subject, "%s: %s", agent.Name, setup.WithoutSandbox(err))
		return
	}
	d.ok(subject, "%s: %s", agent.Name, setup.WithSandbox(agent))
}
