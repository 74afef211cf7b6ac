package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

func (g *Gate) updateCard(ctx context.Context, id int64, change func(*store.Tx, *approval.Request, approval.Card) error) error {
	return g.store.Write(ctx, func(tx *store.Tx) error {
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
// shown.Wanted. A messageID of 0 records that a card that was never sent is no longer needed.
func (g *Gate) CardShown(ctx context.Context, shown approval.Card, messageID int64) error {
	return g.updateCard(ctx, shown.ID, func(tx *store.Tx, r *approval.Request, card approval.Card) error {
		if messageID == card.MessageID {
			card.Shown = max(card.Shown, shown.Wanted)
			return tx.SaveCard(card)
		}
		// A tap can record a copy while its send, or a second send, is still under way.
		if messageID == 0 {
			return nil
		}
		if _, err := tx.CardAt(card.Chat.ID, messageID); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if card.MessageID != 0 {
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
	entry := r.Entry(approval.EventDelivered, approval.Actor{Surface: approval.SurfaceTelegram}, tx.Now)
	entry.Chat = card.Chat.String()
	if err := tx.AuditRequest(r, entry); err != nil {
		return err
	}
	r.Seen = true
	return tx.SaveRequest(r)
}

// CardFailed gives a card up. When no surface has shown the request and no other card can, the
// request ends as undeliverable. Why is a sentence for the agent, with what would fix it.
func (g *Gate) CardFailed(ctx context.Context, cardID int64, why string) error {
	return g.updateCard(ctx, cardID, func(tx *store.Tx, r *approval.Request, card approval.Card) error {
		card.Failure = why
		if err := tx.SaveCard(card); err != nil {
			return err
		}
		entry := r.Entry(approval.EventDeliveryFailed, approval.Actor{Surface: approval.SurfaceTelegram}, tx.Now)
		entry.Chat, entry.Detail = card.Chat.String(), why
		if err := tx.AuditRequest(r, entry); err != nil {
			return err
		}
		cards, err := tx.CardsOf(r.ID)
		if err != nil {
			return err
		}
		anyLeft := slices.ContainsFunc(cards, func(c approval.Card) bool { return c.Failure == "" })
		if !r.Pending() || r.Seen || anyLeft {
			return nil
		}
		r.End(api.StatusUndeliverable, api.ReasonDeliveryFailed, why, tx.Now)
		return tx.SaveTransition(r)
	})
}

// AskToTapAgain makes the cards of pending requests say that a tap may have been lost.
func (g *Gate) AskToTapAgain(ctx context.Context) error {
	return g.store.Write(ctx, func(tx *store.Tx) error {
		return tx.EachPending(func(r *approval.Request) error {
			return askToTapAgain(tx, r)
		})
	})
}

func askToTapAgain(tx *store.Tx, r *approval.Request) error {
	if !r.Routed || !r.Seen || r.TapAgain {
		return nil
	}
	r.TapAgain = true
	if err := tx.SaveRequest(r); err != nil {
		return err
	}
	return tx.RefreshCards(r.ID)
}
