package bot

import (
	"context"
	"strings"
	"sync/atomic"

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

// Answer implements turn.Voice. It says nothing of the agent's in a chat that has been unbound, made
// brief or narrowed since the turn began, even if that happens while a part of the reply waits.
func (b *bot) Answer(ctx context.Context, t store.ChatTurn) error {
	dir, err := b.store.Directory(ctx)
	if err != nil {
		return err
	}
	to := dir.Current(threadOf(t))
	if to.ID != t.Chat.ID {
		t.MessageID = "" // messages have other ids in a chat that has moved
	}
	parts, whole := card.QuoteReply(t.Reply)
	if !whole && !strings.Contains(t.Remark, turn.RemarkCut) {
		t.Remark = strings.TrimSpace(t.Remark + " " + turn.RemarkCut)
	}
	for _, part := range parts {
		heard, err := b.deliverReplyPart(ctx, t, to, part)
		if err != nil {
			return err
		}
		if !heard {
			return b.delivery.Deliver(ctx, b.remark(t, to, "This chat may no longer hear the agent, so its reply is left out."))
		}
	}
	if t.Remark == "" {
		return nil
	}
	return b.delivery.Deliver(ctx, b.remark(t, to, t.Remark))
}

// deliverReplyPart reports false, and sends nothing, if the chat may not hear the part once its turn has come.
func (b *bot) deliverReplyPart(ctx context.Context, t store.ChatTurn, to approval.Place, part card.Message) (bool, error) {
	var withheld atomic.Bool // The call can outlast a Deliver whose ctx has ended.
	err := b.delivery.Deliver(ctx, delivery.Reply{Chat: to, Call: func(ctx context.Context) error {
		mayHear, err := b.agent.MayHear(ctx, t)
		if err != nil {
			return err
		}
		if !mayHear {
			withheld.Store(true)
			return nil
		}
		_, err = b.service.Send(ctx, to, part, t.MessageID)
		return err
	}})
	return !withheld.Load(), err
}

// remark is the gate's own words about a turn.
func (b *bot) remark(t store.ChatTurn, to approval.Place, words string) delivery.Reply {
	return delivery.Reply{Chat: to, Call: func(ctx context.Context) error {
		_, err := b.service.Send(ctx, to, new(card.Text).Prose("⚠ "+words).Message(), t.MessageID)
		return err
	}}
}
