package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// Action is something that agents may propose. It is also a LocalAction or an ExternalAction.
type Action interface {
	Describe() api.Action
	// Prepare checks a proposal, and changes nothing. It refuses a wrong one with api.CodeInvalid,
	// in words that a model can act on.
	Prepare(read store.Reader, p Proposed) (Plan, error)
}

// LocalAction changes only the gate's own database, in the transaction of its confirmation, and
// so happens exactly once. It works from the masked arguments: those that the person saw.
type LocalAction interface {
	Action
	// Apply fails with an *approval.Refusal, which it must return before it writes.
	Apply(tx *store.Tx, r *approval.Request) (result string, err error)
}

// ExternalAction reaches outside the gate, and is run at most once.
type ExternalAction interface {
	Action
	// Run reports api.OutcomeUnknown if it cannot tell whether the action took effect.
	Run(ctx context.Context, r *approval.Request, args []byte) api.Report
}

// Proposed is what an action is asked to prepare.
type Proposed struct {
	Args    []byte   // the real ones: a valid JSON object
	Project string   // as named by the agent or implied by its token; may be empty
	Allowed []string // the token's projects; empty means all
}

// Plan is what an action found out about a proposal.
type Plan struct {
	Project string     // the one that it really concerns; empty keeps the proposed one
	Facts   []api.Fact // for the card
	Premise string     // kept as Request.Premise
}

// Actions lists what agents may propose.
func (g *Gate) Actions() []api.Action {
	described := []api.Action{}
	for _, action := range g.config.Actions {
		described = append(described, action.Describe())
	}
	return described
}

func (g *Gate) action(name string) Action {
	if i := slices.IndexFunc(g.config.Actions, func(a Action) bool { return a.Describe().Name == name }); i >= 0 {
		return g.config.Actions[i]
	}
	return nil
}

// Propose stores a staged request, and returns it whatever its status. Nothing else changes until
// a person confirms it: no rule or grant can.
func (g *Gate) Propose(ctx context.Context, token approval.Token, in api.Proposal, key string) (*approval.Request, error) {
	if err := token.RequireAgent(); err != nil {
		return nil, err
	}
	action := g.action(in.Action)
	if action == nil {
		var names []string
		for _, known := range g.Actions() {
			names = append(names, known.Name)
		}
		return nil, approval.Refuse(api.CodeInvalid, "there is no action %q; propose one of: %s",
			approval.Shorten(in.Action, approval.MaxName), strings.Join(names, ", "))
	}
	plan, err := g.prepare(ctx, token, action, in)
	if approval.CodeOf(err) != "" && key != "" {
		first, err := g.replayProposal(ctx, token, action, in, key)
		if err != nil {
			return nil, err
		}
		if first != nil {
			return first, nil
		}
	}
	if err != nil {
		return nil, err
	}
	d, err := g.draftProposal(ctx, token, action, in, plan, key)
	if err != nil {
		return nil, err
	}
	g.judgeProposal(d)
	return g.submit(ctx, token, d, nil)
}

// replayProposal returns the request that a key already made, if any. It is for a proposal that
// Prepare now refuses, as it does once the first has been carried out.
func (g *Gate) replayProposal(
	ctx context.Context, token approval.Token, action Action, in api.Proposal, key string,
) (*approval.Request, error) {
	first, err := firstWithKey(g.store.Read(ctx), token, secret.Hash(key), func(id string) (*approval.Request, error) { return g.Request(ctx, id) })
	if first == nil {
		return nil, err
	}
	d, err := g.draftProposal(ctx, token, action, in, Plan{Project: cmp.Or(in.Project, first.Project)}, key)
	if err != nil {
		return nil, err
	}
	if d.request.BodyFingerprint != first.BodyFingerprint {
		return nil, errKeyReused()
	}
	return first, nil
}

func (g *Gate) draftProposal(
	ctx context.Context, token approval.Token, action Action, in api.Proposal, plan Plan, key string,
) (*draft, error) {
	d, err := g.draft(ctx, token, api.Submission{
		Tool: in.Action, Args: in.Args, Summary: in.Summary, Project: cmp.Or(plan.Project, in.Project), Session: in.Session,
		Cwd: in.Cwd, ExpiresIn: in.ExpiresIn, Initiator: in.Initiator, Chat: in.Chat, Ask: true, Editable: true,
	}, key)
	if err != nil {
		return nil, err
	}
	r := d.request
	r.Kind, r.Facts, r.Premise = api.KindStaged, plan.Facts, plan.Premise
	if r.BodyFingerprint != "" {
		r.BodyFingerprint = g.fingerprintText(string(r.Kind), r.BodyFingerprint)
	}
	if _, external := action.(ExternalAction); external {
		r.Payload = d.args
	}
	if token.IsTurn() {
		r.TokenID, r.HeldBy = "", token.ID
	}
	return d, nil
}

func (g *Gate) prepare(ctx context.Context, token approval.Token, action Action, in api.Proposal) (Plan, error) {
	args, err := canonicalArgs(in.Args)
	if err != nil {
		return Plan{}, err
	}
	proposed := Proposed{Args: args, Project: in.Project, Allowed: token.Projects}
	if in.Project != "" || len(token.Projects) == 1 {
		proposed.Project, err = projectOf(token, in.Project)
		if err != nil {
			return Plan{}, err
		}
	}
	return action.Prepare(g.store.Read(ctx), proposed)
}
