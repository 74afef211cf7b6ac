package query

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/scope"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/store"
)

// listedCommand is how much of a command a list of grants shows. Its request has the rest.
const listedCommand = 200

// grantsIn lists the standing approvals in the projects that are shown, newest first. The Command of one
// for an exact call or command shows that call, masked, and shortened so as to keep what sets it apart.
func (q *Views) grantsIn(ctx context.Context, shown func(project string) bool) ([]approval.Grant, error) {
	read := q.store.Read(ctx)
	grants, err := read.Grants(q.store.Clock().Now())
	if err != nil {
		return nil, fmt.Errorf("list the grants: %w", err)
	}
	dir, err := q.store.Directory(ctx)
	if err != nil {
		return nil, err
	}
	grants = slices.DeleteFunc(grants, func(grant approval.Grant) bool {
		return !shown(grant.Project) || grant.LostItsToken(dir, q.store.Clock().Now())
	})
	calls := make([]string, len(grants))
	for i, grant := range grants {
		calls[i], err = grantedCall(read, grant)
		if err != nil {
			return nil, fmt.Errorf("read the call of grant %s: %w", grant.ID, err)
		}
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(calls)))
	for i, call := range calls {
		grants[i].Command = shortenAmong(call, sorted)
	}
	return grants, nil
}

// grantedCall is the whole of the one call that a grant covers, or empty if it covers many.
func grantedCall(read store.Reader, grant approval.Grant) (string, error) {
	if grant.Scope.Kind != approval.ScopeCall && grant.Scope.Kind != approval.ScopeCommand {
		return "", nil
	}
	r, err := read.Request(grant.RequestID)
	if errors.Is(err, store.ErrNotFound) { // the grant has just ended, and its request was pruned
		return grant.Command, nil
	}
	if err != nil {
		return "", err
	}
	command := toolcall.Read(r.Args).Command
	if command == "" {
		return string(r.Args), nil
	}

	// A grant on a command is bound to the call's other arguments too, but for those that change nothing.
	var others map[string]jsontext.Value
	if err := json.Unmarshal(r.Args, &others); err != nil {
		return "", err
	}
	delete(others, "command")
	delete(others, "description")
	if !grant.Unbound {
		maps.DeleteFunc(others, scope.IsIncidental)
	}
	if len(others) == 0 {
		return command, nil
	}
	encoded, err := json.Marshal(others, json.Deterministic(true))
	return command + " · " + string(encoded), err
}

// shortenAmong shortens one of some sorted, distinct calls. If it starts like another for longer
// than the narrowest list shows, it skips to just before they part.
func shortenAmong(call string, sorted []string) string {
	const opening, lead = 50, 25 // characters kept from the start, and from before the difference
	shared := 0
	at, _ := slices.BinarySearch(sorted, call)
	for _, neighbour := range []int{at - 1, at + 1} {
		if neighbour >= 0 && neighbour < len(sorted) {
			shared = max(shared, sharedStart(call, sorted[neighbour]))
		}
	}
	if shared > opening+lead {
		runes := []rune(call)
		call = string(runes[:opening]) + "…" + string(runes[shared-lead:])
	}
	return approval.Shorten(call, listedCommand)
}

// sharedStart counts the characters with which two texts both start.
func sharedStart(a, b string) int {
	first, second := []rune(a), []rune(b)
	count := 0
	for count < min(len(first), len(second)) && first[count] == second[count] {
		count++
	}
	return count
}
