package delivery

import (
	"context"
	"fmt"

	"github.com/assent/assent/internal/approval"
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
	binding := request.Binding(stored.Chat, dir)
	stored.Brief = stored.Brief || binding.Brief
	if !binding.Covers(request.Project) { // its card must still close, but it is told nothing new
		request.Comment, request.Result = "", ""
	}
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
