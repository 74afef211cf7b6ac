package directory

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/secret"
)

// CreateToken stores a token with the Person, or the Agent, Owner, Host, Guests and Projects, of spec.
// The credential is returned this once, and only its hash is kept.
func (k *Keeper) CreateToken(ctx context.Context, caller Caller, spec approval.Token) (token approval.Token, credential string, err error) {
	credential = secret.NewToken()
	err = k.asAdmin(ctx, caller, func(tx *store.Tx, by approval.Actor) (err error) {
		token, err = createToken(tx, by, spec, credential)
		return err
	})
	return token, credential, err
}

func createToken(tx *store.Tx, by approval.Actor, spec approval.Token, credential string) (token approval.Token, err error) {
	if err := checkSpec(spec); err != nil {
		return token, err
	}
	spec.Projects, err = cleanProjects(spec.Projects)
	if err != nil {
		return token, err
	}
	owner, _ := tx.Directory().Person(spec.Owner)
	if len(spec.Projects) > 0 && !approval.CoversAll(owner.Projects, spec.Projects) {
		return token, approval.Refuse(api.CodeInvalid, "%s is limited to %s, and so are their agents; name only those projects, or none",
			owner.Name, strings.Join(owner.Projects, ", "))
	}
	spec.CreatedBy = by.Person
	token, err = addToken(tx, spec, credential)
	if err != nil {
		return token, err
	}
	return token, audit(tx, by, approval.EventTokenCreated, describeToken(token))
}

func checkSpec(spec approval.Token) error {
	switch {
	case (spec.Agent == "") == (spec.Person == ""):
		return approval.Refuse(api.CodeInvalid, "a token is for an agent or for a person; give one of --agent and --person")
	case strings.EqualFold(spec.Agent, approval.TurnAgent):
		return approval.Refuse(api.CodeInvalid, "the agent %q is every chat turn's; choose another name", approval.TurnAgent)
	case spec.Guests && (!spec.Host || spec.Owner != ""):
		return approval.Refuse(api.CodeInvalid, "--guests is for a host's token with no owner; add --host, and leave --owner out")
	case spec.Agent != "":
		return approval.CheckName("the agent's name", spec.Agent)
	case spec.Owner != "" || spec.Host || len(spec.Projects) > 0:
		return approval.Refuse(api.CodeInvalid, "--owner, --host and --project are for an agent's token; leave them out")
	}
	return nil
}

func addToken(tx *store.Tx, token approval.Token, credential string) (approval.Token, error) {
	token.ID, token.Hash, token.CreatedAt = secret.NewID(), secret.Hash(credential), tx.Now
	for _, name := range []*string{&token.Person, &token.Owner} {
		if *name != "" {
			person, err := enrolled(tx.Directory(), *name)
			if err != nil {
				return token, err
			}
			*name = person.Name
			// Even if the clock was set back, it must not look like the token of an earlier person of that name.
			if token.CreatedAt.Before(person.CreatedAt) {
				token.CreatedAt = person.CreatedAt
			}
		}
	}
	return token, tx.AddToken(token)
}

func describeToken(t approval.Token) string {
	text := "token " + t.ID + " for " + cmp.Or(t.Person, "agent "+t.Agent)
	if t.Host {
		text += ", a host"
	}
	if t.Guests {
		text += " with guests"
	}
	if t.Owner != "" {
		text += ", owned by " + t.Owner
	}
	if len(t.Projects) > 0 {
		text += ", projects: " + strings.Join(t.Projects, ", ")
	}
	return text
}

// RevokeToken ends a token. The requests that it made and has not claimed end with it.
func (k *Keeper) RevokeToken(ctx context.Context, caller Caller, id string) error {
	return k.asAdmin(ctx, caller, func(tx *store.Tx, by approval.Actor) error {
		token, err := storedToken(tx.Directory(), id)
		if err != nil {
			return err
		}
		return revokeToken(tx, by, token)
	})
}

// storedToken finds a token with its own limit, which Directory.Token would narrow.
func storedToken(dir *approval.Directory, id string) (approval.Token, error) {
	i := slices.IndexFunc(dir.Tokens, func(t approval.Token) bool { return t.ID == id })
	if i < 0 {
		return approval.Token{}, approval.Refuse(api.CodeNotFound, "there is no token with that id; `assent tokens list` shows the ids")
	}
	return dir.Tokens[i], nil
}

func revokeToken(tx *store.Tx, by approval.Actor, token approval.Token) error {
	if err := tx.DeleteToken(token.ID); err != nil {
		return err
	}
	return audit(tx, by, approval.EventTokenRevoked, describeToken(token))
}

// endOutdatedTurns ends each chat turn whose person or chat no longer has the standing that its
// token was made with.
func endOutdatedTurns(tx *store.Tx) error {
	dir := tx.Directory()
	for _, token := range dir.Tokens {
		if !token.IsTurn() {
			continue
		}
		owner, enrolled := dir.Person(token.Owner)
		binding := dir.BindingFor(token.Chat, owner)
		if !enrolled || owner.OnlyReads() || !binding.Bound || !slices.Equal(binding.Projects, token.Projects) {
			if err := tx.DeleteToken(token.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// BorrowToken makes a short-lived token with which one command acts as a person. It is not in the
// audit, which records what is done with it. Give it back with ReturnToken.
func (k *Keeper) BorrowToken(ctx context.Context, caller Caller, name string, life time.Duration) (token approval.Token, credential string, err error) {
	if err := checkPersonName(name); err != nil {
		return token, "", err
	}
	credential = secret.NewToken()
	err = k.asOperator(ctx, caller, func(tx *store.Tx, _ approval.Actor) (err error) {
		token, err = addToken(tx, approval.Token{Person: name, ExpiresAt: tx.Now.Add(life)}, credential)
		return err
	})
	return token, credential, err
}

// ReturnToken ends a borrowed token.
func (k *Keeper) ReturnToken(ctx context.Context, caller Caller, id string) error {
	return k.asOperator(ctx, caller, func(tx *store.Tx, _ approval.Actor) error { return tx.DeleteToken(id) })
}
