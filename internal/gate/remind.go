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

// reminderPlan is when reminders are due.
func (g *Gate) reminderPlan() store.ReminderPlan {
	// A long Remind brings reminders forward, and takes none away.
	return store.ReminderPlan{Before: g.config.Remind, TooShort: min(g.config.Remind, DefaultRemind)}
}

// remindsEarlyBy is how long before its time a reminder may go along with one that is due, so that a
// burst makes one message.
func (g *Gate) remindsEarlyBy() time.Duration { return min(g.config.Remind/4, time.Minute) }

// RemindsAfter reports whether a pending request will have a reminder, and not before some time.
func (g *Gate) RemindsAfter(r *approval.Request, t time.Time) bool {
	if g.config.Remind < 0 || r.Question.TurnEnded {
		return false
	}
	due, planned := g.reminderPlan().DueAt(r)
	return planned && due.Add(-g.remindsEarlyBy()).After(t)
}

// remind puts one message in the outbox for each chat that has cards whose reminders are due.
func (g *Gate) remind(ctx context.Context) error {
	if g.config.Remind < 0 || len(g.config.Chats) == 0 {
		return nil
	}
	plan, now := g.reminderPlan(), g.clock.Now()
	due, err := g.store.Read(ctx).RemindersDue(plan, now, 1)
	if err != nil {
		return fmt.Errorf("look for reminders that are due: %w", err)
	}
	if len(due) == 0 {
		return nil
	}
	due, err = g.store.Read(ctx).RemindersDue(plan, now.Add(g.remindsEarlyBy()), remindBatch)
	if err != nil {
		return fmt.Errorf("list the reminders that are due: %w", err)
	}
	return g.store.Write(ctx, func(tx *store.Tx) error { return g.addReminders(tx, due) })
}

// addReminders leaves out a card that has yet to be sent, which rings when it arrives.
func (g *Gate) addReminders(tx *store.Tx, requestIDs []string) error {
	cards, err := tx.TakeReminders(requestIDs)
	if err != nil {
		return fmt.Errorf("record reminders: %w", err)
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
			return fmt.Errorf("queue a reminder: %w", err)
		}
	}
	return nil
}
