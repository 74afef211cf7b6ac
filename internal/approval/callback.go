package approval

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
)

// Receiver is a program that is told how some requests were decided, and how they ended.
type Receiver struct {
	Name string
	// Agents and Projects are patterns, as in a rule that allows. An empty list takes in every name.
	Agents, Projects []string
	Node             string // the one that was started with it
}

// Covers reports whether the receiver may hear of an agent's requests in a project.
func (r Receiver) Covers(agent, project string) bool {
	return matchesAny(r.Agents, agent) && matchesAny(r.Projects, project)
}

// A rule's pattern is one of path.Match, but for two things: a slash is like any other character, and
// there are no classes. No name holds U+0000, so that can stand for the slash.
var asPathPattern = strings.NewReplacer("/", "\x00", `\\`, `\\`, `\[`, `\[`, `[`, `\[`)

func matchesAny(patterns []string, name string) bool {
	if len(patterns) == 0 {
		return true
	}
	name = strings.ReplaceAll(name, "/", "\x00")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(asPathPattern.Replace(pattern), name) // a malformed one matches nothing
		return matched
	})
}

// ReceiversOf names the receivers that some node would tell of an agent's requests in a project.
func (d *Directory) ReceiversOf(agent, project string) []string {
	var names []string
	for _, receiver := range d.Receivers {
		if receiver.Covers(agent, project) && !slices.Contains(names, receiver.Name) {
			names = append(names, receiver.Name)
		}
	}
	return names
}

// HasReceiver reports whether some node was started with a receiver of this name.
func (d *Directory) HasReceiver(name string) bool {
	return slices.ContainsFunc(d.Receivers, func(r Receiver) bool { return r.Name == name })
}

// CallbackTypes lists the callbacks that a request has earned since it was in an earlier state: one
// for leaving pending, and one for each way in which it is then found to have ended.
func (r *Request) CallbackTypes(before State) []string {
	calledBack := r.Detached || r.IsQuestion() || r.Staged()
	if !calledBack || r.PrivateTo != "" {
		return nil
	}
	var types []string
	if before.Status == api.StatusPending && !r.Pending() {
		types = append(types, "request."+string(r.Status))
	}
	if r.Outcome != before.Outcome && r.Outcome != api.OutcomeRunning {
		types = append(types, "request."+string(r.Outcome))
	}
	return types
}

// Callback is one message that one receiver is owed.
type Callback struct {
	Seq      int64  // orders those that are owed now; it may be used again later
	ID       string // the same at every try
	Receiver string

	RequestID, Agent, Project string
	Type                      string
	CreatedAt                 time.Time

	NextAt time.Time // when it is due; zero puts it ahead of all retries
	Sender string    // the node that is sending it now

	Failures int
	FailedAt time.Time // the last time
	Failure  string    // a code for how it failed then
}

// AfterEarlier is the NextAt of a callback that waits for an earlier one of its request to give it a turn.
var AfterEarlier = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
