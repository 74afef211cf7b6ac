package store

import (
	"cmp"
	"slices"

	"github.com/assent/assent/internal/approval"
)

type card = approval.Card

var cardState = []field[card]{
	text("request_id", func(c *card) *string { return &c.RequestID }),
	spelled("place", func(c *card) *approval.Place { return &c.Chat }),
	{column: "chat", value: func(c *card) any { return c.Chat.Whole().String() }},
	flag("brief", func(c *card) *bool { return &c.Brief }),
	text("message_id", func(c *card) *approval.MessageID { return &c.MessageID }),
	text("document_id", func(c *card) *approval.MessageID { return &c.DocumentID }),
	flag("whole", func(c *card) *bool { return &c.Whole }),
	flag("moved", func(c *card) *bool { return &c.Moved }),
	number("revision", func(c *card) *int { return &c.Revision }),
	number("backlog", func(c *card) *int64 { return &c.Backlog }),
	number("wanted", func(c *card) *int64 { return &c.Wanted }),
	number("shown", func(c *card) *int64 { return &c.Shown }),
	text("failure", func(c *card) *string { return &c.Failure }),
}

var (
	cards      = newTable("cards", append(cardState, number("id", func(c *card) *int64 { return &c.ID }))...)
	updateCard = `UPDATE cards SET ` + assignments(cardState) + ` WHERE id = ?`
)

// Card finds a card by its id.
func (r Reader) Card(id int64) (approval.Card, error) { return cards.one(r, `WHERE id = ?`, id) }

// CardAt finds the card that a message is recorded as.
func (r Reader) CardAt(chat approval.Place, id approval.MessageID) (approval.Card, error) {
	return cards.one(r, `WHERE chat = ? AND message_id = ? AND message_id <> ''`, chat.Whole().String(), string(id))
}

// CardsOf lists a request's cards, oldest first.
func (r Reader) CardsOf(requestID string) ([]approval.Card, error) {
	return cards.allOf(r, cardsOf(requestID))
}

// cardsOf orders by a sum. Asked to order by id, PostgreSQL may walk every card.
func cardsOf(requestID string) lookup {
	return lookup{about: subject{ofCards, requestID}, query: cards.selectFrom + `WHERE request_id = ? ORDER BY id + 0`, args: []any{requestID}}
}

var lastCardID = lookup{about: subject{kind: ofOthers}, query: selectHighest("id", "cards")}

// The conditions of the two indexes of cards that are out of date, and have not been given up.
const (
	isUnsent = `shown < wanted AND failure = '' AND message_id = ''`
	isToEdit = `shown < wanted AND failure = '' AND message_id > ''`
)

// MostUnsent is how many of the cards that wait to be sent StaleCards lists for one place.
const MostUnsent = 500

// StaleCards lists the cards that are out of date and have not been given up, oldest first. Of those
// that have yet to be sent, it lists the MostUnsent that are next in each place.
func (r Reader) StaleCards() ([]approval.Card, error) {
	stale, err := r.CardsToEdit()
	if err != nil {
		return nil, err
	}
	for place := ""; ; {
		next, err := cards.all(r, `WHERE `+isUnsent+` AND place > ? ORDER BY place, backlog, id LIMIT ?`, place, MostUnsent)
		if err != nil {
			return nil, err
		}
		if len(next) < MostUnsent {
			stale = append(stale, next...)
			break
		}
		last := next[len(next)-1].Chat
		if next[0].Chat != last { // the last place may have more, so the next query starts with it
			next = slices.DeleteFunc(next, func(c card) bool { return c.Chat == last })
		}
		stale = append(stale, next...)
		place = next[len(next)-1].Chat.String()
	}
	slices.SortFunc(stale, func(a, b card) int { return cmp.Compare(a.ID, b.ID) })
	return stale, nil
}

// CardsToEdit lists the cards that were sent, are out of date, and have not been given up.
func (r Reader) CardsToEdit() ([]approval.Card, error) { return cards.all(r, `WHERE `+isToEdit) }

// AddCard stores a new card, which is out of date from the start, and returns it with its id.
func (tx *Tx) AddCard(c approval.Card) (approval.Card, error) {
	id, err := tx.nextNumber(&tx.lastCard, lastCardID)
	if err != nil {
		return c, err
	}
	c.ID, c.Wanted, c.Shown = id, 1, 0
	tx.commit.Cards = true
	return c, tx.execWithin(only(subject{ofCards, c.RequestID}), cards.insertTo, values(cards.fields, &c)...)
}

// SaveCard stores a card that was read in this transaction.
func (tx *Tx) SaveCard(c approval.Card) error {
	tx.commit.Cards = tx.commit.Cards || c.Shown < c.Wanted
	return tx.execWithin(only(subject{ofCards, c.RequestID}), updateCard, append(values(cardState, &c), c.ID)...)
}

// RefreshCards puts every card of a request out of date, even one whose last edit was given up.
func (tx *Tx) RefreshCards(requestID string) error {
	tx.commit.Cards = true
	return tx.execWithin(only(subject{ofCards, requestID}), `UPDATE cards SET wanted = wanted + 1, failure = CASE message_id WHEN '' THEN failure ELSE '' END
		WHERE request_id = ?`, requestID)
}

// RetryCards takes up again the edits that were given up in a chat.
func (tx *Tx) RetryCards(chat approval.Place) error {
	tx.commit.Cards = true
	return tx.exec(`UPDATE cards SET failure = '' WHERE chat = ? AND failure <> '' AND message_id > ''`, chat.String())
}

// RecheckCard puts a card out of date although its request has not changed. A card that is owed a
// real change stays owed one. An id that names no card changes nothing.
func (tx *Tx) RecheckCard(id int64) error {
	tx.commit.Cards = true
	return tx.exec(`UPDATE cards SET wanted = wanted + 1,
		recheck_revision = CASE WHEN shown >= wanted OR recheck_revision = wanted THEN wanted + 1 ELSE 0 END
		WHERE id = ?`, id)
}

// IsRecheck reports whether only RecheckCard has put the card out of date, as of its revision Wanted.
func (r Reader) IsRecheck(c approval.Card) (bool, error) {
	var revision int64
	err := r.row(`SELECT recheck_revision FROM cards WHERE id = ?`, []any{c.ID}, &revision)
	return revision == c.Wanted, err
}

// WakeChatWork has the commit fire Store.ChatWork.
func (tx *Tx) WakeChatWork() { tx.commit.Cards = true }
