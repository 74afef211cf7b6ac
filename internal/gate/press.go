package gate

import (
	"errors"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Press is where in a chat a ballot was cast: on a card's button, or in a reply to a card.
type Press struct {
	Chat      approval.Place
	MessageID approval.MessageID
	// IsCard says that the message's own buttons name this request. Button data can be forged, but
	// the message comes from the chat service, so it is then a copy of the card, recorded or not.
	IsCard bool
	// Kind is the kind of request that the button's data is for; empty for a reply.
	Kind api.Kind
	// Whole says that those buttons include one that does more than deny, as only a whole card's do.
	Whole bool
	// Revision is that of the call which those buttons are for.
	Revision int
	// Late says that the person has long seen that nothing happened, and may have thought better of it.
	Late bool
}

// showsAll reports whether a card has shown everything that an approval would let run.
func showsAll(card approval.Card, dir *approval.Directory) bool {
	return card.Whole && !card.Brief && !dir.Binding(card.Chat).Brief
}

func errWrongChat() *approval.Refusal {
	return approval.Refuse(approval.CodeWrongChat, "This request cannot be decided in this chat.")
}

// pressedCard finds the card that a press was on, and sees to it that a stale one is corrected.
func pressedCard(tx *store.Tx, r *approval.Request, press Press) (approval.Card, error) {
	cards, err := tx.CardsOf(r.ID)
	if err != nil {
		return approval.Card{}, err
	}
	here := slices.DeleteFunc(cards, func(c approval.Card) bool { return c.Chat.Whole() != press.Chat.Whole() })
	if len(here) == 0 {
		return approval.Card{}, errWrongChat()
	}
	card, err := tx.CardAt(press.Chat, press.MessageID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return unrecordedCard(tx, r, here, press)
	case err != nil:
		return card, err
	case card.RequestID != r.ID:
		return card, refusal(r, api.CodeNotOffered, "That message is the card of another request.")
	case !r.Pending():
		card.Wanted, card.Failure = card.Wanted+1, ""
		return card, tx.SaveCard(card)
	case press.IsCard && press.Whole && !card.Whole: // the edit that made it so is not on record yet
		card.Whole = true
		return card, tx.SaveCard(card)
	}
	return card, nil
}

// unrecordedCard deals with a copy whose send has not been confirmed, because the reply is late
// or was lost. From then on it is kept true like any other.
func unrecordedCard(tx *store.Tx, r *approval.Request, inChat []approval.Card, press Press) (approval.Card, error) {
	inTopic := slices.DeleteFunc(inChat, func(c approval.Card) bool { return c.Chat != press.Chat })
	if len(inTopic) == 0 {
		return approval.Card{}, errWrongChat()
	}
	card := inTopic[len(inTopic)-1]
	if !press.IsCard {
		return card, nil
	}
	sent := card.MessageID != ""
	card.MessageID, card.Wanted, card.Failure = press.MessageID, card.Wanted+1, ""
	card.Whole = press.Whole
	if press.Revision != card.Revision { // it is a copy of an earlier card, and this one is still owed its own
		card.Revision, card.Moved, card.DocumentID, sent = press.Revision, true, "", true
	}
	if err := markSeen(tx, r, card); err != nil {
		return card, err
	}
	if sent {
		return tx.AddCard(card)
	}
	return card, tx.SaveCard(card)
}
