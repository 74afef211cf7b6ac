package delivery

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
)

const (
	noticesNote = "delivery.notices"
	// So many unsent cards are a backlog: about half a minute's worth.
	groupBacklog   = 10
	privateBacklog = 40
	// noticeInterval is the least time between two counts, each of which costs a card's place.
	noticeInterval = 30 * time.Second
	// backlogSpare is how many of a group's calls of each minute the cards of a backlog leave for
	// its notice, for closing edits and for replies.
	backlogSpare = 4
)

// backlog is the chats and topics in which cards wait for the rate limits.
type backlog struct {
	loaded  bool
	notices []*notice
}

// notice is the one message that counts a backlog. It is stored, so that it outlives a restart.
type notice struct {
	Chat      approval.ChatRef
	MessageID int64

	retry
	waiting, shown int // shown is -1 if it is not known
	countedAt      time.Time
	running        bool
	refused        bool
}

func (c *cardState) place() approval.ChatRef { return approval.ChatRef{ID: c.chatID, Topic: c.topic} }

func (b *backlog) spareFor(c *cardState) int {
	if !c.sent && slices.ContainsFunc(b.notices, func(n *notice) bool { return n.Chat.ID == c.chatID }) {
		return backlogSpare
	}
	return 0
}

func (b *backlog) load(note string) {
	_ = json.Unmarshal([]byte(note), &b.notices) // With no usable note, there is no notice to correct.
	for _, n := range b.notices {
		n.shown = -1
	}
	b.loaded = true
}

func (r *Reconciler) countBacklog(ctx context.Context) error {
	b := &r.backlog
	if !b.loaded {
		note, err := r.store.Read(ctx).Note(noticesNote)
		if err != nil {
			return err
		}
		b.load(note)
	}
	waiting := map[approval.ChatRef]int{}
	for _, c := range r.cards {
		if c.stale && c.needed && !c.sent {
			waiting[c.place()]++
		}
	}
	b.notices = slices.DeleteFunc(b.notices, func(n *notice) bool {
		n.waiting = waiting[n.Chat]
		delete(waiting, n.Chat)
		return n.waiting == 0 && n.MessageID == 0 && !n.running
	})
	for place, count := range waiting {
		if count >= privateBacklog || (count >= groupBacklog && !place.Private()) {
			b.notices = append(b.notices, &notice{Chat: place, waiting: count})
		}
	}
	return nil
}

func (r *Reconciler) noticeCandidates() (candidates []candidate) {
	for _, n := range r.backlog.notices {
		if n.running || n.refused || n.waiting == n.shown || r.leaving || r.blind {
			continue
		}
		to, notBefore := r.chat(n.Chat.ID), n.notBefore
		if n.waiting > 0 {
			notBefore = latest(notBefore, n.countedAt.Add(noticeInterval))
		}
		candidates = append(candidates, candidate{
			chat: to, rank: rankOverdue, failures: n.failures, notBefore: notBefore,
			start: func(ctx context.Context) { r.startNotice(ctx, to, n) },
		})
	}
	return candidates
}

func noticeText(waiting int) card.Message {
	if waiting == 0 {
		return card.Message{Text: "No more requests are waiting for a card here."}
	}
	text := new(card.Text).Plain(fmt.Sprintf("⏳ Requests waiting for a card here: %d. ", waiting)).
		Plain("Telegram limits how fast I may write, so they come oldest first. ").Code("assent watch").Plain(" shows them all now.")
	return card.Message{Text: text.String(), Spans: text.Spans()}
}

func (r *Reconciler) startNotice(ctx context.Context, to *chat, n *notice) {
	n.running = true
	messageID, waiting := n.MessageID, n.waiting
	r.call(to, func() (*Error, func()) {
		var err error
		if messageID == 0 {
			messageID, err = r.channel.Send(ctx, n.Chat, noticeText(waiting), 0)
		} else {
			err = r.channel.Edit(ctx, n.Chat.ID, messageID, noticeText(waiting))
		}
		failure := classify(err)
		return failure, func() {
			before := n.MessageID
			if n.apply(messageID, waiting, failure, r.clock.Now()); n.MessageID != before {
				r.saveNotices(ctx)
			}
		}
	})
}

// apply lets go of a message that has said its last, or can say no more.
func (n *notice) apply(messageID int64, shown int, failure *Error, now time.Time) {
	n.running = false
	switch {
	case failure == nil:
		n.MessageID, n.shown, n.countedAt, n.retry = messageID, shown, now, retry{}
		if shown == 0 {
			n.MessageID = 0
		}
	case failure.Kind == Transient:
		n.fail(now)
	case failure.Kind != RetryAfter:
		n.MessageID, n.refused = 0, true
	}
}

// saveNotices writes from the owning goroutine, which keeps its rare writes in order.
func (r *Reconciler) saveNotices(ctx context.Context) {
	sent := slices.DeleteFunc(slices.Clone(r.backlog.notices), func(n *notice) bool { return n.MessageID == 0 })
	note, _ := json.Marshal(sent) // numbers always encode
	if err := r.store.SetNote(ctx, noticesNote, string(note)); err != nil {
		r.log.WarnContext(ctx, "cannot record the notice of a backlog, which a restart would leave as it is", "error", err)
	}
}
