// Package directory changes who and what the gate trusts: people, chats and tokens. Access to the
// database is what makes an administrator, so only the calls that a chat makes check anyone.
package directory

import (
	"context"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Admin makes changes that take effect at once, whether or not a gate is running.
type Admin struct {
	store *store.Store
}

// New returns the administrator of a store.
func New(s *store.Store) *Admin { return &Admin{store: s} }

// Directory returns the people, chats and tokens as they are now.
func (a *Admin) Directory(ctx context.Context) (*approval.Directory, error) {
	return a.store.Directory(ctx)
}

// administrator is the actor of a change made with access to the database.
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
