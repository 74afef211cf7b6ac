// Package board is the gate's own task board: two actions that agents may propose, and what people
// read and verify.
package board

import (
	"context"
	"errors"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
)

// Board lets a person verify tasks. Every other change is a confirmed proposal.
type Board struct{ store *store.Store }

// New returns the board in a database.
func New(s *store.Store) *Board { return &Board{s} }

// Actions returns create_task and set_task_lifecycle.
func Actions() []gate.Action { return []gate.Action{createTask{}, setLifecycle{}} }

// Verify records an approver's word that a task of their projects is done. A repeat changes nothing.
func (b *Board) Verify(ctx context.Context, who directory.Caller, id string) (api.Task, error) {
	var task store.Task
	err := b.store.Write(ctx, func(tx *store.Tx) error {
		person, actor, err := who.Identify(tx)
		if err != nil {
			return err
		}
		if err := person.RequireWriter(); err != nil {
			return err
		}
		task, err = Find(tx.Reader, id, person.Projects, api.CodeNotFound)
		if err != nil {
			return err
		}
		if task.Lifecycle == api.LifecycleVerified {
			return nil
		}
		entry := actor.Entry(approval.EventTaskChanged, tx.Now)
		entry.Project = task.Project
		entry.Detail = task.ID + ": " + change(task.Lifecycle, api.LifecycleVerified)
		if err := tx.MoveTask(&task, api.LifecycleVerified, actor.Person); err != nil {
			return err
		}
		return tx.Audit(entry)
	})
	return task.Task, err
}

// Find finds a task within some projects, or within all if none is given.
// It refuses a task outside them in the same words as a missing one. The words repeat
// the id only if it has the form of a key, since anything else could be a secret.
func Find(read store.Reader, id string, projects []string, code api.Code) (store.Task, error) {
	key, wellFormed := parseKey(id)
	if !wellFormed {
		return store.Task{}, approval.Refuse(code, "that is not a task's id; use a key such as SHOP-12, from the list of tasks")
	}
	task, err := read.Task(key)
	outside := err == nil && !approval.Covers(projects, task.Project)
	if outside || errors.Is(err, store.ErrNotFound) {
		return store.Task{}, approval.Refuse(code, "there is no task %s; list the tasks to find its id", key)
	}
	return task, err
}

// findFor finds a task that a proposal refers to, which must be in any project that it names.
func findFor(read store.Reader, id string, p gate.Proposed) (store.Task, error) {
	task, err := Find(read, id, p.Allowed, api.CodeInvalid)
	if err == nil && p.Project != "" && p.Project != task.Project {
		err = approval.Refuse(api.CodeInvalid, "%s belongs to project %q, and this proposal is for %q; use a task of that project, or name the task's own",
			task.ID, task.Project, approval.Shorten(p.Project, approval.MaxName))
	}
	return task, err
}

func change(from, to api.Lifecycle) string {
	return string(from + " → " + to)
}
