package gate

import (
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// RequireAgent refuses a person's token, so that a surface can do so before it reads any input.
func RequireAgent(token approval.Token) error { return requireAgent(token) }

// RequirePerson refuses an agent's token.
func RequirePerson(token approval.Token) error { return requirePerson(token) }

// Identify checks that w is an enrolled person, for a change that is not to a request.
func (w Who) Identify(tx *store.Tx) (approval.Actor, error) {
	_, actor, err := w.identify(tx)
	return actor, err
}

// Store is the gate's database, for what is kept there beside requests.
func (g *Gate) Store() *store.Store { return g.store }
