package gate

import (
	"errors"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// Tap is where in a chat a ballot was cast: on a card's button, or in a reply to a card.
type Tap struct {
	Chat      approval.ChatRef
	MessageID int64
	// IsCard says that the message's own buttons name this request. Button data can be forged, but
	// the message comes from the chat service, so it is then a copy of the card, recorded or not.
	IsCard bool
	// Kind is the kind of request that the button's data is for; empty for a reply.
	Kind api.Kind
	// NeedsDocument says that the arguments do not fit on a card.
	NeedsDocument bool
	// Late says that the person has long seen that nothing happened, and may have thought better of it.
	Late bool
}

// showsAll reports whether the chat has been shown everything that an approval would let run.
func (t Tap) showsAll(card approval.Card, dir *approval.Directory) bool {
	return !card.Brief && !dir.Binding(card.Chat).Brief && (!t.NeedsDocument || card.DocumentID != 0)
}

func errWrongChat() *approval.Refusal {
	return approval.Refuse(approval.CodeWrongChat, "This request cannot be decided in this chat.")
}

// tappedCard finds the card that a tap was on, and sees to it that a stale one is corrected.
func tappedCard(tx *store.Tx, r *approval.Request, tap Tap) (approval.Card, error) {
	cards, err := tx.CardsOf(r.ID)
	if err != nil {
		return approval.Card{}, err
	}
	here := slices.DeleteFunc(cards, func(c approval.Card) bool { return c.Chat.ID != tap.Chat.ID })
	if len(here) == 0 {
		return approval.Card{}, errWrongChat()
	}
	card, err := tx.CardAt(tap.Chat.ID, tap.MessageID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return unrecordedCard(tx, r, here, tap)
	case err != nil:
		return card, err
	case card.RequestID != r.ID:
		return card, refusal(r, api.CodeNotOffered, "That message is the card of another request.")
	case !r.Pending():
		card.Wanted, card.Failure = card.Wanted+1, ""
		return card, tx.SaveCard(card)
	}
	return card, nil
}

// unrecordedCard deals with a copy whose send has not been confirmed, because the reply is late
// or was lost. From then on it is kept true like any other.
func unrecordedCard(tx *store.Tx, r *approval.Request, inChat []approval.Card, tap Tap) (approval.Card, error) {
	inTopic := slices.DeleteFunc(inChat, func(c approval.Card) bool { return c.Chat != tap.Chat })
	if len(inTopic) == 0 {
		return approval.Card{}, errWrongChat()
	}
	card := inTopic[len(inTopic)-1]
	if !tap.IsCard {
		return card, nil
	}
	sent := card.MessageID != 0
	card.MessageID, card.Wanted, card.Failure = tap.MessageID, card.Wanted+1, ""
	if err := markSeen(tx, r, card); err != nil {
		return card, err
	}
	if sent {
		return tx.AddCard(card)
	}
	return card, tx.SaveCard(card)
}
