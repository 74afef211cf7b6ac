package board

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	strict "github.com/go-json-experiment/json"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
)

// defaultProject takes a task that is proposed with no project and no parent.
const defaultProject = "default"

// Limits on a task's text, in characters.
const (
	maxTitle = 200
	maxWhy   = 4000
	maxType  = 32
)

// readArgs decodes an action's arguments. That is the whole check of their shape,
// since every argument of these actions is a string.
func readArgs[T any](args []byte, takes string) (parsed T, err error) {
	err = strict.Unmarshal(args, &parsed, strict.RejectUnknownMembers(true))
	if wrong, ok := errors.AsType[*strict.SemanticError](err); ok && !errors.Is(err, strict.ErrUnknownName) {
		return parsed, approval.Refuse(api.CodeInvalid, "%s must be a string", wrong.JSONPointer.LastToken())
	} else if err != nil {
		return parsed, approval.Refuse(api.CodeInvalid, "there is an unknown argument; this action takes only %s", takes)
	}
	return parsed, nil
}

type createTask struct{}

type createArgs struct {
	Title    string `json:"title"`
	Why      string `json:"why"`
	Type     string `json:"type"`
	ParentID string `json:"parent_id"`
}

func readCreateArgs(args []byte) (createArgs, error) {
	in, err := readArgs[createArgs](args, "title, why, type and parent_id")
	trim := strings.TrimSpace
	return createArgs{trim(in.Title), trim(in.Why), cmp.Or(trim(in.Type), "task"), trim(in.ParentID)}, err
}

func (createTask) Describe() api.Action {
	return api.Action{Name: "create_task", Description: "Add a task to the board.", Schema: json.RawMessage(fmt.Sprintf(`{
		"type": "object", "required": ["title"], "additionalProperties": false, "properties": {
			"title": {"type": "string", "minLength": 1, "maxLength": %d, "description": "What is to be done, in one line."},
			"why": {"type": "string", "maxLength": %d, "description": "Why it matters."},
			"type": {"type": "string", "maxLength": %d, "description": "A word such as feature or bug. The default is task."},
			"parent_id": {"type": "string", "description": "The key of the task that this is part of, such as SHOP-12."}
		}}`, maxTitle, maxWhy, maxType))}
}

func (createTask) Prepare(read store.Reader, p gate.Proposed) (gate.Plan, error) {
	in, err := readCreateArgs(p.Args)
	if err == nil && in.Title == "" {
		err = approval.Refuse(api.CodeInvalid, "title is missing; say in one line what is to be done")
	}
	if err := cmp.Or(err, approval.CheckLabel("title", in.Title, maxTitle), approval.CheckText("why", in.Why, maxWhy),
		approval.CheckLabel("type", in.Type, maxType)); err != nil {
		return gate.Plan{}, err
	}
	switch {
	case in.ParentID != "":
		parent, err := findFor(read, in.ParentID, p)
		return gate.Plan{
			Project: parent.Project, Premise: parent.ID, Facts: []api.Fact{{Label: "Parent", Value: parent.ID + " " + parent.Title}},
		}, err
	case p.Project == "" && len(p.Allowed) == 0:
		return gate.Plan{Project: defaultProject}, nil
	}
	return gate.Plan{}, nil
}

func (createTask) Apply(tx *store.Tx, r *approval.Request) (string, error) {
	in, err := readCreateArgs(r.Args)
	if err != nil {
		return "", err
	}
	id, err := tx.AddTask(api.Task{
		Project: r.Project, Title: in.Title, Why: in.Why, Type: in.Type, ParentID: r.Premise, Lifecycle: api.LifecycleBacklog,
		RequestID: r.ID, CreatedAt: tx.Now, UpdatedAt: tx.Now, UpdatedBy: r.DecidedBy.Person,
	}, prefixOf(r.Project))
	if err != nil {
		return "", err
	}
	return "Created " + id, record(tx, r, approval.EventTaskCreated, id)
}

func record(tx *store.Tx, r *approval.Request, event, detail string) error {
	entry := r.Entry(event, r.DecidedBy, tx.Now)
	entry.Detail = detail
	return tx.AuditRequest(r, entry)
}

type setLifecycle struct{}

// move is the premise of a change of lifecycle. The revision tells a task that has been away and
// come back from one that stayed.
type move struct {
	ID       string
	Revision int64
	To       api.Lifecycle
}

func proposable() []string {
	return []string{
		string(api.LifecycleBacklog), string(api.LifecycleReady), string(api.LifecycleInProgress),
		string(api.LifecycleBlocked), string(api.LifecycleCancelled),
	}
}

func (setLifecycle) Describe() api.Action {
	return api.Action{
		Name: "set_task_lifecycle", Description: "Change how a task on the board stands. Only a person can mark one verified.",
		Schema: json.RawMessage(`{
		"type": "object", "required": ["id", "lifecycle"], "additionalProperties": false, "properties": {
			"id": {"type": "string", "description": "The task's key, such as SHOP-12."},
			"lifecycle": {"type": "string", "enum": ["` + strings.Join(proposable(), `", "`) + `"]}
		}}`),
	}
}

func (setLifecycle) Prepare(read store.Reader, p gate.Proposed) (gate.Plan, error) {
	in, err := readArgs[struct {
		ID        string        `json:"id"`
		Lifecycle api.Lifecycle `json:"lifecycle"`
	}](p.Args, "id and lifecycle")
	switch {
	case err != nil:
		return gate.Plan{}, err
	case in.ID == "":
		return gate.Plan{}, approval.Refuse(api.CodeInvalid, "id is missing; give the task's key, such as SHOP-12")
	case strings.EqualFold(string(in.Lifecycle), string(api.LifecycleVerified)):
		return gate.Plan{}, approval.Refuse(api.CodeInvalid,
			"verified cannot be proposed: only a person sets it, with `assent tasks verify ID`. Tell them that the task is ready to be checked")
	case !slices.Contains(proposable(), string(in.Lifecycle)):
		return gate.Plan{}, approval.Refuse(api.CodeInvalid, "lifecycle must be %s", approval.OneOf(proposable()))
	}
	task, err := findFor(read, in.ID, p)
	if err != nil {
		return gate.Plan{}, err
	}
	if task.Lifecycle == in.Lifecycle {
		return gate.Plan{}, approval.Refuse(api.CodeInvalid, "%s is already %s, so there is nothing to propose", task.ID, task.Lifecycle)
	}
	premise, err := json.Marshal(move{task.ID, task.Revision, in.Lifecycle})
	return gate.Plan{Project: task.Project, Premise: string(premise), Facts: []api.Fact{
		{Label: "Task", Value: task.ID + " " + task.Title},
		{Label: "Change", Value: change(task.Lifecycle, in.Lifecycle)},
	}}, err
}

func (setLifecycle) Apply(tx *store.Tx, r *approval.Request) (string, error) {
	var m move
	if err := json.Unmarshal([]byte(r.Premise), &m); err != nil {
		return "", fmt.Errorf("decode the proposed move: %w", err)
	}
	task, err := Find(tx.Reader, m.ID, []string{r.Project}, api.CodeInvalid)
	if err != nil {
		return "", err
	}
	if task.Revision != m.Revision {
		return "", approval.Refuse(api.CodeInvalid, "%s changed after this was proposed: %s set it to %s. It was left so; propose again if need be.",
			task.ID, task.UpdatedBy, task.Lifecycle)
	}
	moved := task.ID + ": " + change(task.Lifecycle, m.To)
	if err := tx.MoveTask(&task, m.To, r.DecidedBy.Person); err != nil {
		return "", err
	}
	return "Moved " + moved, record(tx, r, approval.EventTaskChanged, moved)
}
