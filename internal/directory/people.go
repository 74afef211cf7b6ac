package directory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// PersonChange says what to set on a person. Whatever it leaves at zero stays as it is.
type PersonChange struct {
	// Accounts each replace any other on their service. The caller checks that each is one person's.
	Accounts    []approval.Account
	Unpair      []string // the services on which they are left with no account
	Groups      []string // their groups, in place of any others
	NoGroups    bool     // leaves them in no group
	Role        api.Role // someone new is an approver, if it is empty
	Projects    []string // their limit, in place of any other
	AllProjects bool     // leaves them with no limit
	MustExist   bool     // refuses a name that is not enrolled
}

// checked refuses a change that could suit nobody, and returns it with its projects in order.
func (c PersonChange) checked() (PersonChange, error) {
	for _, group := range c.Groups {
		if err := approval.CheckName("group", group); err != nil {
			return c, err
		}
	}
	if !slices.Contains([]api.Role{"", api.RoleAdmin, api.RoleApprover, api.RoleAuditor}, c.Role) {
		return c, approval.Refuse(api.CodeInvalid, "the role must be admin, approver or auditor")
	}
	if c.AllProjects && len(c.Projects) > 0 {
		return c, approval.Refuse(api.CodeInvalid, "a person has all projects or some; ask for only one of the two")
	}
	var err error
	c.Projects, err = cleanProjects(c.Projects)
	return c, err
}

func (c PersonChange) applyTo(person approval.Person) approval.Person {
	given := approval.Person{Accounts: c.Accounts}
	kept := slices.DeleteFunc(slices.Clone(person.Accounts), func(old approval.Account) bool {
		return slices.Contains(c.Unpair, old.Service) || !given.AccountOn(old.Service).IsZero()
	})
	person.Accounts = slices.Concat(kept, c.Accounts)
	if len(c.Groups) > 0 || c.NoGroups {
		person.Groups = slices.Compact(slices.Sorted(slices.Values(c.Groups)))
	}
	person.Role = cmp.Or(c.Role, person.Role, api.RoleApprover)
	if person.OnlyReads() { // an auditor could not undo either
		person.Here, person.Away = false, false
	}
	if len(c.Projects) > 0 || c.AllProjects {
		person.Projects = c.Projects
	}
	return person
}

// SetPerson enrols someone, or changes them if they are enrolled already. An account also
// binds its private chat. It returns the person as they were, which is zero if they are new, and as they are.
func (k *Keeper) SetPerson(ctx context.Context, caller Caller, name string, change PersonChange) (before, after approval.Person, err error) {
	err = k.asAdmin(ctx, caller, func(tx *store.Tx, by approval.Actor) error {
		before, _ = tx.Directory().Person(name)
		_, err := setPerson(tx, caller, by, name, change)
		after, _ = tx.Directory().Person(name)
		return err
	})
	return before, after, err
}

func setPerson(tx *store.Tx, caller Caller, by approval.Actor, name string, change PersonChange) (none api.PersonUpdate, err error) {
	if err := checkPersonName(name); err != nil {
		return none, err
	}
	change, err = change.checked()
	if err != nil {
		return none, err
	}
	old := tx.Directory()
	before, errUnknown := enrolled(old, name)
	// A mistyped name must not enrol someone, when the aim was to take something away.
	mustExist := change.MustExist || len(change.Unpair) > 0 || change.NoGroups
	if mustExist && errUnknown != nil {
		return none, errUnknown
	}
	if err := checkStanding(tx, caller, before, change.applyTo(before)); err != nil {
		return none, err
	}
	after, err := enrol(tx, by, name, change)
	if err != nil {
		return none, err
	}
	for _, account := range change.Accounts {
		if err := rebind(tx, after, by, account.Place(), ""); err != nil {
			return none, err
		}
	}
	if err := endOutdatedSignIns(tx, by); err != nil {
		return none, err
	}
	if err := narrowChatsOf(tx, by, after); err != nil {
		return none, err
	}
	var codes []api.RevokedCode
	if before.IsAdmin() && !after.IsAdmin() {
		codes, err = endHandouts(tx, by, before)
		if err != nil {
			return none, err
		}
	}
	doubts, err := doubtsAbout(tx, change.Projects)
	if err != nil {
		return none, err
	}
	update := updateOf(tx, old, name)
	update.RevokedCodes, update.Warnings = codes, append(update.Warnings, doubts...)
	return update, nil
}

// checkStanding refuses a limited admin, and a change from afar that would leave no admin. After is
// zero for a removal.
func checkStanding(tx *store.Tx, caller Caller, before, after approval.Person) error {
	if after.IsAdmin() && after.Limited() {
		return approval.Refuse(api.CodeInvalid, "an admin can give anyone any project, so a limit would not hold them; "+
			"make them an approver for those projects, or an admin with --all-projects")
	}
	if caller.operator || !before.IsAdmin() || after.IsAdmin() {
		return nil
	}
	if len(tx.Directory().Admins()) == 1 {
		return approval.Refuse(api.CodeForbidden,
			"%s is the last admin; make someone else an admin first, or do this on the gate's machine", before.Name)
	}
	return checkNoLockout(tx, before)
}

func checkPersonName(name string) error {
	if strings.EqualFold(name, approval.Anyone) || strings.EqualFold(name, approval.Initiator) {
		return approval.Refuse(api.CodeInvalid, "%q has a meaning of its own among a rule's approvers; choose another name", name)
	}
	return approval.CheckName("the name", name)
}

func enrol(tx *store.Tx, by approval.Actor, name string, change PersonChange) (approval.Person, error) {
	before, known := tx.Directory().Person(name)
	for _, account := range change.Accounts {
		if err := checkAccountIsFree(tx.Directory(), name, account); err != nil {
			return before, err
		}
	}
	event := approval.EventPersonChanged
	if !known {
		if err := endLeftovers(tx, by, name); err != nil {
			return before, err
		}
		before = approval.Person{Name: name, CreatedAt: tx.Now}
		event = approval.EventPersonAdded
	}
	after := change.applyTo(before)
	if err := replaceAccounts(tx, by, before, after.Accounts); err != nil {
		return before, err
	}
	if err := tx.PutPerson(after); err != nil {
		return before, err
	}
	return after, audit(tx, by, event, describePerson(after))
}

func describePerson(p approval.Person) string {
	text := p.Name
	if p.Role != api.RoleApprover {
		text += ", " + string(p.Role)
	}
	for _, account := range p.Accounts {
		text += ", " + account.String()
	}
	if len(p.Groups) > 0 {
		text += ", in " + strings.Join(p.Groups, " ")
	}
	if p.Limited() {
		text += ", projects: " + strings.Join(p.Projects, ", ")
	}
	return text
}

// RemovePerson ends an enrolment, and with it all that is stored under the name, so that nothing
// passes to whoever is given the name next.
func (k *Keeper) RemovePerson(ctx context.Context, caller Caller, name string) error {
	return k.asAdmin(ctx, caller, func(tx *store.Tx, by approval.Actor) error {
		_, err := removePerson(tx, caller, by, name)
		return err
	})
}

func removePerson(tx *store.Tx, caller Caller, by approval.Actor, name string) (none api.PersonUpdate, err error) {
	old := tx.Directory()
	person, err := enrolled(old, name)
	if err != nil {
		return none, err
	}
	if err := checkStanding(tx, caller, person, approval.Person{}); err != nil {
		return none, err
	}
	codes, err := endHandouts(tx, by, person)
	if err != nil {
		return none, err
	}
	if err := unenrol(tx, by, person); err != nil {
		return none, err
	}
	update := updateOf(tx, old, name)
	update.RevokedCodes = codes
	return update, nil
}

func unenrol(tx *store.Tx, by approval.Actor, person approval.Person) error {
	if err := releaseChatsOf(tx, by, person); err != nil {
		return err
	}
	if err := replaceAccounts(tx, by, person, nil); err != nil {
		return err
	}
	if err := tx.SetNote(limitsNote(person), ""); err != nil {
		return err
	}
	if err := tx.DeleteTickets(ticketLogin, person.Name); err != nil {
		return err
	}
	if err := tx.DeletePairingCodes(person.Name); err != nil {
		return err
	}
	if err := tx.DeleteNoticesOf(person.Name); err != nil {
		return err
	}
	if err := tx.DeleteAgentSessionsOf(person.Name); err != nil {
		return err
	}
	if err := tx.DeletePerson(person.Name); err != nil {
		return err
	}
	if err := endLeftovers(tx, by, person.Name); err != nil {
		return err
	}
	return audit(tx, by, approval.EventPersonRemoved, person.Name)
}
