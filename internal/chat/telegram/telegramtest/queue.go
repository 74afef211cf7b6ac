package telegramtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	tapLifetime    = 150 * time.Second
	updateLifetime = 24 * time.Hour
	renumberAfter  = 7 * 24 * time.Hour
	maxQueued      = 100_000
	firstUpdateID  = 500_000_001

	optInKinds   = "chat_member message_reaction message_reaction_count"
	defaultKinds = "message edited_message channel_post edited_channel_post business_connection business_message " +
		"edited_business_message deleted_business_messages guest_message inline_query chosen_inline_result " +
		"callback_query shipping_query pre_checkout_query purchased_paid_media poll poll_answer my_chat_member " +
		"chat_join_request chat_boost removed_chat_boost managed_bot"
)

var errNeverQueued = errors.New("the update was never queued: privacy mode or allowed_updates withheld it, or the bot is not in the chat")

// UpdateID names an update. It is 0 for an event that Telegram does not pass on to the bot.
type UpdateID int64

type updateState string

const (
	queued    updateState = "queued"
	fetched   updateState = "fetched, but not confirmed"
	replaying updateState = "queued again"
	confirmed updateState = "confirmed"
	discarded updateState = "expired or dropped"
)

type update struct {
	id       UpdateID
	body     json.RawMessage
	lifetime time.Duration
	queuedAt time.Time
	state    updateState
	failures int // of deliveries to the webhook
	retryAt  time.Time
}

// queue holds the updates that the bot has not confirmed.
type queue struct {
	pending  []*update
	history  map[UpdateID]*update
	nextID   UpdateID
	lastPush time.Time
	allowed  []string // empty for the default kinds
}

func newQueue(now time.Time) queue {
	return queue{history: map[UpdateID]*update{}, nextID: firstUpdateID, lastPush: now}
}

// Push queues an update of any kind, such as "channel_post", with a payload that is valid JSON.
func (s *Server) Push(kind, payload string) UpdateID {
	s.mu.Lock()
	defer s.unlockAndNotify()
	return s.push(kind, json.RawMessage(payload))
}

// Redeliver hands the bot an update once more under the same id, whatever offset it has reached.
// The update counts as unconfirmed again.
func (s *Server) Redeliver(id UpdateID) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	q := &s.queue
	u := q.history[id]
	if u == nil {
		panic(errNeverQueued)
	}
	u.state, u.queuedAt = replaying, s.now()
	if !slices.Contains(q.pending, u) {
		q.pending = append(q.pending, u)
		slices.SortFunc(q.pending, func(a, b *update) int { return cmp.Compare(a.id, b.id) })
	}
}

func (s *Server) push(kind string, payload any) UpdateID {
	q, now := &s.queue, s.now()
	if !q.allows(kind) || len(q.pending) >= maxQueued && len(q.live(now)) >= maxQueued {
		return 0
	}
	if now.Sub(q.lastPush) >= renumberAfter {
		q.nextID /= 2 // Telegram picks at random; a lower id is the case that breaks bots.
	}
	body, err := json.Marshal(map[string]any{"update_id": q.nextID, kind: payload})
	if err != nil {
		panic(fmt.Errorf("telegramtest: the %s update is not valid JSON: %w", kind, err))
	}
	u := &update{id: q.nextID, body: body, lifetime: updateLifetime, queuedAt: now, state: queued}
	if kind == "callback_query" {
		u.lifetime = tapLifetime
	}
	q.pending, q.history[u.id] = append(q.pending, u), u
	q.nextID, q.lastPush = q.nextID+1, now
	return u.id
}

func (q *queue) allows(kind string) bool {
	if len(q.allowed) == 0 {
		return !slices.Contains(strings.Fields(optInKinds), kind)
	}
	return slices.Contains(q.allowed, kind)
}

// setAllowed applies an allowed_updates parameter. A missing or malformed one changes nothing.
func (q *queue) setAllowed(list string) {
	var kinds []string
	if json.Unmarshal([]byte(list), &kinds) != nil || kinds == nil {
		return
	}
	known := strings.Fields(defaultKinds + " " + optInKinds)
	q.allowed = slices.DeleteFunc(kinds, func(kind string) bool { return !slices.Contains(known, kind) })
}

// live drops the expired updates, and returns the rest.
func (q *queue) live(now time.Time) []*update {
	q.remove(discarded, func(u *update) bool { return now.Sub(u.queuedAt) > u.lifetime })
	return q.pending
}

// seek applies a poll's offset.
func (q *queue) seek(offset UpdateID, now time.Time) {
	live := q.live(now)
	switch {
	case offset < 0:
		if excess := len(live) + int(offset); excess > 0 {
			last := live[excess-1].id
			q.remove(discarded, func(u *update) bool { return u.id <= last })
		}
	case offset <= q.nextID+10:
		q.remove(confirmed, func(u *update) bool { return u.id < offset && u.state != replaying })
	}
}

func (q *queue) fetch(limit int, now time.Time) []json.RawMessage {
	batch := []json.RawMessage{}
	live := q.live(now)
	for _, u := range live[:min(limit, len(live))] {
		u.state = fetched
		batch = append(batch, u.body)
	}
	return batch
}

func (q *queue) remove(as updateState, match func(*update) bool) {
	q.pending = slices.DeleteFunc(q.pending, func(u *update) bool {
		if !match(u) {
			return false
		}
		u.state = as
		return true
	})
}
