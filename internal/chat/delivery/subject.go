package delivery

import (
	"context"
	"fmt"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/store"
)

// subject is all that a card shows.
type subject struct {
	Card      approval.Card
	Request   *approval.Request
	Directory *approval.Directory
	// Recheck says that the card is edited only in case a late edit has overwritten it.
	Recheck bool
}

// binding is what governs the card's chat, under the id that it has now.
func (s subject) binding() approval.Chat {
	return s.Request.Binding(s.Directory.Current(s.Card.Chat), s.Directory)
}

// covered reports whether the card's chat may still hear of the request.
func (s subject) covered() bool { return s.binding().Covers(s.Request.Project) }

// render returns what the card must show now. In a chat that has lost the request's project, that is
// the same whatever becomes of the request.
func (s subject) render(now time.Time) card.Message {
	if s.covered() || s.Request.LostItsPerson(s.Card.Chat, s.Directory) {
		return card.Render(s.Card, s.Request, s.Directory, now)
	}
	if !s.binding().Bound {
		return card.Message{Text: "🚫 This chat was unbound, so this card is closed."}
	}
	return card.Message{Text: "🚫 This chat no longer covers this request's project, so this card is closed."}
}

// readSubject reads the card before its request, so the request is at least as new as Card.Wanted.
// It fails under a lead that has been lost, so a former leader starts no edit that its successor
// does not know to be under way.
func (r *Reconciler) readSubject(ctx context.Context, cardID int64) (subject, error) {
	r.sending.Store(cardID, true)
	stored, err := r.store.Read(ctx).Card(cardID)
	if err != nil {
		return subject{}, fmt.Errorf("read card %d: %w", cardID, err)
	}
	recheck, err := r.store.Read(ctx).IsRecheck(stored)
	if err != nil {
		return subject{}, fmt.Errorf("read card %d: %w", cardID, err)
	}
	request, err := r.Gate.Request(ctx, stored.RequestID)
	if err != nil {
		return subject{}, fmt.Errorf("read the request of card %d: %w", cardID, err)
	}
	dir, err := r.store.Directory(ctx)
	if err != nil {
		return subject{}, err
	}
	stored.Brief = stored.Brief || request.Binding(stored.Chat, dir).Brief
	return subject{Card: stored, Request: request, Directory: dir, Recheck: recheck}, r.lead.CheckLead(dir)
}

// recordDocument records that a card's chat has the whole arguments, which puts Approve on offer.
func (r *Reconciler) recordDocument(ctx context.Context, cardID int64, messageID approval.MessageID) error {
	return r.store.WriteUnder(ctx, r.lead, func(tx *store.Tx) error {
		stored, err := tx.Card(cardID)
		if err != nil {
			return err
		}
		stored.DocumentID, stored.Whole = messageID, true
		stored.Wanted++
		return tx.SaveCard(stored)
	})
}
