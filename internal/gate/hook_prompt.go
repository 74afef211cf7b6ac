package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/store"
)

// stageNetwork marks a request that lets a call reach a host. It shares no approval with that call.
const stageNetwork api.HookStage = "network"

// networkLink finds a network prompt's request by its command's own arguments, which the result has.
func (g *Gate) networkLink(d *draft) (string, error) {
	var args map[string]jsontext.Value
	if err := json.Unmarshal(d.args, &args); err != nil {
		return "", fmt.Errorf("read a prompt's arguments: %w", err)
	}
	if args[api.NetworkArg] == nil || !toolcall.Read(d.args).Shell {
		return "", approval.Refuse(api.CodeInvalid, "the args of a network prompt need command and %s", api.NetworkArg)
	}
	delete(args, api.NetworkArg)
	own, err := json.Marshal(args)
	if err != nil {
		return "", fmt.Errorf("take the host out of a prompt's arguments: %w", err)
	}
	essence, err := essenceOf(own)
	if err != nil {
		return "", err
	}
	return g.fingerprint(essence), nil
}

// hookPrompt answers the agent's own prompt: with the approval that the same call got a moment
// ago, or by leaving it to the keyboard, or else with a request of its own.
func (g *Gate) hookPrompt(ctx context.Context, token approval.Token, d *draft, event api.HookEvent) (*approval.Request, error) {
	g.judge(d, policy.Call{Hook: true, CanPass: true, Protected: event.Protected})
	routine := event.Routine && !event.Network
	// A prompt may be about leaving a sandbox, so being fit for the sandbox never answers one.
	if d.effect == policy.Sandbox || d.effect == policy.Allow && !routine {
		g.askDespiteRules(d)
	}
	var answer promptAnswer
	err := g.store.Write(ctx, func(tx *store.Tx) (err error) {
		answer, err = g.answerPrompt(tx, token, d, routine)
		return err
	})
	if err != nil {
		return nil, err
	}
	if answer.earlier != nil || answer.passed {
		return answer.earlier, nil
	}
	return g.submitAndClaim(ctx, token, d)
}

// askDespiteRules turns a draft that rules allow into one that needs a person. The agent knew of
// the rules' answer, and has a reason of its own to ask.
func (g *Gate) askDespiteRules(d *draft) {
	note := "the rules allow this call, but the agent asks all the same"
	if d.request.Stage == stageNetwork {
		note = "the rules allow this call, but say nothing of the host"
	}
	d.request.DecidingRules = nil
	d.askOf(g.defaultAuthority(d.request), g.config.Expires)
	d.request.Notes = []string{note}
}

// promptAnswer is how a prompt was answered without a new request. The zero value is no answer.
type promptAnswer struct {
	earlier *approval.Request // whose approval answers it
	passed  bool              // to the keyboard
}

func (g *Gate) answerPrompt(tx *store.Tx, token approval.Token, d *draft, routine bool) (promptAnswer, error) {
	call := d.request
	repeated, err := hasOwnRequest(tx, call)
	if err != nil {
		return promptAnswer{}, err
	}
	if repeated {
		return promptAnswer{}, nil
	}
	earlier, err := earlierStage(tx, token, call, func(r *approval.Request) bool {
		return r.Identity == call.Identity && r.Session == call.Session
	})
	if err != nil {
		return promptAnswer{}, err
	}
	if earlier != nil {
		reason, err := g.checkStart(tx, earlier, d.args)
		if err != nil {
			return promptAnswer{}, err
		}
		if reason != "" {
			return promptAnswer{}, endUnstarted(tx, earlier, reason)
		}
		answers := earlier.ApprovedByPeople() || (routine && earlier.Reason == api.ReasonRule)
		if answers && d.effect != policy.Deny {
			return promptAnswer{earlier: earlier}, advance(tx, earlier, call)
		}
	}
	if d.effect == policy.Ask && keyboardMayAnswer(token, call, tx.Directory()) {
		entry := passEntry(call, tx.Now)
		entry.Reason, entry.Person = approval.EventHere, call.Initiator
		return promptAnswer{passed: true}, tx.Audit(entry)
	}
	if earlier != nil {
		// The prompt's own request takes over, and will get the outcome.
		return promptAnswer{}, endUnstarted(tx, earlier, api.ReasonPrompted)
	}
	return promptAnswer{}, nil
}

// keyboardMayAnswer reports whether the agent's person has said that they are at its keyboard, and
// could approve the call alone.
func keyboardMayAnswer(token approval.Token, call *approval.Request, dir *approval.Directory) bool {
	haltedFor, _ := halted(call, dir)
	if haltedFor != "" || !dir.Attended(token, call.Project) {
		return false
	}
	if call.Initiator != "" {
		person, enrolled := dir.Person(call.Initiator)
		return enrolled && person.Here && call.MayApproveAlone(person)
	}
	// Nothing says whose keyboard it is, so it could be anyone's.
	return !slices.ContainsFunc(dir.People, func(p approval.Person) bool { return !call.MayApproveAlone(p) })
}

// keepEditsFromPrompt is for a call that is passed, and so may come to a prompt. If a person edited another
// call into the same one, that approval is in use, and must not answer this call's prompt too.
func keepEditsFromPrompt(tx *store.Tx, token approval.Token, call *approval.Request) error {
	ids, err := tx.RunningWithArgs(call, tx.Now.Add(-stageWindow)) // an older one answers no prompt
	if err != nil {
		return fmt.Errorf("look for a running edit of a call: %w", err)
	}
	running, err := ownRequests(tx, token, ids)
	if err != nil {
		return err
	}
	for _, r := range running {
		if !r.Edited() || r.Stage != api.HookCall || r.Session != call.Session {
			continue
		}
		r.Stage = api.HookPrompt
		if err := tx.SaveRequest(r); err != nil {
			return err
		}
	}
	return nil
}
