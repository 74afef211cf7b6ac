package delivery

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/store"
)

const (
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
	Chat      approval.Place
	MessageID approval.MessageID

	retry
	waiting, shown int // shown is -1 if it is not known
	countedAt      time.Time
	running        bool
	refused        bool
}

func (b *backlog) spareFor(c *cardState) int {
	if !c.sent && slices.ContainsFunc(b.notices, func(n *notice) bool { return n.Chat.Whole() == c.place.Whole() }) {
		return backlogSpare
	}
	return 0
}

func (r *Reconciler) noticesNote() string { return r.naming.Service + ".notices" }

func (r *Reconciler) countBacklog(ctx context.Context) error {
	b := &r.backlog
	if !b.loaded {
		if err := r.store.Read(ctx).ReadJSONNote(r.noticesNote(), &b.notices); err != nil {
			return err
		}
		for _, n := range b.notices {
			n.shown = -1
		}
		b.loaded = true
	}
	waiting := map[approval.Place]int{}
	listed := map[approval.Place]int{}
	for _, c := range r.cards {
		if !c.stale || c.sent {
			continue
		}
		listed[c.place]++
		if c.needed {
			waiting[c.place]++
		}
	}
	for place := range waiting {
		if listed[place] >= store.MostUnsent { // more wait behind them
			waiting[place] = store.MostUnsent
		}
	}
	b.notices = slices.DeleteFunc(b.notices, func(n *notice) bool {
		n.waiting = waiting[n.Chat]
		delete(waiting, n.Chat)
		return n.waiting == 0 && n.MessageID == "" && !n.running
	})
	for place, count := range waiting {
		if count >= privateBacklog || (count >= groupBacklog && !r.naming.IsPrivate(place.ID)) {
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
		to, notBefore := r.trafficTo(n.Chat), n.notBefore
		if n.waiting > 0 {
			notBefore = latest(notBefore, n.countedAt.Add(noticeInterval))
		}
		candidates = append(candidates, candidate{
			chat: to, rank: rankOverdue, failures: n.failures, notBefore: notBefore, edits: n.MessageID != "",
			start: func(ctx context.Context) { r.startNotice(ctx, to, n) },
		})
	}
	return candidates
}

func (r *Reconciler) noticeText(waiting int) card.Message {
	if waiting == 0 {
		return card.Message{Text: "No more requests are waiting for a card here."}
	}
	count := strconv.Itoa(waiting)
	if waiting >= store.MostUnsent { // the rest are not read until their turn is near
		count += " or more"
	}
	text := new(card.Text).Plain("⏳ Requests waiting for a card here: " + count + ". ").
		Plain(r.naming.Title + " limits how fast I may write, so they come oldest first. ").Code("assent watch").Plain(" shows them all now.")
	message := text.Message()
	message.Silent = true // its cards do the ringing
	return message
}

func (r *Reconciler) startNotice(ctx context.Context, to *traffic, n *notice) {
	n.running = true
	messageID, waiting := n.MessageID, n.waiting
	r.call(to, func() (*chat.Error, func()) {
		var err error
		if messageID == "" {
			messageID, err = r.sender.Send(ctx, n.Chat, r.noticeText(waiting), "")
		} else {
			err = r.sender.Edit(ctx, n.Chat, messageID, r.noticeText(waiting))
		}
		failure := chat.Classify(err)
		return failure, func() {
			before := n.MessageID
			n.recordCall(messageID, waiting, failure, r.clock.Now())
			if n.MessageID != before {
				r.saveNotices(ctx)
			}
		}
	})
}

// recordCall records how a send or an edit ended. It forgets the message once that counts zero, or
// can no longer be edited, so that the next backlog gets a new one.
func (n *notice) recordCall(messageID approval.MessageID, shown int, failure *chat.Error, now time.Time) {
	n.running = false
	switch {
	case failure == nil:
		n.MessageID, n.shown, n.countedAt, n.retry = messageID, shown, now, retry{}
		if shown == 0 {
			n.MessageID = ""
		}
	case failure.Kind == chat.Transient:
		n.fail(now)
	case failure.Kind != chat.RetryAfter:
		n.MessageID, n.refused = "", true
	}
}

// saveNotices writes from the owning goroutine, which keeps its rare writes in order.
func (r *Reconciler) saveNotices(ctx context.Context) {
	sent := slices.DeleteFunc(slices.Clone(r.backlog.notices), func(n *notice) bool { return n.MessageID == "" })
	err := r.store.WriteUnder(ctx, r.lead, func(tx *store.Tx) error { return tx.SetJSONNote(r.noticesNote(), sent) })
	if err != nil {
		r.log.WarnContext(ctx, "cannot record the notice of a backlog, which a restart would leave as it is", "error", err)
	}
}
