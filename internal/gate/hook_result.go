package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// hookResult records how a call ended, on each of its requests.
func (g *Gate) hookResult(ctx context.Context, token approval.Token, event api.HookEvent) (api.HookReply, error) {
	d, err := g.hookDraft(ctx, token, event, "")
	if err != nil {
		return api.HookReply{}, err
	}
	report := *cmp.Or(event.Report, &api.Report{})
	report.Result = d.masked.Text(report.Result) // an error often quotes its command
	finish, err := outcomeRecorder(report)
	if err != nil {
		return api.HookReply{}, err
	}
	ahead, err := g.store.AheadOfResult(ctx, d.request)
	if err != nil {
		return api.HookReply{}, err
	}
	var ended []*approval.Request
	err = g.store.Write(ctx, func(tx *store.Tx) (err error) {
		ended, err = requestsOfResult(tx, token, d.request)
		if err != nil {
			return err
		}
		if len(ended) > 0 {
			if err := makeRoomFor(ctx, ended[0]); err != nil {
				return err
			}
		}
		for _, r := range ended {
			if err := finish(tx, r); err != nil {
				return err
			}
		}
		return nil
	}, ahead)
	if err != nil {
		return api.HookReply{}, err
	}
	if len(ended) == 0 {
		return api.HookReply{Pass: true}, nil
	}
	return api.HookReply{Request: new(ended[0].Wire(g.store.LastDirectory())), Comment: untoldComments(ended...)}, nil
}

// requestsOfResult finds the running requests that a result is about: the call's own, and then
// those for the hosts that it reached. One that a proxy has taken over is the proxy's to report on.
func requestsOfResult(tx *store.Tx, token approval.Token, result *approval.Request) ([]*approval.Request, error) {
	ids, err := tx.RunningLike(result)
	if err != nil {
		return nil, fmt.Errorf("look for the call of a result: %w", err)
	}
	running, err := ownRequests(tx, token, ids)
	if err != nil {
		return nil, err
	}
	var calls, hosts []*approval.Request
	for _, r := range running {
		if r.Stage == stageNetwork {
			hosts = append(hosts, r)
		} else if r.Stage != api.HookRelay {
			calls = append(calls, r)
		}
	}
	at := slices.IndexFunc(calls, func(r *approval.Request) bool { return r.Hook.ID == result.Hook.ID })
	if at < 0 { // a request made at a prompt has no id of the agent's
		at = slices.IndexFunc(calls, func(r *approval.Request) bool { return r.Hook.ID == "" || result.Hook.ID == "" })
	}
	if at < 0 {
		return hosts, nil
	}
	return slices.Insert(hosts, 0, calls[at]), nil
}

// untoldComments joins what approvers said that the model has not been told. A hook can add words
// before a call only in the agents that give the call an id, and never at a prompt, which has none.
func untoldComments(requests ...*approval.Request) string {
	var comments []string
	for _, r := range requests {
		if r.Status == api.StatusApproved && r.Comment != "" && r.Hook.ID == "" {
			comments = append(comments, r.Comment)
		}
	}
	return strings.Join(comments, "\n")
}
