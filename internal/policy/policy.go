// Package policy decides, from rules alone, whether a call is allowed, denied or worth asking about.
// It reads no file and keeps no state, so a verdict depends only on the rules and the call.
package policy

import (
	"slices"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

// Effect is what happens to a call.
type Effect string

// The effects, from the mildest to the strictest.
const (
	Allow Effect = "allow"
	// Sandbox runs a shell call unasked, and confined. A verdict has it only if the call can be confined.
	Sandbox Effect = "sandbox"
	Pass    Effect = "pass" // the agent's own permissions decide
	Ask     Effect = "ask"
	Deny    Effect = "deny"
)

// strictness ranks the effects from 1. It is zero for anything that is not an effect.
func (e Effect) strictness() int {
	return slices.Index([]Effect{Allow, Sandbox, Pass, Ask, Deny}, e) + 1
}

func stricter(a, b Effect) Effect {
	if b.strictness() > a.strictness() {
		return b
	}
	return a
}

// Rule gives an effect to the calls that meet all of its conditions. docs/rules.md describes each key.
type Rule struct {
	Name string

	Tool, Agent, Project []string
	Command, Path        []string // a leading "!" makes an exception
	Access               []string // read, contents, write or delete
	Does                 []string // look, edit, discard or change
	When                 string

	Effect Effect

	// Only for Allow: what the rule allows runs in the sandbox, where there is one.
	Confine bool

	// Only for Ask.
	Guess            *bool // false if what only might match is left to the sandbox, or to the default
	Approvers        []string
	Quorum           int
	ExcludeInitiator bool
	Always           *bool
	Expires          time.Duration
	EscalateAfter    time.Duration
	EscalateTo       []string
}

// DefaultExpires is how long a call waits for a person, unless a setting or a rule says otherwise.
const DefaultExpires = 10 * time.Minute

// Options are the settings around the rules.
type Options struct {
	Effect     Effect   // when no rule matches; Ask if empty
	HookEffect Effect   // the same for hook calls; Effect if empty
	Home       string   // the gate's home, which agents may not touch
	Protected  []string // further files that agents may not touch
	Hidden     []string // what the sandbox is set to hide: absolute, or relative to the project
	UserHome   string   // what "~" means; this user's home if empty

	Approvers []string      // who decides a call with no initiator that no rule assigns; anyone if empty
	Expires   time.Duration // of a rule that sets none, which must escalate sooner; DefaultExpires if zero
}

// Call is a tool call to judge.
type Call struct {
	Tool                           string
	Args                           []byte // JSON
	Agent, Project, Initiator, Cwd string
	Root                           string   // where relative globs start; Cwd if empty
	Protected                      []string // what the agent's hook depends on, which the call may not change
	Annotations                    []byte   // an MCP tool's: a JSON object, or nil
	Hook                           bool     // the default is Options.HookEffect
	CanPass                        bool     // if not, Pass becomes Options.Effect
	Ask                            bool     // turns Pass, and a default of Allow, into Ask

	// Now is the gate's own time. If it is zero, a condition that reads it fails.
	Now time.Time

	// What a coding agent's hook says of the call.
	Program string
	Sandbox api.Sandbox
	Disk    api.Disk
}

// Verdict is the strictest result among the parts of a call.
type Verdict struct {
	Effect Effect
	Rules  []string // those behind the effect, sorted
	// ByDefault says that rules did not decide this: none is behind an Ask or a Deny, or some part
	// of an Allow or a Pass matched none.
	ByDefault bool
	// Requirements, for Ask, has one entry for each ask rule, and one with no rule if the default
	// authority is needed too.
	Requirements []approval.Requirement
	// Expires is the shortest expiry that a requirement's rule sets, or zero. DefaultExpiry says
	// that some requirement sets none. Lifetime puts the two together.
	Expires       time.Duration
	DefaultExpiry bool
	Notes         []string // reasons beyond the rules' names; they never quote the arguments
	Parts         []Part
	// Kinds, for Ask, are those of the parts that could not run unasked outside the sandbox. A call
	// is covered for a session only if all of them are. There are none if some such part has no kind.
	Kinds []Kind
	// Files, for Ask, are the real paths of all that a call to a file tool touches. SingledOut says
	// that an ask rule matched one of them by its path.
	Files      []string
	SingledOut bool
}

// Lifetime is how long the request may wait, given the gate's default.
func (v Verdict) Lifetime(standard time.Duration) time.Duration {
	if v.Expires == 0 || (v.DefaultExpiry && standard < v.Expires) {
		return standard
	}
	return v.Expires
}

// Part is a command, a redirection or a file of a call, judged by itself.
type Part struct {
	Text   string   `json:"text"` // from the arguments, and not masked
	Effect Effect   `json:"effect"`
	Rules  []string `json:"rules"` // those behind the effect
}

// Policy is a compiled set of rules. It is safe for concurrent use.
type Policy struct {
	rules              []*rule
	effect, hookEffect Effect
	approvers          []string
	userHome           string
	builtins           builtins
}
