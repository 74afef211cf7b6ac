// Package scope says how much "Always" on a call would cover. Every call is classed by itself, and
// a grant covers only calls of an equal scope, so a harmless call cannot earn a grant for a harmful one.
package scope

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/toolcall"
)

// Call is a call that needs approval.
type Call struct {
	Tool      string
	Args      []byte // canonical JSON, not masked
	Cwd, Root string
	Disk      api.Disk
	// Files and SingledOut are those of the rules' verdict.
	Files      []string
	SingledOut bool
}

// Scope is the set of calls that one grant covers. The zero value can be given no grant.
type Scope struct {
	Kind approval.ScopeKind
	// Parts tell apart the scopes of one kind. They are not masked, and stored grants depend on their form.
	Parts []string
	// Name is the host or the file, for people. It is not masked.
	Name string
	// Code says that the call is no shell call, but carries a program or a query of its own.
	Code bool
}

// Of returns the scope of a call.
func Of(c Call) (Scope, error) {
	var args arguments
	if err := json.Unmarshal(c.Args, &args); err != nil {
		return Scope{}, fmt.Errorf("read a call's arguments: %w", err)
	}
	files, namesFiles := toolcall.Files(c.Tool, c.Args, c.Cwd)
	urls := urlsOf(c.Tool, args)
	switch {
	case NeedsFreshAnswer(c.Tool):
		return Scope{}, nil
	case toolcall.IsPatch(c.Tool):
		return c.ofFiles(files), nil
	case args["command"] != nil:
		return c.ofCommand(approval.ScopeCommand, args)
	case args["cmd"] != nil:
		return c.ofCommand(approval.ScopeCall, args)
	case carriesCode(c.Tool, args), holdsSQL(c.Tool, args, namesFiles):
		return c.ofCode(), nil
	case namesFiles && len(urls) > 0:
		return c.exact(), nil
	case namesFiles:
		return c.ofFiles(files), nil
	case len(urls) > 0:
		return c.ofURLs(urls), nil
	}
	return Scope{Kind: approval.ScopeTool}, nil
}

// NeedsFreshAnswer reports whether a tool puts a plan or a question to a person. No grant answers that.
func NeedsFreshAnswer(tool string) bool {
	return slices.Contains([]string{"ExitPlanMode", "exit_plan_mode", "AskUserQuestion", "ask_user", "request_user_input"}, tool)
}

// exact is the scope of this call alone.
func (c Call) exact() Scope {
	return Scope{Kind: approval.ScopeCall, Parts: append([]string{string(c.Args), c.Cwd}, c.hiddenTargets()...)}
}

// hiddenTargets are the files that a call reaches without naming them. An exact grant is bound to
// them, so that it does not follow a link that is pointed elsewhere later.
func (c Call) hiddenTargets() []string {
	var targets []string
	for _, file := range c.Disk.Files {
		if !file.Glob {
			targets = append(targets, file.Leads...)
		}
		targets = append(targets, file.Secrets...)
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// arguments are a call's, by name.
type arguments map[string]jsontext.Value

// eachValue visits every value inside the arguments, with the name of the member that holds it.
func (a arguments) eachValue(visit func(name string, value any)) {
	for name, raw := range a {
		var value any
		if json.Unmarshal(raw, &value) != nil { // a number too large for a float
			value = string(raw)
		}
		walk(name, value, visit)
	}
}

func walk(name string, value any, visit func(name string, value any)) {
	visit(name, value)
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			walk(name, item, visit)
		}
	case map[string]any:
		for inner, item := range value {
			walk(inner, item, visit)
		}
	}
}
