package watch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

// shortestPrefix keeps a prefix from matching a request that arrived after the person looked.
const shortestPrefix = 4

// Pending lists the pending requests, oldest first.
func Pending(ctx context.Context, gate *client.Client) ([]api.Request, error) {
	requests, err := local.Collect(gate.Requests(ctx, client.RequestQuery{Status: api.StatusPending}), 0)
	slices.Reverse(requests)
	return requests, err
}

// CompleteID returns the id of the one request that starts with what was typed.
func CompleteID(typed string, requests []api.Request) (string, error) {
	var ids []string
	for _, r := range requests {
		if strings.HasPrefix(r.ID, strings.ToLower(typed)) {
			ids = append(ids, r.ID)
		}
	}
	switch {
	case len(typed) < shortestPrefix:
		return "", fmt.Errorf("%q is too short to name a request; give at least %d characters of its id", typed, shortestPrefix)
	case len(ids) == 0:
		return "", fmt.Errorf("no pending request's id starts with %q; one that has ended needs its whole id", typed)
	case len(ids) > 1:
		return "", fmt.Errorf("%q could be %s; give more of the id", typed, strings.Join(ids, " or "))
	}
	return ids[0], nil
}

// DescribeDecision is one safe line on what a person's decision did.
func DescribeDecision(r api.Request) string {
	verb := "Approved"
	switch {
	case r.Status == api.StatusPending:
		verb = "Voted for"
	case r.Kind == api.KindStaged && r.Decision == api.Deny:
		verb = "Cancelled"
	case r.Kind == api.KindStaged:
		verb = "Confirmed"
	case r.Decision == api.Deny:
		verb = "Denied"
	case r.Decision == api.ApproveSession:
		verb = "Approved for this session"
	case r.Decision == api.ApproveAlways:
		verb = "Always approved"
	}
	call, _ := card.Headline(r, 40)
	line := fmt.Sprintf("%s %s: %s", verb, redact.Line(r.ID), call)
	if r.Outcome == api.OutcomeNotRun {
		return line + " · " + card.Outcome(r)
	}
	if r.Kind == api.KindStaged && r.Outcome != "" {
		return line + " · " + redact.Line(console.Joined(": ", strings.ReplaceAll(string(r.Outcome), "_", " "), r.Result))
	}
	return console.Joined(" · ", line, card.Tally(r))
}

// describeStop is one safe line on the stop of a request's session.
func describeStop(r api.Request) string {
	return "Denied, and the session is stopped. To undo that: assent resume " + SessionFlags(r.Agent, r.Session)
}

// SessionFlags names an agent's session in a form that is safe both to print and to paste.
func SessionFlags(agent, name string) string {
	return "--session " + console.QuotePath(redact.Line(name)) + " --agent " + console.QuotePath(redact.Line(agent))
}
