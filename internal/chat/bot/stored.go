package bot

import (
	"context"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/store"
)

// Standing is how a store's gate last stood with one service.
type Standing struct {
	chat.Kind
	// Started says that the gate was last started with the service's tokens. If not, Status is zero,
	// whatever an earlier run recorded.
	Started bool
	chat.Status
	// Settings are the home's, without tokens.
	Settings chat.Settings
}

// ReadStatus returns the zero Status if no gate has used the service with this store.
func ReadStatus(ctx context.Context, s *store.Store, service string) (chat.Status, error) {
	var status chat.Status
	err := s.Read(ctx).ReadJSONNote(service+".status", &status)
	return status, err
}

// ReadStatus implements chat.StatusStore.
func (b *bot) ReadStatus(ctx context.Context) (chat.Status, error) {
	return ReadStatus(ctx, b.store, b.naming.Service)
}

// WriteStatus implements chat.StatusStore.
func (b *bot) WriteStatus(ctx context.Context, status chat.Status) error {
	return b.store.WriteUnder(ctx, b.lead, func(tx *store.Tx) error { return tx.SetJSONNote(b.naming.Service+".status", status) })
}

// Keep implements chat.Mailbox, on any node.
func (b *bot) Keep(ctx context.Context, botID, id int64, body string) error {
	return b.store.Write(ctx, func(tx *store.Tx) error { return tx.AddUpdate(botID, id, withoutLoginCodes(body)) })
}

// Waiting implements chat.Mailbox.
func (b *bot) Waiting(ctx context.Context, botID int64) ([]chat.Kept, error) {
	updates, err := b.store.Read(ctx).WaitingUpdates(botID)
	var waiting []chat.Kept
	for _, update := range updates {
		waiting = append(waiting, chat.Kept(update))
	}
	return waiting, err
}

// Finish implements chat.Mailbox.
func (b *bot) Finish(ctx context.Context, event chat.Kept) error {
	return b.store.WriteUnder(ctx, b.lead, func(tx *store.Tx) error { return tx.FinishUpdate(store.Update(event)) })
}

// Changed implements chat.Mailbox.
func (b *bot) Changed() <-chan struct{} { return b.store.ChatWork.Next() }
