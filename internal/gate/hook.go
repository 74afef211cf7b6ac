package gate

import (
	"cmp"
	"context"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/toolcall"
)

// promptWindow is how long after its claim an approval also answers the agent's own prompt.
const promptWindow = 5 * time.Minute

// Hook handles one stage of a coding agent's tool call. A nil request is a pass: the gate has no
// opinion. A request that needs no person comes back claimed.
func (g *Gate) Hook(ctx context.Context, token approval.Token, event api.HookEvent, key string) (*approval.Request, error) {
	in := event.Call
	if in.Project == "" && len(token.Projects) != 1 {
		in.Project = event.Folder
	}
	in.Ask = in.Ask || event.Stage == api.HookPrompt
	if err := checkPlaces(event); err != nil {
		return nil, err
	}
	d, err := g.draft(ctx, token, in, key)
	if err != nil {
		return nil, err
	}
	d.request.Hook = approval.HookLink{Stage: event.Stage, Args: d.essence, Root: event.Root}
	d.request.Scope = keptInside(d.request, event.Root)
	if event.CallID != "" {
		d.request.Hook.ID = g.fingerprintText(event.CallID)
	}
	var answered bool
	var r *approval.Request
	switch event.Stage {
	case api.HookResult:
		return g.hookResult(ctx, token, d.request, event.Report)
	case api.HookPrompt:
		g.judge(d, policy.Call{Hook: true, CanPass: true, Protected: event.Protected})
		if d.effect != policy.Deny {
			r, answered, err = g.answerPrompt(ctx, token, d.request)
		}
	case api.HookCall:
		if g.judge(d, policy.Call{Hook: true, CanPass: event.Prompts, Protected: event.Protected}); d.effect == policy.Pass {
			answered, err = g.pass(ctx, token, d.request)
		}
	case api.HookRelay:
		g.judge(d, policy.Call{Protected: event.Protected})
	default:
		err = approval.Refuse(api.CodeInvalid, `stage must be "call", "prompt", "result" or "relay"`)
	}
	if answered || err != nil {
		return r, err
	}
	return g.submitAndClaim(ctx, token, d)
}

func checkPlaces(event api.HookEvent) error {
	const most = 32
	if len(event.Protected) > most {
		return approval.Refuse(api.CodeInvalid, "protected has more than %d entries; name the folders that hold them", most)
	}
	err := approval.CheckLabel("root", event.Root, approval.MaxCwd)
	for _, name := range event.Protected {
		err = cmp.Or(err, approval.CheckLabel("protected", name, approval.MaxCwd))
	}
	return err
}

// pass records a call that is left to the agent's own permissions, unless the gate or the session
// is stopped. It is no request, since the gate neither allows it nor hears how it ends.
func (g *Gate) pass(ctx context.Context, token approval.Token, call *approval.Request) (passed bool, err error) {
	what := approval.Shorten(cmp.Or(toolcall.Read(call.Args).Command, string(call.Args)), listedCommand)
	err = g.store.Write(ctx, func(tx *store.Tx) error {
		reason, _ := halted(call, tx.Directory())
		passed = reason == ""
		if _, err := stillValid(tx, token.ID); err != nil || !passed {
			return err
		}
		return tx.Audit(api.AuditEntry{
			At: tx.Now, Event: approval.EventPassed, Agent: call.Agent, Tool: call.Tool, Surface: approval.SurfaceDefault, Detail: what,
		})
	})
	return passed, err
}

// answerPrompt answers without asking anyone if it can: with the approval that the same call got
// a moment ago, which answers one prompt only, or with a pass if its owner is at the keyboard.
func (g *Gate) answerPrompt(ctx context.Context, token approval.Token, call *approval.Request) (r *approval.Request, answered bool, err error) {
	err = g.store.Write(ctx, func(tx *store.Tx) (err error) {
		r, answered = nil, false
		if reason, _ := halted(call, tx.Directory()); reason != "" {
			return nil
		}
		r, err = g.findRunning(tx, token, call, func(earlier *approval.Request) bool {
			return earlier.Hook.Stage == api.HookCall && earlier.Identity == call.Identity &&
				earlier.Reason != api.ReasonDefault && tx.Now.Sub(earlier.ClaimedAt) < promptWindow
		})
		if answered = r != nil || tx.Directory().Attended(token); r == nil {
			return err
		}
		r.Hook.Stage = api.HookPrompt
		return tx.SaveRequest(r)
	})
	return r, answered, err
}

func (g *Gate) hookResult(ctx context.Context, token approval.Token, call *approval.Request, report *api.Report) (*approval.Request, error) {
	finish, err := finisher(*cmp.Or(report, &api.Report{}))
	if err != nil {
		return nil, err
	}
	var r *approval.Request
	err = g.store.Write(ctx, func(tx *store.Tx) (err error) {
		r, err = g.findRunning(tx, token, call, func(run *approval.Request) bool { return run.Hook.ID == call.Hook.ID })
		if r == nil && err == nil { // a request made at a prompt has no id of the agent's
			r, err = g.findRunning(tx, token, call, func(run *approval.Request) bool { return run.Hook.ID == "" || call.Hook.ID == "" })
		}
		if r == nil {
			return err
		}
		return finish(tx, r)
	})
	return r, err
}

// findRunning returns the oldest running request that is like the call and fits, or nil.
func (g *Gate) findRunning(
	tx *store.Tx, token approval.Token, call *approval.Request, fits func(*approval.Request) bool,
) (*approval.Request, error) {
	if _, err := stillValid(tx, token.ID); err != nil {
		return nil, err
	}
	ids, err := tx.RunningLike(call)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		r, err := tx.Request(id)
		if err != nil {
			return nil, err
		}
		if token.Sees(r) && fits(r) {
			return r, nil
		}
	}
	return nil, nil
}

// AnswerHook handles any stage of a coding agent's tool call.
func (g *Gate) AnswerHook(ctx context.Context, token approval.Token, event api.HookEvent, key string) (api.HookReply, error) {
	r, err := g.Hook(ctx, token, event, key)
	if err != nil {
		return api.HookReply{}, err
	}
	if r == nil {
		return api.HookReply{Pass: true}, nil
	}
	return api.HookReply{Request: new(g.Wire(r))}, nil
}
