// Package health is a node's one account of what last worked and what last failed.
//
// Whoever calls a database or a service records the result here. Readiness, the metrics, the Status
// page and doctor report from it, so that they cannot disagree.
package health

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assent/assent/internal/util/clock"
)

// Part is something that a gate depends on. Its value is a label in the metrics.
type Part string

// The parts of every node. The node that talks to the chat services has several more for each.
const (
	Database Part = "database"
	Lease    Part = "lease"
)

const callbackPrefix = "callback:"

// CallbackPart is the receiver of a [callbacks.NAME] section. Its name and its state may tell of any project.
func CallbackPart(name string) Part { return Part(callbackPrefix + name) }

// Callback returns the name that CallbackPart was given, or "" for any other part.
func (p Part) Callback() string {
	name, isCallback := strings.CutPrefix(string(p), callbackPrefix)
	if !isCallback {
		return ""
	}
	return name
}

// Cause is a kind of failure. Its value is a label in the metrics.
type Cause string

// The causes.
const (
	NoAnswer      Cause = "no_answer"
	Refused       Cause = "refused" // an answer came, and it was an error
	DiskFull      Cause = "disk_full"
	DiskError     Cause = "disk_error"
	ReadOnly      Cause = "read_only"
	NoLease       Cause = "no_lease"
	TokenRejected Cause = "token_rejected"
	RateLimited   Cause = "rate_limited"
	Conflict      Cause = "conflict"    // another program has the bot's updates
	Undelivered   Cause = "undelivered" // updates wait at the chat service
	NotStored     Cause = "not_stored"  // updates arrive, and the database does not take them
)

// Problem is why a part fails. The zero value is no problem.
type Problem struct {
	Cause Cause
	// Message says what is wrong and what to do. For Database and Lease it is a constant that anyone
	// may read. For other parts it can quote a service, and is shown only to enrolled people.
	Message string
}

// State is how one part stands.
type State struct {
	Part               Part
	WorkedAt, FailedAt time.Time // zero if it never has
	// Problem is that of the last failure, until the part works again.
	Problem
}

// Failing reports whether the part has failed, and not worked since.
func (s State) Failing() bool { return s.Cause != "" }

// Account is safe for concurrent use.
type Account struct {
	clock clock.Clock

	mu     sync.Mutex
	states map[Part]State
}

// NewAccount returns an account with nothing on record.
func NewAccount(c clock.Clock) *Account { return &Account{clock: c, states: map[Part]State{}} }

// Worked records a success, and returns the state before it.
func (a *Account) Worked(part Part) (before State) {
	a.mu.Lock()
	defer a.mu.Unlock()
	before = a.states[part]
	a.states[part] = State{Part: part, WorkedAt: a.clock.Now(), FailedAt: before.FailedAt}
	return before
}

// Failed records a failure, and returns the state before it.
func (a *Account) Failed(part Part, problem Problem) (before State) {
	a.mu.Lock()
	defer a.mu.Unlock()
	before = a.states[part]
	a.states[part] = State{Part: part, WorkedAt: before.WorkedAt, FailedAt: a.clock.Now(), Problem: problem}
	return before
}

// Forget drops parts that this node no longer uses.
func (a *Account) Forget(parts ...Part) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, part := range parts {
		delete(a.states, part)
	}
}

// State returns the zero State for a part with nothing on record.
func (a *Account) State(part Part) State {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.states[part]
}

// Report returns every part that has something on record.
func (a *Account) Report() Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.SortedFunc(maps.Values(a.states), func(x, y State) int { return cmp.Compare(x.Part, y.Part) })
}

// Report is one moment of an account, in the order of the parts' names.
type Report []State

// FirstFailing returns the first of the given parts that is failing, or else the zero State.
func (r Report) FirstFailing(parts ...Part) State {
	for _, part := range parts {
		for _, state := range r {
			if state.Part == part && state.Failing() {
				return state
			}
		}
	}
	return State{}
}

// SplitCallbacks parts the callbacks from the rest.
func (r Report) SplitCallbacks() (callbacks, rest Report) {
	for _, state := range r {
		if state.Part.Callback() != "" {
			callbacks = append(callbacks, state)
		} else {
			rest = append(rest, state)
		}
	}
	return callbacks, rest
}

// Obstacle returns the failing part that makes the node unfit for calls, or else the zero State.
// A chat service is never one: people can decide without it.
func (r Report) Obstacle() State { return r.FirstFailing(Database, Lease) }
