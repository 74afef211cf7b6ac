package bot

import (
	"context"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/store"
)

// Typing implements turn.Voice. It is not a message, so it goes outside the chat's budget.
func (b *bot) Typing(ctx context.Context, t store.ChatTurn) { b.service.ShowTyping(ctx, threadOf(t)) }

// threadOf is where a turn's message was written.
func threadOf(t store.ChatTurn) approval.Place {
	place := t.Chat
	place.Topic = t.Thread
	return place
}

// Answer implements turn.Voice. It says nothing of the agent's in a chat that was unbound or made
// brief while the turn ran.
func (b *bot) Answer(ctx context.Context, t store.ChatTurn) error {
	dir, err := b.store.Directory(ctx)
	if err != nil {
		return err
	}
	to := dir.Current(threadOf(t))
	if to.ID != t.Chat.ID {
		t.MessageID = "" // messages have other ids in a chat that has moved
	}
	binding := dir.Binding(b.withoutPrivateTopic(to))
	if t.Reply != "" && (!binding.Bound || binding.Brief) {
		t.Reply, t.Remark = "", "This chat may no longer hear the agent, so its reply is left out."
	}
	parts, whole := card.QuoteReply(t.Reply)
	if !whole && !strings.Contains(t.Remark, turn.RemarkCut) {
		t.Remark = strings.TrimSpace(t.Remark + " " + turn.RemarkCut)
	}
	if t.Remark != "" {
		parts = append(parts, new(card.Text).Prose("⚠ "+t.Remark).Message())
	}
	for _, part := range parts {
		err := b.delivery.Deliver(ctx, delivery.Reply{Chat: to, Call: func(ctx context.Context) error {
			_, err := b.service.Send(ctx, to, part, t.MessageID)
			return err
		}})
		if err != nil {
			return err
		}
	}
	return nil
}
