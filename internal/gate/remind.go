package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// remindBatch is the most requests that one sweep reminds people of, since other writers wait for it.
const remindBatch = 256

// remind puts one message in the outbox for each chat that has cards whose reminders are due.
func (g *Gate) remind(ctx context.Context) error {
	before, now := g.config.Remind, g.clock.Now()
	if before < 0 || len(g.config.Chats) == 0 {
		return nil
	}
	due, err := g.store.Read(ctx).RemindersDue(now, before, 1)
	if err != nil {
		return fmt.Errorf("look for reminders that are due: %w", err)
	}
	if len(due) == 0 {
		return nil
	}
	// Those that are nearly due go along, so that a burst makes one message.
	nearly := min(before/4, time.Minute)
	due, err = g.store.Read(ctx).RemindersDue(now.Add(nearly), before, remindBatch)
	if err != nil {
		return fmt.Errorf("list the reminders that are due: %w", err)
	}
	return g.store.Write(ctx, func(tx *store.Tx) error { return g.addReminders(tx, due) })
}

func (g *Gate) addReminders(tx *store.Tx, requestIDs []string) error {
	cards, err := tx.TakeReminders(requestIDs)
	if err != nil {
		return err
	}
	byPlace := map[approval.Place][]string{}
	for _, card := range cards {
		if card.MessageID != "" && !card.Question.TurnEnded && slices.Contains(g.config.Chats, card.Chat.Service) {
			byPlace[card.Chat] = append(byPlace[card.Chat], card.RequestID)
		}
	}
	for place, ids := range byPlace {
		reminder := approval.Outgoing{Chat: place, Kind: approval.OutgoingReminder, Requests: slices.Compact(ids)}
		if err := tx.AddOutgoing(reminder); err != nil {
			return err
		}
	}
	return nil
}
