// Package hook answers a coding agent's hook events with the gate's decisions.
//
// Every agent runs the tool when its hook crashes, times out or says something it does not
// understand. So the hook always answers, in time, and in exactly that agent's dialect.
package hook

import (
	"os"
	"path/filepath"
	"time"

	"github.com/assent/assent/api"
)

// Agent is a coding agent, and the dialect of its hooks.
type Agent struct {
	Name  string // as on the command line
	Title string
	// Events are all that the hook answers, a call's first, in the order in which they fire.
	Events []Event
	// DefaultTimeout is how long the agent waits for a hook whose settings name no timeout.
	DefaultTimeout time.Duration

	call func(*payload) api.HookEvent
	// root is where the agent was started, if the model can choose the cwd that an event gives.
	root   func(Hook, *payload) string
	report func(*payload) api.Report
	format func(Event, decision) string
	// runsEdit reports whether the agent would run other arguments in place of an event's.
	runsEdit func(*payload, api.HookEvent) bool
	// tellsEditAfter says that the model hears of an edit with the result, since the answer that gives the
	// agent an edit may have no place for words. One that has a place tells it too, and needs no gate later.
	tellsEditAfter bool
	// errorOf is set for an agent that drops a note on a call that has failed. It reads that call's error.
	errorOf func(*payload) (message string, failed bool)
	// turn reads an event at a stage of a turn, and isHeadless reports whether the agent has no keyboard.
	// An agent with no such events has neither.
	turn       func(*payload, api.HookStage) turnNews
	isHeadless func(Hook, *payload) bool
	// replyLimit is set for an agent that takes only so many replies in a row.
	replyLimit func(Hook) replyLimit
	// wasInterrupted is set for an agent that leaves its hook running when Escape ends its turn.
	wasInterrupted func(*payload) bool
	// dropsFailure says that with no keyboard, the agent exits without waiting for the hook of a failure.
	// So turn looks for one again at the end of the session.
	dropsFailure bool
	// commentsAfter says that the agent gives its calls an id, but takes words for the model only after one.
	commentsAfter bool
	// shellTools are the tools that run a command. An agent that cannot be given a sandbox has none.
	shellTools []string
	// route fills in how a shell call gets to the launcher, or says why it cannot.
	route func(*Sandbox, *payload, api.HookEvent, *shellCall) error
	// rewrites says that the hook sends a command to the launcher by rewriting it.
	rewrites bool
}

// Event is an agent's name for a stage.
type Event struct {
	Name  string
	Stage api.HookStage
}

// Agents lists the agents that have a hook.
func Agents() []Agent { return []Agent{claude(), codex(), gemini(), cursor()} }

// CanConfine reports whether the agent's shell commands can be given a sandbox.
func (a Agent) CanConfine() bool { return a.route != nil }

// Named finds an agent by its name on the command line.
func Named(name string) (Agent, bool) {
	for _, agent := range Agents() {
		if agent.Name == name {
			return agent, true
		}
	}
	return Agent{}, false
}

// event finds one of the agent's events. An unknown name gets the one before a call, whose answer blocks.
func (a Agent) event(name string) (event Event, known bool) {
	for _, e := range a.Events {
		if e.Name == name {
			return e, true
		}
	}
	return a.Events[0], false
}

func (a Agent) firedFile(home string) string { return filepath.Join(home, "hook-"+a.Name+".fired") }

// MarkFired records that the hook ran. The record is only for diagnosis, so a failure is ignored.
func (a Agent) MarkFired(home string) {
	now := time.Now()
	if err := os.Chtimes(a.firedFile(home), now, now); err != nil {
		_ = os.WriteFile(a.firedFile(home), nil, 0o600)
	}
}

// LastFired is the time of the last MarkFired, or zero.
func (a Agent) LastFired(home string) time.Time {
	info, err := os.Stat(a.firedFile(home))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// spelledAsIn returns root as cwd spells it, since only one of them may go through a symbolic link.
func spelledAsIn(cwd, root string) string {
	if cwd == root {
		return root
	}
	wanted, err := os.Stat(root)
	for dir := cwd; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if found, err := os.Stat(dir); err == nil && os.SameFile(found, wanted) {
			return dir
		}
	}
	return root
}
