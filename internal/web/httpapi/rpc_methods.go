package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	strict "github.com/go-json-experiment/json"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/store"
)

// Questions have lists of their own, so that an app which knows only approvals never draws one as an approval.
const (
	methodDecide           = "approval_decide"
	methodEdit             = "approval_edit"
	methodPending          = "approval_list_pending"
	methodRecent           = "approval_list_recent_decisions"
	methodAnswer           = "question_answer"
	methodPendingQuestions = "question_list_pending"
	methodRecentAnswers    = "question_list_recent_answers"
)

const (
	defaultDecisions = 50
	summaryWidth     = 200
)

type rpcRecentParams struct {
	Limit *int `json:"limit,omitempty" minimum:"1"`
}

// rpcApproval is a request as every method shows it.
type rpcApproval struct {
	RequestID  string          `json:"request_id"`
	Kind       api.Kind        `json:"kind" required:"false"`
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
	Detached   bool            `json:"detached,omitempty" doc:"Its agent is not waiting, and will come back for the answer."`

	Plan         bool            `json:"plan,omitempty" doc:"It asks to approve a coding agent's plan. To deny it with a comment asks for a change."`
	Editable     bool            `json:"editable,omitempty"`
	Edit         json.RawMessage `json:"edit,omitempty" doc:"The top-level arguments that a person replaced. args_redacted has them already."`
	OriginalArgs json.RawMessage `json:"original_args_redacted,omitempty" doc:"With edit: the arguments that the agent sent."`
	EditedBy     string          `json:"edited_by,omitempty"`
	Revision     int             `json:"revision,omitempty" doc:"How many times it has been edited. An approval must name it."`

	Question  string   `json:"question,omitempty"`
	Choices   []string `json:"choices,omitempty"`
	Multiple  bool     `json:"multiple,omitempty"`
	Other     bool     `json:"other,omitempty"`
	TurnEnded bool     `json:"turn_ended,omitempty"`
	Answer    []string `json:"answer,omitempty"`

	Escalations []api.Escalation `json:"escalations,omitempty"`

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
		RequestID: r.ID, Kind: r.Kind, Status: r.Status, Agent: r.Agent, Tool: r.Tool, Summary: summary, Args: r.Args, Facts: r.Facts,
		Project: r.Project, Cwd: r.Cwd, Approvers: r.Approvers, Always: r.Always, CreatedAt: r.CreatedAt, ExpiresAt: r.ExpiresAt,
		ForSession: r.ForSession, Needed: r.Needed, Votes: r.Votes, Escalations: r.Escalations, Decision: r.Decision, DecidedAt: r.DecidedAt,
		DecidedBy: r.DecidedBy, DecidedByActor: r.DecidedByActor, DecidedBySurface: r.DecidedBySurface,
		Detached: r.Detached, Plan: r.IsPlan(), Editable: r.Editable, Edit: r.Edit, OriginalArgs: r.OriginalArgs, EditedBy: r.EditedBy, Revision: r.Revision,
		Question: r.Question, Choices: r.Choices, Multiple: r.Multiple, Other: r.Other, TurnEnded: r.TurnEnded, Answer: r.Answer,
	}
}

func (s *server) runMethod(c *call, in rpcCall, result *rpcResult) error {
	isApproval := func(r *approval.Request) bool { return !r.IsQuestion() }
	isQuestion := (*approval.Request).IsQuestion
	switch *in.Method {
	case methodDecide:
		return s.rpcDecide(c, in.Params, result)
	case methodEdit:
		return s.rpcEdit(c, in.Params, result)
	case methodAnswer:
		return s.rpcAnswer(c, in.Params, result)
	case methodPending:
		return s.rpcListPending(c, in.Params, result, isApproval)
	case methodPendingQuestions:
		return s.rpcListPending(c, in.Params, result, isQuestion)
	case methodRecent:
		return s.rpcListRecent(c, in.Params, result, isApproval)
	case methodRecentAnswers:
		return s.rpcListRecent(c, in.Params, result, isQuestion)
	}
	return rpcFail(rpcNoMethod, api.CodeNotFound, "there is no method %q; use %s", quotable(*in.Method),
		approval.OneOf([]string{methodDecide, methodEdit, methodPending, methodRecent, methodAnswer, methodPendingQuestions, methodRecentAnswers}))
}

func (s *server) rpcListPending(c *call, params json.RawMessage, result *rpcResult, wanted func(*approval.Request) bool) error {
	if err := readParams(params, &struct{}{}); err != nil {
		return err
	}
	err := s.view(c).EachPending(c.r.Context(), func(r *approval.Request) error {
		if !wanted(r) {
			return nil
		}
		return result.add(s.approvalOf(r))
	})
	if err != nil {
		return err
	}
	return result.endList()
}

// errListFull stops the reading of a list that has reached its limit.
var errListFull = errors.New("the list is full")

func (s *server) rpcListRecent(c *call, params json.RawMessage, result *rpcResult, wanted func(*approval.Request) bool) error {
	var p rpcRecentParams
	if err := readParams(params, &p, "limit"); err != nil {
		return err
	}
	room := *cmp.Or(p.Limit, new(defaultDecisions))
	if room < 1 {
		return errBadLimit()
	}
	err := s.view(c).EachRecentDecision(c.r.Context(), store.MaxPageSize, func(r *approval.Request) error {
		if room == 0 {
			return errListFull
		}
		if !wanted(r) {
			return nil
		}
		room--
		return result.add(s.approvalOf(r))
	})
	if err != nil && !errors.Is(err, errListFull) {
		return err
	}
	return result.endList()
}

func errBadLimit() error {
	return approval.Refuse(api.CodeInvalid, "limit must be a whole number from 1 to %d", store.MaxPageSize)
}

// readParams fills a struct from named params, or from positional ones in the order of names.
func readParams(params json.RawMessage, into any, names ...string) error {
	if params == nil {
		return nil
	}
	takes := cmp.Or(strings.Join(names, ", "), "no params")
	if params[0] == '[' {
		var named []api.Field
		for i, value := range elements(params, len(names)+1) {
			if i == len(names) {
				return approval.Refuse(api.CodeInvalid, "there are too many params; this method takes %s", takes)
			}
			named = append(named, api.Field{Name: names[i], Value: value})
		}
		params = api.Object(named)
	}
	err := strict.Unmarshal(params, into, strict.RejectUnknownMembers(true))
	wrong, ok := errors.AsType[*strict.SemanticError](err)
	if !ok {
		return err
	}
	switch name := wrong.JSONPointer.LastToken(); {
	case errors.Is(err, strict.ErrUnknownName):
		return approval.Refuse(api.CodeInvalid, "unknown param %q; this method takes %s", quotable(name), takes)
	case name == "limit":
		return errBadLimit()
	case name == "revision":
		return approval.Refuse(api.CodeInvalid, "revision must be a whole number: the request's, as you were shown it")
	case strings.HasPrefix(string(wrong.JSONPointer), "/answer"):
		return approval.Refuse(api.CodeInvalid, `answer must be a list of texts, such as ["SQLite"]`)
	default:
		return approval.Refuse(api.CodeInvalid, "%s must be a string", name)
	}
}
