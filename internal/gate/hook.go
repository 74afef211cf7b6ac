package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/store"
)

// stageWindow is how long after its claim an approval also serves the later stages of its call:
// the agent's own prompt, and a proxy.
const stageWindow = 5 * time.Minute

// AnswerHook handles any stage of a coding agent's tool call or turn.
func (g *Gate) AnswerHook(ctx context.Context, token approval.Token, event api.HookEvent, key string) (api.HookReply, error) {
	if event.Call.Detached || (event.Question != nil && event.Question.Detached) {
		return api.HookReply{}, approval.Refuse(api.CodeInvalid, "a hook waits for its answer, so its call cannot be detached; leave detached out, or use /v1/requests")
	}
	reply, err := g.answerStage(ctx, token, event, key)
	if err != nil {
		return api.HookReply{}, err
	}
	if showsWork(event.Stage) {
		// The reply may hold a claim, which must not be lost for the sake of a list.
		if err := g.recordWork(ctx, token, event); err != nil {
			g.log.WarnContext(ctx, "cannot record an agent's session", "agent", token.Agent, "error", err)
		}
	}
	return reply, nil
}

// showsWork reports whether a stage comes from a coding agent that is using a tool.
func showsWork(stage api.HookStage) bool {
	return stage == api.HookCall || stage == api.HookPrompt || stage == api.HookQuestion || stage == api.HookResult
}

func (g *Gate) answerStage(ctx context.Context, token approval.Token, event api.HookEvent, key string) (api.HookReply, error) {
	if event.Stage == api.HookResult {
		return g.hookResult(ctx, token, event)
	}
	if event.Stage == api.HookEnd {
		return api.HookReply{Pass: true}, g.endSession(ctx, token, event)
	}
	r, err := g.Hook(ctx, token, event, key)
	if err != nil {
		return api.HookReply{}, err
	}
	if r == nil {
		return api.HookReply{Pass: true}, nil
	}
	reply := api.HookReply{Request: new(r.Wire(g.store.LastDirectory()))}
	if event.Stage == api.HookRelay {
		reply.Comment = untoldComments(r)
	}
	return reply, nil
}

// Hook handles a stage that may make a request, or use one. A nil request is a pass: the gate has no
// opinion. A request that needs no further answer comes back claimed.
func (g *Gate) Hook(ctx context.Context, token approval.Token, event api.HookEvent, key string) (*approval.Request, error) {
	switch event.Stage {
	case api.HookQuestion:
		return g.hookQuestion(ctx, token, event, key)
	case api.HookTurnStart, api.HookTurnEnd, api.HookFailure, api.HookWaiting:
		return g.hookTurn(ctx, token, event, key)
	}
	d, err := g.hookDraft(ctx, token, event, key)
	if err != nil {
		return nil, err
	}
	switch event.Stage {
	case api.HookCall:
		return g.hookCall(ctx, token, d, event)
	case api.HookPrompt:
		return g.hookPrompt(ctx, token, d, event)
	case api.HookRelay:
		return g.hookRelay(ctx, token, d, event)
	case api.HookEdited:
		return g.hookEdited(ctx, token, d, event)
	}
	return nil, approval.Refuse(api.CodeInvalid, "stage must be call, prompt, result, relay, edited, question, "+
		"turn_start, turn_end, failure, waiting or end")
}

// hookSubmission is an event's call, in the project that its folder stands for.
func hookSubmission(token approval.Token, event api.HookEvent) api.Submission {
	in := event.Call
	if in.Project == "" && len(token.Projects) != 1 {
		in.Project = event.Folder
	}
	return in
}

// hookDraft checks an event, and makes a draft that the other stages of its call can find.
func (g *Gate) hookDraft(ctx context.Context, token approval.Token, event api.HookEvent, key string) (*draft, error) {
	if err := cmp.Or(checkPlaces(event), checkDisk(event.Disk)); err != nil {
		return nil, err
	}
	event = withStorableLabels(event)
	if event.Stage == api.HookRelay { // a proxy confines nothing
		event.Sandbox = api.Sandbox{}
	}
	in := hookSubmission(token, event)
	in.Ask = in.Ask || event.Stage == api.HookPrompt
	// A plan is changed by its agent, and a network prompt is about a command that is running already.
	in.Editable = in.Editable && in.Tool != api.PlanTool && !event.Network
	d, err := g.draftOnDisk(ctx, token, in, key, event.Disk.Files)
	if err != nil {
		return nil, err
	}
	link := approval.HookLink{Args: d.essence, Root: event.Root, Sandbox: event.Sandbox, Disk: event.Disk}
	d.request.Stage = event.Stage
	if in.Editable {
		link.Protected = event.Protected
	}
	// Claude changes a plan's arguments as it runs it. A session has one plan at a time, so its result is found without them.
	if in.Tool == api.PlanTool {
		link.Args = g.fingerprintText(api.PlanTool)
	}
	if event.CallID != "" {
		link.ID = g.fingerprintText(event.CallID)
	}
	if event.Stage == api.HookPrompt && event.Network {
		d.request.Stage = stageNetwork
		link.Args, err = g.networkLink(d)
		if err != nil {
			return nil, err
		}
	}
	d.request.Hook, d.request.Origin = link, event.Origin
	return d, nil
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

func (g *Gate) hookCall(ctx context.Context, token approval.Token, d *draft, event api.HookEvent) (*approval.Request, error) {
	g.judge(d, policy.Call{Hook: true, CanPass: event.Prompts, Protected: event.Protected})
	if d.effect != policy.Pass {
		return g.submitAndClaim(ctx, token, d)
	}
	var haltedFor api.Reason
	err := g.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Directory().CheckToken(token.ID, tx.Now); err != nil {
			return err
		}
		haltedFor, _ = halted(d.request, tx.Directory())
		if haltedFor != "" {
			return nil
		}
		if err := keepEditsFromPrompt(tx, token, d.request); err != nil {
			return err
		}
		return tx.Audit(passEntry(d.request, tx.Now))
	})
	if err != nil {
		return nil, err
	}
	if haltedFor != "" {
		return g.submitAndClaim(ctx, token, d) // which records the denial
	}
	return nil, nil
}

// passEntry records a call that is left to the agent's own permissions or its keyboard. That is no
// request, since the gate neither allows it nor hears how it ends.
func passEntry(call *approval.Request, now time.Time) api.AuditEntry {
	const enough = utf8.UTFMax * (listedCommand + 1) // bytes; the arguments may hold a whole file
	what := cmp.Or(toolcall.Read(call.Args).Command, string(call.Args[:min(len(call.Args), enough)]))
	return api.AuditEntry{
		At: now, Event: approval.EventPassed, Agent: call.Agent, Tool: call.Tool, Project: call.Project,
		Surface: approval.SurfaceDefault, Detail: approval.Shorten(what, listedCommand),
	}
}

// ownRequests loads those of the listed requests that the token may act on.
func ownRequests(tx *store.Tx, token approval.Token, ids []string) ([]*approval.Request, error) {
	if err := tx.Directory().CheckToken(token.ID, tx.Now); err != nil {
		return nil, err
	}
	var own []*approval.Request
	for _, id := range ids {
		r, err := tx.Request(id)
		if err != nil {
			return nil, fmt.Errorf("read an earlier stage of a call: %w", err)
		}
		if token.ActsOn(r, tx.Directory()) {
			own = append(own, r)
		}
	}
	return own, nil
}

// earlierStage finds the running request that a later stage of the same call could use, or nil.
// That is the one which this very event used already, if its reply was lost. Otherwise it is the
// oldest that fits and that was claimed a moment ago.
func earlierStage(
	tx *store.Tx, token approval.Token, call *approval.Request, fits func(*approval.Request) bool,
) (*approval.Request, error) {
	ids, err := tx.RunningWithArgs(call, tx.Now.Add(-stageWindow))
	if err != nil {
		return nil, fmt.Errorf("look for an earlier stage of a call: %w", err)
	}
	running, err := ownRequests(tx, token, ids)
	if err != nil {
		return nil, err
	}
	var oldest *approval.Request
	for _, r := range running {
		if !fits(r) {
			continue
		}
		if call.IdempotencyKey != "" && r.ClaimKey == call.IdempotencyKey && r.Stage == call.Stage {
			return r, nil
		}
		if oldest == nil && comesBefore(r.Stage, call.Stage) {
			oldest = r
		}
	}
	return oldest, nil
}

// comesBefore orders the stages that share an approval. Each may use it once.
func comesBefore(earlier, later api.HookStage) bool {
	switch earlier {
	case api.HookCall:
		return later == api.HookPrompt || later == api.HookRelay
	case api.HookPrompt:
		return later == api.HookRelay
	}
	return false
}

// hasOwnRequest reports whether an event is the repeat of one that became a request.
func hasOwnRequest(tx *store.Tx, call *approval.Request) (bool, error) {
	if call.IdempotencyKey == "" {
		return false, nil
	}
	_, err := tx.RequestIDByKey(call.Agent, call.IdempotencyKey)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// advance gives an earlier stage's approval to the stage of call, whose claim it then is.
func advance(tx *store.Tx, earlier, call *approval.Request) error {
	earlier.Stage = call.Stage
	earlier.ClaimKey = call.IdempotencyKey
	return tx.SaveRequest(earlier)
}
