package httpapi

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
)

const alwaysForTool = "approve_always_for_tool"

// RPCAttempt holds the params of every method that acts on a request. It is exported only because
// the schema leaves out the fields of an embedded type that is not.
type RPCAttempt struct {
	RequestID string `json:"request_id"`
	Actor     string `json:"actor,omitempty" doc:"A label, with no authority. The token's person is always recorded too."`
	Surface   string `json:"surface,omitempty" doc:"A label; desktop by default."`
}

type rpcDecideParams struct {
	RPCAttempt
	Decision api.Decision `json:"decision" enum:"approve_once,approve_session,approve_always,approve_always_for_tool,deny"`
	Comment  string       `json:"comment,omitempty"`
	// Edit is a pointer, so that null leaves it out.
	Edit     *json.RawMessage `json:"edit,omitempty" doc:"With approve_once: top-level arguments to replace, as an object."`
	Revision int              `json:"revision,omitempty" doc:"The request's revision, as you were shown it. Needed to approve a call that has been edited."`
}

type rpcEditParams struct {
	RPCAttempt
	api.Edit
}

type rpcAnswerParams struct {
	RPCAttempt
	api.Answer
}

func (s *server) rpcDecide(c *call, params json.RawMessage, result *rpcResult) error {
	var p rpcDecideParams
	if err := readParams(params, &p, "request_id", "decision", "actor", "surface", "comment", "edit", "revision"); err != nil {
		return err
	}
	if p.Decision == alwaysForTool {
		p.Decision = api.ApproveAlways
	}
	change := api.Verdict{Edit: p.Edit, Revision: p.Revision}.Change()
	return s.rpcAct(c, p.RPCAttempt, result, func(a gate.Attempt) (*approval.Request, error) {
		return s.Gate.Decide(c.r.Context(), gate.Ballot{RequestID: a.RequestID, Who: a.Who, Decision: p.Decision, Comment: p.Comment, Change: change})
	})
}

func (s *server) rpcEdit(c *call, params json.RawMessage, result *rpcResult) error {
	var p rpcEditParams
	if err := readParams(params, &p, "request_id", "edit", "revision", "actor", "surface"); err != nil {
		return err
	}
	return s.rpcAct(c, p.RPCAttempt, result, func(a gate.Attempt) (*approval.Request, error) {
		return s.Gate.Edit(c.r.Context(), a, p.Edit)
	})
}

func (s *server) rpcAnswer(c *call, params json.RawMessage, result *rpcResult) error {
	var p rpcAnswerParams
	if err := readParams(params, &p, "request_id", "answer", "actor", "surface"); err != nil {
		return err
	}
	return s.rpcAct(c, p.RPCAttempt, result, func(a gate.Attempt) (*approval.Request, error) {
		return s.Gate.Answer(c.r.Context(), a, p.Answer.Answer)
	})
}

// rpcAct checks who acts on which request, and answers with the result of act.
func (s *server) rpcAct(c *call, p RPCAttempt, result *rpcResult, act func(gate.Attempt) (*approval.Request, error)) error {
	if p.RequestID == "" {
		return approval.Refuse(api.CodeInvalid, "request_id is missing; take it from %s or %s", methodPending, methodPendingQuestions)
	}
	if err := checkSurface(p.Surface); err != nil {
		return err
	}
	who := directory.Caller{TokenID: c.token.ID, Label: strings.TrimSpace(p.Actor), Surface: cmp.Or(p.Surface, "desktop")}
	r, err := act(gate.Attempt{RequestID: p.RequestID, Who: who})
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
