// Package settings puts the hook into a coding agent's settings file, and takes it out again.
// All else in the file stays as it was written.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/internal/agent/hook/userfile"
)

// DefaultTimeout lets an approval wait all night.
const DefaultTimeout = 24 * time.Hour

// briefTimeout is for the events of a turn at which the hook waits for nobody. The hook gives up sooner by itself.
const briefTimeout = 30 * time.Second

// File is one of an agent's settings files. It need not exist.
type File struct {
	Agent hook.Agent
	Path  string
	// PowerShell says that the agent runs its hooks in PowerShell, as on Windows.
	PowerShell bool
	// NoLauncher says that this system has no sandbox. The hook is still told to use one, so that
	// what would run in it asks instead.
	NoLauncher bool
}

// Command is how the agent is to run the hook.
type Command struct {
	Program string // an absolute path
	Flags   []string
	Timeout time.Duration // in whole seconds
	// Launch, if set, gives the agent a sandbox. It holds the flags that the launcher passes on.
	Launch []string
}

// forEvent returns the words that run the hook at an event, and how long the agent is to wait for it.
func (c Command) forEvent(agent hook.Agent, event hook.Event) (argv []string, timeout time.Duration) {
	argv, timeout = []string{c.Program, "hook", agent.Name}, c.Timeout
	if hook.IsTurn(event.Stage) { // first, so that it is read even if a later flag is wrong
		argv = append(argv, "--"+EventFlag, event.Name)
	}
	if hook.IsTurn(event.Stage) && event.Stage != api.HookTurnEnd {
		timeout = min(timeout, briefTimeout)
	}
	if most := layoutOf(agent).endTimeout; event.Stage == api.HookEnd && most > 0 {
		timeout = min(timeout, most)
	}
	return slices.Concat(argv, c.Flags, []string{"--" + TimeoutFlag, timeout.String()}), timeout
}

// Install adds the hook, or brings it up to date. An entry that is right already is not touched,
// since Codex ties its trust to the entry.
func (f File) Install(c Command) (changed bool, err error) {
	if c.Launch == nil {
		return f.editWithoutLauncher(func(d *document) error { return f.addHook(d, c) })
	}
	c.Flags = slices.Concat(c.Flags, []string{"--" + SandboxFlag, f.Launcher()})
	return f.installWithLauncher(c)
}

func (f File) addHook(d *document, c Command) error {
	l := layoutOf(f.Agent)
	if l.flat && member(d.top, "version") == nil {
		d.addMember(d.top, 1, "version", "1")
	}
	if member(d.top, "hooks") == nil {
		d.addMember(d.top, 1, "hooks", "{}")
	}
	hooks, ok := member(d.top, "hooks").(*hujson.Object)
	if !ok {
		return errors.New(`"hooks" is not an object`)
	}
	f.removeFromEvents(hooks, f.Agent.Events)
	for _, event := range f.Agent.Events {
		argv, timeout := c.forEvent(f.Agent, event)
		wanted, err := f.entry(argv, event.Stage, timeout)
		if err != nil {
			return errors.New("the hook's command is not valid UTF-8")
		}
		if member(hooks, event.Name) == nil {
			d.addMember(hooks, 2, event.Name, "[]")
		}
		list, ok := member(hooks, event.Name).(*hujson.Array)
		if !ok {
			return fmt.Errorf(`"hooks.%s" is not a list`, event.Name)
		}
		right := slices.ContainsFunc(list.Elements, func(v hujson.Value) bool { return sameJSON(withoutComments(v), wanted) })
		if !right || len(f.handlers(list)) > 1 {
			f.removeHandlers(list)
			d.addElement(list, 3, wanted)
		}
	}
	return nil
}

// Uninstall removes the hook and its launcher, and whatever held only those.
func (f File) Uninstall() (changed bool, err error) {
	return f.editWithoutLauncher(func(d *document) error {
		hooks, isObject := member(d.top, "hooks").(*hujson.Object)
		if !isObject {
			return nil
		}
		removed := f.removeFromEvents(hooks, nil)
		if removed && len(hooks.Members) == 0 {
			removeMember(d.top, indexOf(d.top, "hooks"))
		}
		return nil
	})
}

// Status is how the hook stands in a file.
type Status struct {
	// Program is what the hook runs. It is empty if the hook is not installed.
	Program string
	// Home is the hook's --home, if it has one.
	Home string
	// Fault says why an installed hook would not guard every call.
	Fault string
	// Lacks names the events of turns and sessions that have no hook, as in an older installation.
	Lacks string
	// ReplyWait is the longest that the agent lets the hook wait for a reply at the end of a turn. It is
	// zero if it has no hook there.
	ReplyWait time.Duration
	// Launcher is the hook's --sandbox. It is empty if the agent was given no sandbox.
	Launcher string
	// LauncherFault says why commands would not get to the launcher.
	LauncherFault string
}

// Inspect reads the file, and changes nothing.
func (f File) Inspect() (Status, error) {
	d, err := f.read()
	if err != nil {
		return Status{}, err
	}
	var status Status
	var lacking []string
	for _, event := range f.Agent.Events {
		found := f.handlers(member(member(d.top, "hooks"), event.Name))
		if event.Stage == api.HookTurnEnd && len(found) > 0 {
			status.ReplyWait = min(f.agentTimeout(found[0]), hook.LongestWait(f.hookTimeout(f.command(found[0]))))
		}
		if !hook.HasTool(event.Stage) { // every call is guarded without it
			if len(found) == 0 {
				lacking = append(lacking, event.Name)
			}
			continue
		}
		if len(found) == 0 {
			status.Fault = "it has no hook for " + event.Name
			continue
		}
		words := f.command(found[0])
		status.Program, status.Home = words[0], flagValue(words, "home")
		status.Launcher = flagValue(words, SandboxFlag)
		if f.PowerShell && strings.HasPrefix(literal(member(found[0], "command")), "'") {
			status.Fault = "PowerShell cannot start its command for " + event.Name
		}
		if !f.matchesEveryTool(member(member(d.top, "hooks"), event.Name)) {
			status.Fault = "a matcher keeps its hook for " + event.Name + " from some tools"
		}
		if event.Stage != api.HookResult && f.agentTimeout(found[0]) < f.hookTimeout(words) {
			status.Fault = "its timeout for " + event.Name + " is shorter than the hook's --" + TimeoutFlag + ", so a call could run unanswered"
		}
	}
	status.Lacks = strings.Join(lacking, ", ")
	switch {
	case status.Program == "":
		return Status{}, nil
	case literal(member(d.top, "disableAllHooks")) == "true":
		status.Fault = "disableAllHooks is true there"
	case literal(member(member(d.top, "hooksConfig"), "enabled")) == "false":
		status.Fault = "hooksConfig.enabled is false there"
	}
	if status.Launcher != "" {
		status.LauncherFault = f.launcherFault(d, status.Launcher)
	}
	return status, nil
}

// matchesEveryTool reports whether an event's list runs the hook whatever the tool.
func (f File) matchesEveryTool(list hujson.ValueTrimmed) bool {
	return slices.ContainsFunc(entriesOf(list), func(e entry) bool {
		value := e.last.Value
		holdsHook := f.command(value) != nil || len(f.handlers(member(value, "hooks"))) > 0
		return holdsHook && slices.Contains([]string{"", "*", ".*"}, literal(member(value, "matcher")))
	})
}

// agentTimeout is how long the agent gives a handler.
func (f File) agentTimeout(handler hujson.ValueTrimmed) time.Duration {
	if timeout, ok := member(handler, "timeout").(hujson.Literal); ok {
		return time.Duration(timeout.Float() * float64(layoutOf(f.Agent).unit))
	}
	return f.Agent.DefaultTimeout
}

// hookTimeout is the timeout that a hook with these words believes that it has.
func (f File) hookTimeout(words []string) time.Duration {
	if timeout, err := time.ParseDuration(flagValue(words, TimeoutFlag)); err == nil {
		return timeout
	}
	return f.Agent.DefaultTimeout
}

func flagValue(words []string, name string) string {
	if at := slices.Index(words, "--"+name); at >= 0 && at+1 < len(words) {
		return words[at+1]
	}
	return ""
}

func (f File) read() (*document, error) {
	text, err := userfile.Read(f.Path)
	if err != nil {
		return nil, err
	}
	d, err := parse(text, layoutOf(f.Agent).comments)
	if err != nil {
		return nil, f.unchangedError(err)
	}
	return d, nil
}

func (f File) unchangedError(cause error) error {
	return fmt.Errorf("%s was left as it is: %w; correct the file, and try again", f.Path, cause)
}

func (f File) edit(change func(*document) error) (changed bool, err error) {
	d, err := f.read()
	if err != nil {
		return false, err
	}
	before := d.root.Pack()
	if err := change(d); err != nil {
		return false, f.unchangedError(err)
	}
	after := d.root.Pack()
	if bytes.Equal(before, after) {
		return false, nil
	}
	err = userfile.Replace(f.Path, after)
	return err == nil, err
}

func (f File) command(handler hujson.ValueTrimmed) []string {
	return ownCommand(literal(member(handler, "command")), f.Agent.Name)
}

// handlers finds the hook in an event's list, and in the groups there.
func (f File) handlers(list hujson.ValueTrimmed) (found []hujson.ValueTrimmed) {
	for _, e := range entriesOf(list) {
		if f.command(e.last.Value) != nil {
			found = append(found, e.last.Value)
		}
		found = append(found, f.handlers(member(e.last.Value, "hooks"))...)
	}
	return found
}

// removeHandlers removes the hook from a list, with any group that it leaves empty.
func (f File) removeHandlers(list *hujson.Array) (removed bool) {
	for at := len(list.Elements) - 1; at >= 0; at-- {
		element := list.Elements[at].Value
		group, isGroup := member(element, "hooks").(*hujson.Array)
		pruned := isGroup && f.removeHandlers(group)
		if f.command(element) != nil || pruned && len(group.Elements) == 0 {
			removeElement(list, at)
			pruned = true
		}
		removed = removed || pruned
	}
	return removed
}

// removeFromEvents prunes the lists of all events but the spared ones, and drops those that it empties.
func (f File) removeFromEvents(hooks *hujson.Object, spared []hook.Event) (removed bool) {
	for at := len(hooks.Members) - 1; at >= 0; at-- {
		m := hooks.Members[at]
		list, isList := m.Value.Value.(*hujson.Array)
		if !isList || slices.ContainsFunc(spared, func(e hook.Event) bool { return e.Name == literal(m.Name.Value) }) {
			continue
		}
		pruned := f.removeHandlers(list)
		removed = removed || pruned
		if pruned && len(list.Elements) == 0 {
			removeMember(hooks, at)
		}
	}
	return removed
}
