package hook

import (
	"cmp"
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
)

var errNoSense = errors.New("the gate's answer makes no sense; check that the gate and the hook are the same version")

// ask puts a call to the gate, and waits for the answer. It lets the call through only if the gate
// passes it, or if the hook has claimed its approval. If a person edits the call, so does ask.
func (h Hook) ask(ctx context.Context, call *toolCall, limit deadline) (decision, error) {
	gate, err := h.Connect()
	if err != nil {
		return decision{}, err
	}
	call.event.Call.ExpiresIn = api.Duration(limit.expiresIn())
	reply, err := gate.Hook(ctx, call.event)
	switch {
	case err != nil:
		return decision{}, cmp.Or(limit.whyTooLate(ctx), err)
	case reply.Pass && reply.Request == nil:
		if err := limit.whyTooLate(ctx); err != nil {
			return decision{}, err
		}
		return h.arrangeLaunch(call.shell, call.event, decision{})
	case reply.Pass || reply.Request == nil:
		return decision{}, errNoSense
	}
	r := *reply.Request
	if unclaimed(r) {
		claimed, err := gate.Claim(ctx, r.ID, call.event.Call.Args)
		if refusal, ok := errors.AsType[*client.NotApprovedError](err); ok {
			withdraw(ctx, gate, refusal.Request, limit) // a pause leaves the approval open
			return denial(refusal.Request), nil
		}
		if err != nil {
			withdraw(ctx, gate, r, limit)
			return decision{}, cmp.Or(limit.whyTooLate(ctx), err)
		}
		r = claimed
	}
	d, err := h.useClaim(ctx, gate, call, r, limit)
	if err != nil {
		withdraw(ctx, gate, r, limit)
	}
	return d, err
}

// useClaim lets a call through if its request is running, and nothing has since come in its way.
func (h Hook) useClaim(ctx context.Context, gate Gate, call *toolCall, r api.Request, limit deadline) (decision, error) {
	if isRunning(r) && len(r.Edit) > 0 {
		judged, err := h.takeEdit(ctx, gate, call, r)
		if err != nil {
			return decision{}, cmp.Or(limit.whyTooLate(ctx), err)
		}
		r = judged
	}
	if !isRunning(r) {
		return denial(r), nil
	}
	if err := limit.whyTooLate(ctx); err != nil {
		return decision{}, err
	}
	if r.Reason == api.ReasonPerson {
		if err := h.checkDiskUnchanged(call.event); err != nil {
			return decision{}, err
		}
	}
	d := decisionOnClaimed(call.event, r)
	if call.edited {
		d.effect, d.input = allow, jsontext.Value(call.event.Call.Args)
		d.note = joinNotes(editNote(r), d.note)
	}
	return h.arrangeLaunch(call.shell, call.event, d)
}

func isRunning(r api.Request) bool {
	return r.Status == api.StatusApproved && r.Outcome == api.OutcomeRunning
}

// decisionOnClaimed is the decision on a request that the hook holds the claim to. What only the default
// allowed is left to the agent's own permissions.
func decisionOnClaimed(event api.HookEvent, r api.Request) decision {
	if r.Reason == api.ReasonSandbox {
		return decision{effect: allow, confined: true}
	}
	byPeople := r.Reason == api.ReasonPerson || r.Reason == api.ReasonGrant
	if !byPeople && r.Reason != api.ReasonRule {
		return decision{}
	}
	d := decision{effect: allow, note: api.CommentNote(r.Comment)}
	if byPeople && isPlan(event) {
		d.input = jsontext.Value(event.Call.Args)
	}
	return d
}

func unclaimed(r api.Request) bool {
	return r.Status == api.StatusPending || r.Status == api.StatusApproved && r.Outcome == ""
}

// withdraw tells the gate that a request will not be run. If the gate cannot be told, the request
// lapses with its caller.
func withdraw(ctx context.Context, gate Gate, r api.Request, limit deadline) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit.grace)
	defer cancel()
	if unclaimed(r) {
		_, err := gate.Cancel(ctx, r.ID)
		if late, ok := errors.AsType[*api.Problem](err); ok && late.Request != nil {
			r = *late.Request // the claim may have got through
		}
	}
	if r.Outcome == api.OutcomeRunning {
		_, _ = gate.Report(ctx, r.ID, failedReport("The agent stopped waiting before the tool could start."))
	}
}

func denial(r api.Request) decision {
	return decision{effect: deny, reason: "Assent: " + cmp.Or(r.Message, "This call was not approved.")}
}
