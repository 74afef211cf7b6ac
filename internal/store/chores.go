package store

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/assent/assent/internal/approval"
)

const (
	choresNote = "chores"
	// choreWindow is how many rows BeginChore looks through for its first requests.
	choreWindow = 256
)

// hasCardIn counts, since PostgreSQL may answer an EXISTS by reading every card of the chat.
const hasCardIn = `(SELECT count(*) FROM cards WHERE cards.request_id = requests.id AND cards.chat = ?) > 0`

// selectionOf finds the requests that a chore may be for: those in a range of one index that meet a condition.
func selectionOf(c approval.Chore) (inRange, wanted conditions) {
	const ofSession = isInSession + ` AND agent = ? AND session = ?`
	wanted.add(`seq + 0 <= ?`, c.Until)
	switch c.Kind {
	case approval.ChoreApplyGrant:
		inRange.add(isPendingOfAgent+` AND agent = ?`, c.Agent)
		wanted.add(`project = ? AND tool = ? AND scope_key = ?`, c.Project, c.Tool, c.ScopeKey)
	case approval.ChoreApplySessionGrant:
		inRange.add(ofSession, c.Agent, c.Session)
		wanted.add(`status <> 'approved' AND project = ?`, c.Project)
	case approval.ChoreWithdrawOffers:
		inRange.add(ofSession, c.Agent, c.Session)
		wanted.add(`status <> 'approved' AND token_id = ? AND offered_kind <> ?`, c.TokenID, approval.WithdrawnOffer)
	case approval.ChoreStopSession:
		inRange.add(ofSession, c.Agent, c.Session)
	case approval.ChoreEndLeftovers:
		inRange.add(isOpen)
		wanted.add(`outcome = '' AND initiator <> '' AND guest_account = '' AND (initiator = ? OR
			(SELECT count(*) FROM people WHERE people.name = requests.initiator AND people.created_at <= requests.created_at) = 0)`, c.Person)
	case approval.ChoreFreeKeyboard:
		inRange.add(isReplyWait)
		wanted.add(`private_to = ?`, c.Person)
	case approval.ChoreEndUnseen:
		inRange.add(isQueued)
		wanted.add(`NOT routed AND NOT seen`)
	case approval.ChoreAskToTapAgain:
		inRange.add(isQueued)
		wanted.add(`routed AND seen AND NOT tap_again`)
	case approval.ChoreMoveCards:
		inRange.add(isQueued)
		wanted.add(hasCardIn, c.Chat.String())
	case approval.ChoreRedrawCards:
		inRange.add(isOpen)
		wanted.add(hasCardIn, c.Chat.String())
	}
	return inRange, wanted
}

// BeginChore calls do for up to Stride of the requests that a chore may be for. If there may be more, it
// stores the chore, and the gate later does the same for them all. So do must be harmless to repeat.
func (tx *Tx) BeginChore(c approval.Chore, do func(c approval.Chore, requestID string) error) error {
	if err := tx.row(selectHighest("seq", "requests"), nil, &c.Until); err != nil {
		return fmt.Errorf("find the newest request: %w", err)
	}
	inRange, wanted := selectionOf(c)
	window, err := column[string](tx.Reader,
		`SELECT CASE WHEN `+wanted.all()+` THEN id ELSE '' END FROM requests WHERE `+inRange.all()+` LIMIT ?`,
		slices.Concat(wanted.args, inRange.args, []any{choreWindow})...)
	if err != nil {
		return fmt.Errorf("look for the requests of the chore %s: %w", c.Kind, err)
	}
	sawAll := len(window) < choreWindow
	ids := slices.DeleteFunc(window, func(id string) bool { return id == "" })
	for _, id := range ids[:min(len(ids), Stride)] {
		if err := do(c, id); err != nil {
			return err
		}
	}
	if sawAll && len(ids) <= Stride {
		return nil
	}
	c.ID = rand.Text()
	return tx.setChores(append(slices.DeleteFunc(slices.Clone(tx.directory.Chores), c.Repeats), c))
}

// RequestsOfChore lists the requests that a stored chore may be for, oldest first. It is not for a writer's turn.
func (r Reader) RequestsOfChore(c approval.Chore) ([]string, error) {
	inRange, wanted := selectionOf(c)
	return column[string](r, `SELECT id FROM requests WHERE `+inRange.all()+` AND `+wanted.all()+` ORDER BY seq + 0`,
		slices.Concat(inRange.args, wanted.args)...)
}

// EndChore forgets a chore that has been done. A later order of the same thing stays.
func (tx *Tx) EndChore(done approval.Chore) error {
	return tx.setChores(slices.DeleteFunc(slices.Clone(tx.directory.Chores), func(c approval.Chore) bool { return c.ID == done.ID }))
}

func (tx *Tx) setChores(chores []approval.Chore) error {
	return tx.changeDirectory(setNote, choresNote, storedList[approval.Chore](chores))
}
