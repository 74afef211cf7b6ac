package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
)

const (
	maxPosted         = 1024
	maxRepliesPerChat = 20
	replyAttempts     = 4
	// replyYields is how long a reply lets cards go first, so that an agent's flood cannot keep
	// the answer to a command from arriving.
	replyYields = 10 * time.Second

	// Replies to strangers in a minute. Any more are dropped.
	strangerRepliesInGroup   = 2
	strangerRepliesInPrivate = 8
	strangerRepliesOverall   = 120
)

// Reply is one call to a chat that is not a card's, such as the answer to a command. It lives only
// in memory, and is dropped if it keeps failing or too many wait.
type Reply struct {
	Chat approval.Place
	// Stranger says that someone who is not enrolled caused it. Few of those are sent, and last.
	Stranger bool
	// Call fails as a chat.Sender does.
	Call func(context.Context) error
}

type queuedReply struct {
	Reply
	retry
	queued  time.Time
	running bool
	done    chan struct{} // closed once it is sent or given up; nil if nobody waits for that
}

// Post queues a reply, and never waits. Cards that were committed before it go before it.
func (r *Reconciler) Post(reply Reply) {
	if reply.Stranger && len(r.posted) > maxPosted/2 {
		return
	}
	select {
	case r.posted <- &queuedReply{Reply: reply}:
	default:
		r.log.Warn("dropped a reply, because too many wait", "chat", reply.Chat)
	}
}

// Deliver is Post for a reply that must not be lost. It is tried for as long as that could help, and
// Deliver waits for that. It fails only if ctx ends first, which it must when Run's does.
func (r *Reconciler) Deliver(ctx context.Context, reply Reply) error {
	queued := &queuedReply{Reply: reply, done: make(chan struct{})}
	for post := r.posted; ; post = nil {
		select {
		case post <- queued:
		case <-queued.done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// dropReplies keeps a later Run from sending what is stale by then, or has been sent by another node.
func (r *Reconciler) dropReplies() {
	r.collect()
	for _, to := range r.chats {
		to.replies = nil
	}
}

func newStrangerWindow(private bool) window {
	if private {
		return window{limit: strangerRepliesInPrivate, span: time.Minute}
	}
	return window{limit: strangerRepliesInGroup, span: time.Minute}
}

func (r *Reconciler) admit(reply *queuedReply) {
	now := r.clock.Now()
	if reply.Stranger && r.strangers.full(now) {
		return
	}
	to := r.trafficTo(reply.Chat)
	if (len(to.replies) >= maxRepliesPerChat && reply.done == nil) || (reply.Stranger && to.strangers.full(now)) {
		return
	}
	if reply.Stranger {
		to.strangers.record(now)
		r.strangers.record(now)
	}
	reply.queued = now
	to.replies = append(to.replies, reply)
}

func (r *Reconciler) replyCandidates(now time.Time) []candidate {
	var candidates []candidate
	for _, to := range r.chats {
		for i, reply := range to.replies {
			if reply.running || r.leaving {
				continue
			}
			candidates = append(candidates, candidate{
				chat: to, rank: reply.rank(now), failures: reply.failures, order: int64(i), notBefore: reply.notBefore,
				start: func(ctx context.Context) { r.startReply(ctx, to, reply) },
			})
		}
	}
	return candidates
}

func (q *queuedReply) rank(now time.Time) rank {
	switch {
	case q.Stranger:
		return rankStranger
	case now.Sub(q.queued) >= replyYields:
		return rankOverdue
	}
	return rankReply
}

func (r *Reconciler) startReply(ctx context.Context, to *traffic, reply *queuedReply) {
	reply.running = true
	r.call(to, func() (*chat.Error, func()) {
		failure := chat.Classify(reply.Call(ctx))
		if err := r.learn(ctx, reply.Chat, failure); err != nil {
			r.log.ErrorContext(ctx, "cannot record the state of a chat", "chat", reply.Chat, "error", err)
		}
		return failure, func() {
			reply.running = false
			if r.tryAgain(reply, failure) {
				return
			}
			to.replies = slices.DeleteFunc(to.replies, func(q *queuedReply) bool { return q == reply })
			if reply.done != nil {
				close(reply.done)
			}
		}
	})
}

func (r *Reconciler) tryAgain(reply *queuedReply, failure *chat.Error) bool {
	switch {
	case failure == nil || reply.Stranger:
		return false
	case failure.Kind == chat.RetryAfter:
		return true
	case failure.Kind == chat.Transient && (reply.done != nil || reply.failures+1 < replyAttempts):
		reply.fail(r.clock.Now())
		return true
	}
	r.log.Warn("gave up a reply", "chat", reply.Chat, "error", failure)
	return false
}
