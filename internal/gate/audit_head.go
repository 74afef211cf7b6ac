package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
)

const (
	// headDayNote holds the day, in UTC, on which the audit's head was last sent.
	headDayNote  = "audit_head_day"
	headInterval = 10 * time.Minute
)

// KeepSendingAuditHead calls SendAuditHead until ctx ends.
func (g *Gate) KeepSendingAuditHead(ctx context.Context) {
	clock.Repeat(ctx, g.clock, headInterval, g.log, "cannot send the audit's head", g.SendAuditHead)
}

// SendAuditHead queues the audit's head for each admin's private chats, unless some node has done so
// today. A day on which no admin has a chat yet is not used up.
func (g *Gate) SendAuditHead(ctx context.Context) error {
	dir, err := g.store.Directory(ctx)
	if err != nil {
		return err
	}
	if len(g.headsForAdmins(dir)) == 0 {
		return nil
	}
	return g.store.Write(ctx, g.queueAuditHead)
}

func (g *Gate) queueAuditHead(tx *store.Tx) error {
	sentOn, err := tx.Note(headDayNote)
	if err != nil {
		return fmt.Errorf("read when the audit's head was last sent: %w", err)
	}
	today := tx.Now.UTC().Format(time.DateOnly)
	messages := g.headsForAdmins(tx.Directory())
	if sentOn == today || len(messages) == 0 {
		return nil
	}
	head, err := tx.AuditHead()
	if err != nil {
		return err
	}
	for _, message := range messages {
		message.Text = head.String()
		if err := tx.AddOutgoing(message); err != nil {
			return fmt.Errorf("queue the audit's head: %w", err)
		}
	}
	return tx.SetNote(headDayNote, today)
}

// headsForAdmins addresses a message to each private chat of an admin, on the services that are running.
func (g *Gate) headsForAdmins(dir *approval.Directory) []approval.Outgoing {
	var messages []approval.Outgoing
	for _, person := range dir.Admins() {
		for _, account := range person.Accounts {
			if slices.Contains(g.config.Chats, account.Service) {
				messages = append(messages, approval.Outgoing{Chat: account.Place(), Kind: approval.OutgoingAuditHead, Person: person.Name})
			}
		}
	}
	return messages
}
