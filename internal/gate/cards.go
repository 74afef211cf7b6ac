package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

func (g *Gate) updateCard(
	ctx context.Context, lead store.Guard, id int64, change func(*store.Tx, *approval.Request, approval.Card) error,
) error {
	return g.store.WriteUnder(ctx, lead, func(tx *store.Tx) error {
		card, err := tx.Card(id)
		if err != nil {
			return err
		}
		r, err := tx.Request(card.RequestID)
		if err != nil {
			return err
		}
		return change(tx, r, card)
	})
}

// CardShown records that a message now shows the card as it was when read, at revision
// shown.Wanted. An empty messageID records that a card that was never sent is no longer needed.
func (g *Gate) CardShown(ctx context.Context, lead store.Guard, shown approval.Card, messageID approval.MessageID) error {
	return g.updateCard(ctx, lead, shown.ID, func(tx *store.Tx, r *approval.Request, card approval.Card) error {
		card.Whole = card.Whole || shown.Whole
		if messageID == card.MessageID {
			card.Shown = max(card.Shown, shown.Wanted)
			return tx.SaveCard(card)
		}
		// A tap can record a copy while its send, or a second send, is still under way.
		if messageID == "" {
			return nil
		}
		if _, err := tx.CardAt(card.Chat, messageID); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if card.MessageID != "" {
			card.MessageID = messageID
			_, err := tx.AddCard(card)
			return err
		}
		card.MessageID, card.Shown = messageID, shown.Wanted
		if err := tx.SaveCard(card); err != nil {
			return err
		}
		return markSeen(tx, r, card)
	})
}

func markSeen(tx *store.Tx, r *approval.Request, card approval.Card) error {
	entry := r.Entry(approval.EventDelivered, approval.Actor{Surface: card.Chat.Service}, tx.Now)
	entry.Chat = card.Chat.String()
	if err := tx.AuditRequest(r, entry); err != nil {
		return err
	}
	r.Seen = true
	return tx.SaveRequest(r)
}

// CardFailed gives a card up. When no surface has shown the request and no other card can, the
// request ends as undeliverable. Why is a sentence for the agent, with what would fix it.
func (g *Gate) CardFailed(ctx context.Context, lead store.Guard, cardID int64, why string) error {
	return g.updateCard(ctx, lead, cardID, func(tx *store.Tx, r *approval.Request, card approval.Card) error {
		card.Failure = why
		if err := tx.SaveCard(card); err != nil {
			return err
		}
		entry := r.Entry(approval.EventDeliveryFailed, approval.Actor{Surface: card.Chat.Service}, tx.Now)
		entry.Chat, entry.Detail = card.Chat.String(), why
		if err := tx.AuditRequest(r, entry); err != nil {
			return err
		}
		cards, err := tx.CardsOf(r.ID)
		if err != nil {
			return err
		}
		if err := tx.RecallSeen(r); err != nil {
			return err
		}
		anyLeft := slices.ContainsFunc(cards, func(c approval.Card) bool { return c.Failure == "" })
		if !r.Pending() || r.Seen || anyLeft || g.escalationWillReach(r, cards, tx.Directory()) {
			return nil
		}
		r.End(api.StatusUndeliverable, api.ReasonDeliveryFailed, why, tx.Now)
		return tx.SaveTransition(r)
	})
}

// AskToTapAgain makes the cards of pending requests say that a tap on a service may have been lost.
func (g *Gate) AskToTapAgain(ctx context.Context, lead store.Guard, service string) error {
	return g.store.WriteUnder(ctx, lead, func(tx *store.Tx) error {
		return g.beginChore(tx, approval.Chore{Kind: approval.ChoreAskToTapAgain, Service: service})
	})
}

func askToTapAgainOn(tx *store.Tx, r *approval.Request, service string) error {
	cards, err := tx.CardsOf(r.ID)
	if err != nil {
		return err
	}
	if !r.Pending() || !slices.ContainsFunc(cards, func(c approval.Card) bool { return c.Chat.Service == service }) {
		return nil
	}
	return askToTapAgain(tx, r)
}

func askToTapAgain(tx *store.Tx, r *approval.Request) error {
	if !r.Routed || !r.Seen || r.TapAgain {
		return nil
	}
	r.TapAgain = true
	return saveAndRedraw(tx, r)
}

// saveAndRedraw stores a change that cards show, and that is too slight for the audit.
func saveAndRedraw(tx *store.Tx, r *approval.Request) error {
	if err := tx.SaveRequest(r); err != nil {
		return err
	}
	return tx.RefreshCards(r.ID)
}
