package store

import (
	"strings"

	"github.com/assent/assent/internal/approval"
)

// DeletePairingCodes drops the codes that would enrol a name, in any letter case.
func (tx *Tx) DeletePairingCodes(name string) error {
	spellings, err := column[string](tx.Reader, `SELECT DISTINCT value FROM tickets WHERE kind = ?`, string(TicketPairing))
	if err != nil {
		return err
	}
	for _, spelling := range spellings {
		if !strings.EqualFold(spelling, name) {
			continue
		}
		if err := tx.DeleteTickets(TicketPairing, spelling); err != nil {
			return err
		}
	}
	return nil
}

// RefreshOpenCardsIn puts a chat's cards out of date, if their requests have not ended.
func (tx *Tx) RefreshOpenCardsIn(chat approval.Place) error {
	return tx.BeginChore(approval.Chore{Kind: approval.ChoreRedrawCards, Chat: chat}, func(_ approval.Chore, requestID string) error {
		return tx.RefreshCardsIn(chat, requestID)
	})
}

// RefreshCardsIn puts one request's cards in a chat out of date.
func (tx *Tx) RefreshCardsIn(chat approval.Place, requestID string) error {
	tx.commit.Cards = true
	return tx.exec(`UPDATE cards SET wanted = wanted + 1 WHERE request_id = ? AND chat = ?`, requestID, chat.String())
}

// ForgetChatSessions makes sure that no later turn resumes a session of this account's. A session
// that a stored turn still refers to stays, but its next turn gives it a new name.
func (tx *Tx) ForgetChatSessions(speaker approval.Account) error {
	err := tx.exec(`DELETE FROM chat_sessions WHERE account = ? AND id NOT IN (SELECT session_id FROM chat_turns)`, speaker.String())
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE chat_sessions SET state = ?, title = ? WHERE account = ?`, string(SessionTried), []byte{}, speaker.String())
}
