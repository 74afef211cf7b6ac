package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/policy/scope"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/redact"
)

// A call with more kinds, or with one whose words take more bytes, takes no session grant.
const (
	maxKinds     = 32
	maxKindWords = 300
)

// setScopes works out what "Always" and "For this session" would cover, on a request that the rules
// ask about. Args are its real arguments.
func (g *Gate) setScopes(r *approval.Request, args []byte, verdict policy.Verdict) error {
	if verdict.Effect != policy.Ask || r.Kind != api.KindParked {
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
	if len(kinds) == 0 || len(kinds) > maxKinds || r.Session == "" || r.Stage == stageNetwork || scope.NeedsFreshAnswer(r.Tool) {
		return nil, nil
	}
	settings, err := scope.Settings(args)
	if err != nil {
		return nil, err
	}
	// A coding agent's own tools all work on one machine, so they share kinds. Any other tool may
	// mean something else by the same command or path.
	var tool string
	if !isAgentsOwnTool(r) {
		tool = r.Tool
	}
	namedTool := tool
	if toolcall.Read(args).Shell { // whose other arguments are in the key
		namedTool = ""
	}
	var stored []approval.CallKind
	for _, kind := range kinds {
		words := kindWords(kind, namedTool)
		canBeShown := words != "" && shownName(words) == words && len(redact.Line(words)) <= maxKindWords
		if !canBeShown {
			return nil, nil
		}
		var root string
		if kind.Type == policy.KindCommand { // its name has a folder only if that is not the root
			root = cmp.Or(r.Hook.Root, r.Cwd)
		}
		key := g.fingerprintText(string(kind.Type), kind.Name, tool, settings, root)
		stored = append(stored, approval.CallKind{Key: key, Words: words, Rules: slices.Clone(kind.Rules)})
	}
	return stored, nil
}

// isAgentsOwnTool is false for a server's tool, which Cursor calls MCP:NAME and the others mcp__NAME,
// and for one that Gemini found through a project's command.
func isAgentsOwnTool(r *approval.Request) bool {
	name := strings.ToLower(r.Tool)
	return r.Origin.Program != "" && !strings.HasPrefix(name, "mcp") && !strings.HasPrefix(name, "discovered_tool_")
}

// kindWords completes "For this session would cover". Tool is empty for a shell, and for a coding agent's own.
// What any other does with a host or a folder may depend on its other arguments, such as a method.
func kindWords(kind policy.Kind, tool string) string {
	switch {
	case kind.Type == policy.KindCommand, kind.Type == policy.KindTool:
		return kind.Name + ", with any arguments"
	case kind.Type == policy.KindHost && tool == "":
		return "fetching from " + kind.Name
	case kind.Type == policy.KindHost:
		return tool + " on " + kind.Name + ", with any other arguments"
	case kind.Type == policy.KindFolder && tool == "":
		return kind.Name
	case kind.Type == policy.KindFolder:
		return tool + " " + kind.Name + ", with any other arguments"
	}
	return ""
}

// shownName masks a name from a call, and makes it fit to store as text.
func shownName(name string) string {
	masked, _ := redact.Text(name)
	return strings.ReplaceAll(masked, "\x00", "\uFFFD")
}
