package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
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

// DescribeDecision is one safe line on what a person's decision or answer did.
func DescribeDecision(r api.Request) string {
	call, _ := card.Headline(r, 40)
	line := fmt.Sprintf("%s %s: %s", decisionVerb(r), redact.Line(r.ID), call)
	if r.Status == api.StatusAnswered {
		return line + " · " + redact.Line(strings.Join(r.Answer, ", "))
	}
	if onlyEdited(r) {
		return line + " · the edited call waits for " + redact.Line(cmp.Or(r.Needed, approval.OneOf(r.Approvers)))
	}
	if len(r.Edit) > 0 {
		line += " · as edited by " + redact.Line(r.EditedBy)
	}
	if r.Outcome == api.OutcomeNotRun {
		return line + " · " + card.Outcome(r)
	}
	if r.Kind == api.KindStaged && r.Outcome != "" {
		return line + " · " + redact.Line(console.Joined(": ", strings.ReplaceAll(string(r.Outcome), "_", " "), r.Result))
	}
	return console.Joined(" · ", line, card.Tally(r))
}

// onlyEdited reports whether an approval with an edit cast no vote, since its person may not decide the edited call.
func onlyEdited(r api.Request) bool {
	return r.Status == api.StatusPending && r.Revision > 0 && len(r.Votes) == 0
}

func decisionVerb(r api.Request) string {
	denied := r.Decision == api.Deny
	switch {
	case onlyEdited(r):
		return "Edited"
	case r.Status == api.StatusPending:
		return "Voted for"
	case r.Status == api.StatusAnswered:
		return "Answered"
	case r.Kind == api.KindQuestion:
		return "Skipped"
	case r.Kind == api.KindStaged && denied:
		return "Cancelled"
	case r.Kind == api.KindStaged:
		return "Confirmed"
	case denied && r.IsPlan() && r.Comment != "":
		return "Sent back"
	case denied:
		return "Denied"
	case r.Decision == api.ApproveSession:
		return "Approved for this session"
	case r.Decision == api.ApproveAlways:
		return "Always approved"
	}
	return "Approved"
}

// reply is what a person makes of a request: a verdict, or an answer to a question. The zero value is neither.
type reply struct {
	api.Verdict
	answer []string
}

func (r reply) given() bool { return r.Decision != "" || len(r.answer) > 0 }

func (r reply) send(ctx context.Context, gate *client.Client, id string) (api.Request, error) {
	if len(r.answer) > 0 {
		return gate.Answer(ctx, id, r.answer...)
	}
	return gate.Decide(ctx, id, r.Verdict)
}

// describeStop is one safe line on the stop of a request's session.
func describeStop(r api.Request) string {
	return "Denied, and the session is stopped. To undo that: assent resume " + SessionFlags(r.Agent, r.Session)
}

// SessionFlags names an agent's session in a form that is safe both to print and to paste.
func SessionFlags(agent, name string) string {
	return "--session " + console.QuotePath(redact.Line(name)) + " --agent " + console.QuotePath(redact.Line(agent))
}
