package directory

import (
	"cmp"
	"context"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// Caller is whoever asks for a change: someone who claims to be a person, by a token or by the
// account that a chat service reported, or else the Operator.
type Caller struct {
	TokenID string
	Account approval.Account
	// Chat is where they speak, if that is a chat.
	Chat approval.Place
	// Label and Surface are for attribution, and carry no authority.
	Label   string
	Surface string
	// Guard holds the conditions under which their change is written.
	Guard store.Guard

	operator bool
}

// Operator is whoever has opened the database itself, as a command on the gate's machine does. That
// is what makes an administrator, so no surface may use it.
func Operator() Caller { return Caller{operator: true} }

// Identify finds the enrolled person who calls. It returns an actor for the audit even when it refuses.
func (c Caller) Identify(tx *store.Tx) (approval.Person, approval.Actor, error) {
	dir := tx.Directory()
	actor := approval.Actor{Label: c.Label, Surface: c.Surface}
	person, enrolled := dir.PersonByAccount(c.Account)
	if c.TokenID != "" {
		if err := dir.CheckToken(c.TokenID, tx.Now); err != nil {
			return person, actor, err
		}
		token, _ := dir.Token(c.TokenID)
		if err := token.RequirePerson(); err != nil {
			actor.Label = "agent:" + token.Agent
			return person, actor, err
		}
		person, enrolled = dir.Person(token.Person)
	}
	if !enrolled {
		// A stranger chooses their own name, so the record keeps what they cannot choose.
		actor.Label = c.Account.String()
		return person, actor, approval.Refuse(approval.CodeNotEnrolled,
			"You are not enrolled. Ask the gate's administrator to run `assent pair NAME` for you.")
	}
	return person, c.As(person.Name), nil
}

// Sees reports whether the caller, who is this person, may know of a project's work where they speak.
func (c Caller) Sees(project string, person approval.Person, dir *approval.Directory) bool {
	return person.Covers(project) && (c.Chat.IsZero() || dir.Binding(c.Chat).ShowsWhole(project))
}

// As is the caller's actor, once they are known to be the person of this name.
func (c Caller) As(name string) approval.Actor {
	return approval.Actor{Person: name, Label: cmp.Or(c.Label, name), Surface: c.Surface}
}

// Authenticate finds the valid token that has this secret.
func (k *Keeper) Authenticate(ctx context.Context, credential string) (approval.Token, error) {
	dir, err := k.store.Directory(ctx)
	if err != nil {
		return approval.Token{}, err
	}
	token, known := dir.TokenByHash(secret.Hash(credential))
	if approval.CoversNothing(token.Projects) {
		return approval.Token{}, approval.Refuse(api.CodeUnauthorized,
			"this token's owner, %s, no longer has any of its projects; ask an admin for another token", token.Owner)
	}
	if !known || !token.Valid(k.store.Clock().Now()) {
		return approval.Token{}, approval.ErrBadToken()
	}
	return token, nil
}

// LookUpUnchecked is Authenticate with no query for a token that was valid a moment ago. It is only
// for calls that check the token in their own transaction: Submit, AnswerHook, Claim, Report,
// Cancel and Decide. A token with an owner is always read afresh, since its projects change with theirs.
func (k *Keeper) LookUpUnchecked(ctx context.Context, credential string) (approval.Token, error) {
	token, known := k.store.LastDirectory().TokenByHash(secret.Hash(credential))
	if known && token.Owner == "" && token.Valid(k.store.Clock().Now()) {
		return token, nil
	}
	return k.Authenticate(ctx, credential)
}
