// Package directory keeps who and what the gate trusts: people, accounts, chats, tokens, grants and
// the stop switches. Every change takes its caller, and checks them in its own transaction.
package directory

import (
	"context"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Keeper makes changes that take effect at once, whether or not a gate is running.
type Keeper struct {
	store *store.Store
}

// New returns the keeper of a store's directory.
func New(s *store.Store) *Keeper { return &Keeper{store: s} }

// change runs in a transaction, on behalf of an actor who has been checked.
type change func(tx *store.Tx, by approval.Actor) error

// personsChange is a change whose reach depends on the person who makes it.
type personsChange func(tx *store.Tx, person approval.Person, by approval.Actor) error

// asPerson makes a change that any enrolled person may ask for, even an auditor.
func (k *Keeper) asPerson(ctx context.Context, caller Caller, apply personsChange) error {
	return k.store.WriteUnder(ctx, caller.Guard, func(tx *store.Tx) error {
		person, actor, err := caller.Identify(tx)
		if err != nil {
			return err
		}
		return apply(tx, person, actor)
	})
}

// asApprover makes a change that an approver or an admin may make.
func (k *Keeper) asApprover(ctx context.Context, caller Caller, apply personsChange) error {
	return k.asPerson(ctx, caller, func(tx *store.Tx, person approval.Person, by approval.Actor) error {
		if err := person.RequireWriter(); err != nil {
			return err
		}
		return apply(tx, person, by)
	})
}

// asAdmin makes a change that the operator or an admin may make.
func (k *Keeper) asAdmin(ctx context.Context, caller Caller, apply change) error {
	if caller.operator {
		return k.asOperator(ctx, caller, apply)
	}
	return k.asPerson(ctx, caller, func(tx *store.Tx, person approval.Person, by approval.Actor) error {
		if err := person.RequireAdmin(); err != nil {
			return err
		}
		return apply(tx, by)
	})
}

// asOperator makes a change that only the operator may make.
func (k *Keeper) asOperator(ctx context.Context, caller Caller, apply change) error {
	if !caller.operator {
		return approval.Refuse(api.CodeForbidden, "only the gate's administrator may do that, with `assent` on the gate's machine")
	}
	return k.store.Write(ctx, func(tx *store.Tx) error { return apply(tx, administrator()) })
}

// administrator is the operator, as the audit names them.
func administrator() approval.Actor {
	return approval.Actor{Label: "administrator", Surface: approval.SurfaceCLI}
}

func audit(tx *store.Tx, by approval.Actor, event, detail string) error {
	entry := by.Entry(event, tx.Now)
	entry.Detail = detail
	return tx.Audit(entry)
}

func enrolled(dir *approval.Directory, name string) (approval.Person, error) {
	person, ok := dir.Person(name)
	if !ok {
		return person, approval.Refuse(api.CodeNotFound,
			"nobody is enrolled as %q; see `assent people list`, or enrol them with `assent people add NAME`", name)
	}
	return person, nil
}

// cleanProjects checks a list of projects, and returns it sorted and without repeats.
func cleanProjects(projects []string) ([]string, error) {
	for _, project := range projects {
		if strings.TrimSpace(project) == "" {
			return nil, approval.Refuse(api.CodeInvalid, "a project's name is empty; name one, or leave the limit out")
		}
		if err := approval.CheckLabel("project", project, approval.MaxLabel); err != nil {
			return nil, err
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(projects))), nil
}
