package gate

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/scope"
)

// A call with more kinds, or with one whose words take more bytes, takes no session grant.
const (
	maxKinds     = 32
	maxKindWords = 300
)

// setScopes works out what "Always" and "For this session" would cover, on a request that the rules
// ask about. Args are its real arguments.
func (g *Gate) setScopes(r *approval.Request, args []byte, verdict policy.Verdict) error {
	if verdict.Effect != policy.Ask || r.Staged() {
		return nil
	}
	always, err := scope.Of(scope.Call{
		Tool: r.Tool, Args: args, Cwd: r.Cwd, Root: r.Hook.Root, Disk: r.Hook.Disk, Files: verdict.Files, SingledOut: verdict.SingledOut,
	})
	if err != nil {
		return err
	}
	r.Scope = approval.Scope{Kind: always.Kind}
	if len(always.Parts) > 0 {
		r.Scope.Key = g.fingerprintText(always.Parts...)
	}
	r.ScopeName = approval.Shorten(shownName(always.Name), listedCommand)
	r.LeavesSandbox = r.Hook.Sandbox.Leave || scope.AsksToLeaveSandbox(args)
	r.UnboundKey, err = g.unboundKey(r, args)
	if err != nil {
		return err
	}
	if always.Code { // its kind, such as a folder, says nothing of what the code does
		return nil
	}
	r.Kinds, err = g.callKinds(r, args, verdict.Kinds)
	return err
}

// unboundKey is the key under which an unbound grant on the request's scope was stored. Those held
// every argument but a command's description, and a folder as it was spelt.
func (g *Gate) unboundKey(r *approval.Request, args []byte) (string, error) {
	switch r.Scope.Kind {
	case approval.ScopeFiles:
		return g.fingerprintText(r.Cwd), nil
	case approval.ScopeCommand, approval.ScopeCall:
		essence, err := essenceOf(args)
		if err != nil {
			return "", err
		}
		return g.fingerprint(essence, []byte(r.Cwd)), nil
	}
	return "", nil
}

// callKinds turns a verdict's kinds into those that a request stores. It returns none if session
// grants must not cover the call.
func (g *Gate) callKinds(r *approval.Request, args []byte, kinds []policy.Kind) ([]approval.CallKind, error) {
	if len(kinds) == 0 || len(kinds) > maxKinds || r.Session == "" || r.Hook.Stage == stageNetwork || scope.NeedsFreshAnswer(r.Tool) {
		return nil, nil
	}
	// A coding agent's own tools all work on one machine, so they share kinds. Any other tool may
	// mean something else by the same command or path.
	var tool, settings string
	if r.Origin.Program == "" || strings.HasPrefix(r.Tool, "mcp__") {
		var err error
		settings, err = scope.Settings(args)
		if err != nil {
			return nil, err
		}
		tool = r.Tool
	}
	var stored []approval.CallKind
	for _, kind := range kinds {
		words := kindWords(kind)
		tooLong := len(redact.Line(words)) > maxKindWords // a card could not say what it covers
		if words == "" || tooLong {
			return nil, nil
		}
		key := g.fingerprintText(string(kind.Type), kind.Name, tool, settings)
		stored = append(stored, approval.CallKind{Key: key, Words: words, Rules: slices.Clone(kind.Rules)})
	}
	return stored, nil
}

// kindWords completes "For this session would cover".
func kindWords(kind policy.Kind) string {
	name := shownName(kind.Name)
	switch kind.Type {
	case policy.KindCommand, policy.KindTool:
		return name + ", with any arguments"
	case policy.KindHost:
		return "fetching from " + name
	case policy.KindFolder:
		return name
	}
	return ""
}

// shownName masks a name from a call, and makes it fit to store as text.
func shownName(name string) string {
	masked, _ := redact.Text(name)
	return strings.ReplaceAll(masked, "\x00", "\uFFFD")
}
