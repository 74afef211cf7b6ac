package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// CardsChanged returns a channel that closes when a card next becomes out of date. Take it before
// reading StaleCards.
func (g *Gate) CardsChanged() <-chan struct{} { return g.hub.cards.next() }

// Audited returns a channel that closes when the audit next grows, as it does when someone loses access.
func (g *Gate) Audited() <-chan struct{} { return g.hub.entries.next() }

// StaleCards lists the cards that are out of date, oldest first.
func (g *Gate) StaleCards(ctx context.Context) ([]approval.Card, error) {
	return g.store.Read(ctx).StaleCards()
}

// CardAt finds the card that a message is recorded as.
func (g *Gate) CardAt(ctx context.Context, chatID, messageID int64) (card approval.Card, found bool, err error) {
	card, err = g.store.Read(ctx).CardAt(chatID, messageID)
	if errors.Is(err, store.ErrNotFound) {
		return card, false, nil
	}
	return card, err == nil, err
}

// Subject is all that a card shows.
type Subject struct {
	Card      approval.Card
	Request   *approval.Request
	Directory *approval.Directory
	// Recheck says that the card is edited only in case a late edit has overwritten it.
	Recheck bool
}

// Subject reads the card before its request, so the request is at least as new as Card.Wanted.
// It fails under a lead that has been lost, so a former leader starts no edit that its successor
// does not know to be under way.
func (g *Gate) Subject(ctx context.Context, cardID int64) (s Subject, err error) {
	g.sending.Store(cardID, true)
	if s.Card, err = g.store.Read(ctx).Card(cardID); err != nil {
		return s, err
	}
	s.Recheck, err = g.store.Read(ctx).IsRecheck(s.Card)
	if err != nil {
		return s, err
	}
	if s.Request, err = g.Request(ctx, s.Card.RequestID); err != nil {
		return s, err
	}
	if s.Directory, err = g.store.Directory(ctx); err != nil {
		return s, err
	}
	binding := s.Request.Binding(s.Card.Chat, s.Directory)
	s.Card.Brief = s.Card.Brief || binding.Brief
	if !binding.Covers(s.Request.Project) { // its card must still close, but it is told nothing new
		s.Request.Comment, s.Request.Result = "", ""
	}
	return s, store.CheckLead(ctx, s.Directory)
}

func (g *Gate) updateCard(ctx context.Context, id int64, change func(*store.Tx, *approval.Request, approval.Card) error) error {
	return g.store.Write(ctx, func(tx *store.Tx) error {
		g.sending.Delete(id)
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
	if err := tx.AuditRequest(r, entry); err != nil || r.Seen {
		return err
	}
	r.Seen = true
	return tx.SaveRequest(r)
}

// DocumentShown records that a card's chat has the whole arguments, which puts Approve on offer.
func (g *Gate) DocumentShown(ctx context.Context, cardID, messageID int64) error {
	return g.updateCard(ctx, cardID, func(tx *store.Tx, _ *approval.Request, card approval.Card) error {
		card.DocumentID, card.Wanted = messageID, card.Wanted+1
		return tx.SaveCard(card)
	})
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
		if err := tx.AuditRequest(r, entry); err != nil || !r.Pending() || r.Seen {
			return err
		}
		cards, err := tx.CardsOf(r.ID)
		if err != nil || slices.ContainsFunc(cards, func(c approval.Card) bool { return c.Failure == "" }) {
			return err
		}
		r.End(api.StatusUndeliverable, api.ReasonDeliveryFailed, why, tx.Now)
		return tx.SaveRequest(r, r.StateEntry(approval.Actor{}, tx.Now))
	})
}

// AskToTapAgain makes the cards of pending requests say that a tap may have been lost.
func (g *Gate) AskToTapAgain(ctx context.Context) error {
	return g.store.Write(ctx, func(tx *store.Tx) error {
		return eachPending(tx.Reader, func(r *approval.Request) error {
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
