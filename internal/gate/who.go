package gate

import (
	"cmp"
	"strconv"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Who is someone who claims to be a person: by a token, or else by the account that Telegram
// reported. The claim is checked inside each transaction.
type Who struct {
	TokenID    string
	TelegramID int64
	// Label and Surface are for attribution, and carry no authority.
	Label   string
	Surface string
}

// identifyFor is identify, but also knows the guest of a request, which may be nil.
func (w Who) identifyFor(tx *store.Tx, r *approval.Request) (approval.Person, approval.Actor, error) {
	person, actor, err := w.identify(tx)
	if approval.CodeOf(err) != approval.CodeNotEnrolled || r == nil || r.Guest == 0 || r.Guest != w.TelegramID {
		return person, actor, err
	}
	person = r.GuestPerson()
	return person, approval.Actor{Person: person.Name, Label: cmp.Or(w.Label, person.Name), Surface: w.Surface}, nil
}

// identify returns an actor for the audit even when it refuses.
func (w Who) identify(tx *store.Tx) (approval.Person, approval.Actor, error) {
	actor := approval.Actor{Label: w.Label, Surface: w.Surface}
	person, enrolled := tx.Directory().PersonByTelegram(w.TelegramID)
	if w.TokenID != "" {
		token, err := stillValid(tx, w.TokenID)
		if err != nil {
			return person, actor, err
		}
		if err := requirePerson(token); err != nil {
			actor.Label = "agent:" + token.Agent
			return person, actor, err
		}
		person, enrolled = tx.Directory().Person(token.Person)
	}
	if !enrolled {
		// A stranger chooses their own name, so the record keeps what they cannot choose.
		actor.Label = "telegram:" + strconv.FormatInt(w.TelegramID, 10)
		return person, actor, approval.Refuse(approval.CodeNotEnrolled,
			"You are not enrolled. Ask the gate's administrator to run `assent pair NAME` for you.")
	}
	actor.Person = person.Name
	if actor.Label == "" {
		actor.Label = person.Name
	}
	return person, actor, nil
}
