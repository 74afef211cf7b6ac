package approval

import (
	"time"

	"github.com/assent/assent/api"
)

// Person is someone enrolled.
type Person struct {
	Name      string
	Accounts  []Account // at most one on each chat service
	Groups    []string
	Role      api.Role
	Projects  []string // empty means every project; an admin has no limit
	Guest     bool     // not enrolled, and a person only for their own request
	Here      bool     // at the keyboard, so their agents' own prompts stay there
	Away      bool     // said so, and their finished agents wait for a reply; nobody starts as here or away
	CreatedAt time.Time
}

// AccountOn returns the person's account on a service, or the zero Account.
func (p Person) AccountOn(service string) Account {
	account, _ := find(p.Accounts, func(a *Account) bool { return a.Service == service })
	return account
}

// Limited reports whether the person is limited to some projects.
func (p Person) Limited() bool { return len(p.Projects) > 0 }

// Covers reports whether the person may know of a project's work.
func (p Person) Covers(project string) bool { return Covers(p.Projects, project) }

// OnlyReads reports whether the person is an auditor.
func (p Person) OnlyReads() bool { return p.Role == api.RoleAuditor }

// IsAdmin reports whether the person administers the gate.
func (p Person) IsAdmin() bool { return p.Role == api.RoleAdmin }

// WorksIn reports whether the person may do more than read in a project.
func (p Person) WorksIn(project string) bool { return !p.OnlyReads() && p.Covers(project) }

// RequireWriter refuses an auditor.
func (p Person) RequireWriter() error {
	if p.OnlyReads() {
		return Refuse(api.CodeForbidden, "You are an auditor, and an auditor only reads. Ask an approver to do this.")
	}
	return nil
}

// RequireAdmin refuses anyone but an admin.
func (p Person) RequireAdmin() error {
	if !p.IsAdmin() {
		return Refuse(api.CodeForbidden,
			"only an admin may do that; ask one, or run `assent people add %s --role admin` on the gate's machine", p.Name)
	}
	return nil
}
