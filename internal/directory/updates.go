package directory

import (
	"fmt"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// updateOf says what a transaction has done to a person and to what was theirs, since the directory was old.
func updateOf(tx *store.Tx, old *approval.Directory, name string) api.PersonUpdate {
	var update api.PersonUpdate
	now := tx.Directory()
	after, stays := now.Person(name)
	if stays {
		update.After = new(after.Wire())
	}
	for _, account := range after.Accounts {
		if chat := now.StoredBinding(account.Place()); chat.Bound {
			update.PrivateChats = append(update.PrivateChats, now.WireChat(chat))
		}
	}
	before, known := old.Person(name)
	if !known {
		return update
	}
	update.Before = new(before.Wire())

	for _, was := range chatsBoundBy(before, old) {
		is, _ := now.Chat(was.Place)
		switch {
		case !is.Bound:
			update.UnboundChats = append(update.UnboundChats, old.WireChat(was))
		case !slices.Equal(is.Projects, was.Projects):
			update.NarrowedChats = append(update.NarrowedChats, now.WireChat(is))
		case !stays:
			update.KeptChats = append(update.KeptChats, now.WireChat(is))
		}
	}

	steppedDown := before.IsAdmin() && !after.IsAdmin()
	for _, stored := range old.Tokens {
		if !stored.Valid(tx.Now) {
			continue
		}
		was := old.WireToken(stored)
		is, kept := now.Token(stored.ID)
		switch {
		case !kept && isHandout(stored, before):
			update.RevokedTokens = append(update.RevokedTokens, was)
		case approval.CoversNothing(is.Projects) && !was.NoProjects:
			update.Warnings = append(update.Warnings, fmt.Sprintf(
				"the token %s of the agent %s no longer works, since %s has none of its projects", is.ID, is.Agent, after.Name))
		case kept && steppedDown && is.Agent != "" && is.CreatedBy == before.Name:
			update.KeptTokens = append(update.KeptTokens, now.WireToken(stored))
		}
	}
	return update
}
