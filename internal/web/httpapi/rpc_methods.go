package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	strict "github.com/go-json-experiment/json"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
)

const (
	methodDecide  = "approval_decide"
	methodPending = "approval_list_pending"
	methodRecent  = "approval_list_recent_decisions"

	alwaysForTool    = "approve_always_for_tool"
	defaultDecisions = 50
	summaryWidth     = 200
)

type rpcDecideParams struct {
	RequestID string       `json:"request_id"`
	Decision  api.Decision `json:"decision" enum:"approve_once,approve_session,approve_always,approve_always_for_tool,deny"`
	Actor     string       `json:"actor,omitempty" doc:"A label, with no authority. The token's person is always recorded too."`
	Surface   string       `json:"surface,omitempty" doc:"A label; desktop by default."`
	Comment   string       `json:"comment,omitempty"`
}

type rpcRecentParams struct {
	Limit *int `json:"limit,omitempty" minimum:"1"`
}

// rpcApproval is a request as every method shows it.
type rpcApproval struct {
	RequestID  string          `json:"request_id"`
	Status     api.Status      `json:"status"`
	Agent      string          `json:"agent"`
	Tool       string          `json:"tool_name"`
	Summary    string          `json:"action_summary" doc:"One line that the gate made from the arguments. It ends with a mark if it leaves any out."`
	Args       json.RawMessage `json:"args_redacted"`
	Facts      []api.Fact      `json:"facts,omitempty"`
	Project    string          `json:"project,omitempty"`
	Cwd        string          `json:"cwd,omitempty"`
	Approvers  []string        `json:"approvers,omitempty"`
	Needed     string          `json:"needed,omitempty" doc:"While pending, if one approval was not enough: whose approvals are still needed, in words."`
	Votes      []api.Vote      `json:"votes,omitempty"`
	Always     string          `json:"always,omitempty"`
	ForSession string          `json:"for_session,omitempty"`
	CreatedAt  time.Time       `json:"created_at"`
	ExpiresAt  time.Time       `json:"expires_at"`

	Decision         api.Decision `json:"decision,omitempty"`
	DecidedAt        time.Time    `json:"decided_at,omitzero" required:"false"`
	DecidedBy        string       `json:"decided_by,omitempty" doc:"The person's enrolled name."`
	DecidedByActor   string       `json:"decided_by_actor,omitempty"`
	DecidedBySurface string       `json:"decided_by_surface,omitempty"`
}

func (s *server) approvalOf(request *approval.Request) *rpcApproval {
	r := s.Wire(request)
	summary, _ := card.Headline(r, summaryWidth)
	return &rpcApproval{
		RequestID: r.ID, Status: r.Status, Agent: r.Agent, Tool: r.Tool, Summary: summary, Args: r.Args, Facts: r.Facts,
		Project: r.Project, Cwd: r.Cwd, Approvers: r.Approvers, Always: r.Always, CreatedAt: r.CreatedAt, ExpiresAt: r.ExpiresAt,
		ForSession: r.ForSession, Needed: r.Needed, Votes: r.Votes, Decision: r.Decision, DecidedAt: r.DecidedAt,
		DecidedBy: r.DecidedBy, DecidedByActor: r.DecidedByActor, DecidedBySurface: r.DecidedBySurface,
	}
}

func (s *server) runMethod(c *call, in rpcCall, result *rpcResult) (err error) {
	add := func(r *approval.Request) error { return result.add(s.approvalOf(r)) }
	switch *in.Method {
	case methodDecide:
		return s.rpcDecide(c, in.Params, result)
	case methodPending:
		if err = readParams(in.Params, &struct{}{}); err == nil {
			err = s.view(c).EachPending(c.r.Context(), add)
		}
	case methodRecent:
		var p rpcRecentParams
		if err := readParams(in.Params, &p, "limit"); err != nil {
			return err
		}
		limit := *cmp.Or(p.Limit, new(defaultDecisions))
		if limit < 1 {
			return errBadLimit()
		}
		err = s.view(c).EachRecentDecision(c.r.Context(), limit, add)
	default:
		return rpcFail(rpcNoMethod, api.CodeNotFound, "there is no method %q; use %s", quotable(*in.Method),
			approval.OneOf([]string{methodDecide, methodPending, methodRecent}))
	}
	if err != nil {
		return err
	}
	return result.endList()
}

func errBadLimit() error {
	return approval.Refuse(api.CodeInvalid, "limit must be a whole number from 1 to %d", store.MaxPageSize)
}

func (s *server) rpcDecide(c *call, params json.RawMessage, result *rpcResult) error {
	var p rpcDecideParams
	if err := readParams(params, &p, "request_id", "decision", "actor", "surface", "comment"); err != nil {
		return err
	}
	if p.RequestID == "" {
		return approval.Refuse(api.CodeInvalid, "request_id is missing; take it from %s", methodPending)
	}
	if err := checkSurface(p.Surface); err != nil {
		return err
	}
	if p.Decision == alwaysForTool {
		p.Decision = api.ApproveAlways
	}
	r, err := s.Gate.Decide(c.r.Context(), gate.Ballot{
		RequestID: p.RequestID, Decision: p.Decision, Comment: p.Comment,
		Who: directory.Caller{TokenID: c.token.ID, Label: strings.TrimSpace(p.Actor), Surface: cmp.Or(p.Surface, "desktop")},
	})
	if err != nil {
		return err
	}
	return result.one(s.approvalOf(r))
}

// checkSurface keeps a person's decision from passing for an automatic one, even by lookalike letters.
func checkSurface(surface string) error {
	own := []string{approval.SurfaceRule, approval.SurfaceGrant, approval.SurfaceDefault, approval.SurfaceSandbox, approval.SurfaceRepeat}
	if slices.Contains(own, strings.ToLower(surface)) || strings.ContainsFunc(surface, func(c rune) bool { return c > unicode.MaxASCII }) {
		return approval.Refuse(api.CodeInvalid, "surface must be an ASCII name such as desktop, and not %s, which are the gate's own", approval.OneOf(own))
	}
	return nil
}

// readParams fills a struct from named params, or from positional ones in the order of names.
func readParams(params json.RawMessage, into any, names ...string) (err error) {
	if params == nil {
		return nil
	}
	takes := cmp.Or(strings.Join(names, ", "), "no params")
	if params[0] == '[' {
		named := map[string]json.RawMessage{}
		for i, value := range elements(params, len(names)+1) {
			if i == len(names) {
				return approval.Refuse(api.CodeInvalid, "there are too many params; this method takes %s", takes)
			}
			named[names[i]] = value
		}
		params, err = json.Marshal(named)
		if err != nil {
			return err
		}
	}
	err = strict.Unmarshal(params, into, strict.RejectUnknownMembers(true))
	wrong, ok := errors.AsType[*strict.SemanticError](err)
	if !ok {
		return err
	}
	switch name := wrong.JSONPointer.LastToken(); {
	case errors.Is(err, strict.ErrUnknownName):
		return approval.Refuse(api.CodeInvalid, "unknown param %q; this method takes %s", quotable(name), takes)
	case name == "limit":
		return errBadLimit()
	default:
		return approval.Refuse(api.CodeInvalid, "%s must be a string", name)
	}
}
