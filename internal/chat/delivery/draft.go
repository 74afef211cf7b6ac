package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/store"
)

// draft is a stored message in words. It has no text if it must not be sent after all.
type draft struct {
	card.Message
	replyTo approval.MessageID
}

// draft words a stored message for its chat, as things stand now. It fails under a lead that has been lost.
func (r *Reconciler) draft(ctx context.Context, o approval.Outgoing) (draft, error) {
	dir, err := r.store.Directory(ctx)
	if err != nil {
		return draft{}, err
	}
	if err := r.lead.CheckLead(dir); err != nil {
		return draft{}, err
	}
	now := r.clock.Now()
	if !now.Before(o.StaleAt()) || !o.MayBeSent(dir) {
		return draft{}, nil
	}
	switch o.Kind {
	case approval.OutgoingReminder:
		return draftReminder(r.store.Read(ctx), o, dir, now)
	case approval.OutgoingSummary:
		return r.draftSummary(ctx, o, dir.Binding(o.Chat))
	case approval.OutgoingAuditHead:
		return draft{Message: card.AuditHead(o)}, nil
	case approval.OutgoingNotice, approval.OutgoingFinished, approval.OutgoingFailed, approval.OutgoingWaiting:
	}
	return draft{Message: card.News(o, now)}, nil
}

// draftReminder leaves out the requests that no longer wait for its chat. It replies to the first card.
func draftReminder(read store.Reader, o approval.Outgoing, dir *approval.Directory, now time.Time) (draft, error) {
	requests, err := readRequests(read, o.Requests)
	if err != nil {
		return draft{}, err
	}
	var waiting card.Listing
	var replyTo approval.MessageID
	var firstExpiry time.Time
	for _, request := range requests {
		if !waitsFor(request, o.Chat, dir, now) {
			continue
		}
		cards, err := read.CardsOf(request.ID)
		if err != nil {
			return draft{}, fmt.Errorf("read the cards of request %s: %w", request.ID, err)
		}
		open := slices.IndexFunc(cards, func(c approval.Card) bool { return c.Chat == o.Chat && c.MessageID != "" && !c.Moved })
		if open < 0 {
			continue
		}
		if waiting.Count == 0 {
			replyTo, firstExpiry = cards[open].MessageID, request.ExpiresAt
		}
		waiting.Count++
		brief := cards[open].Brief || request.Binding(o.Chat, dir).Brief
		if !brief && len(waiting.Named) < approval.MostNamed {
			waiting.Named = append(waiting.Named, request)
		}
	}
	if waiting.Count == 0 {
		return draft{}, nil
	}
	return draft{Message: card.Reminder(waiting, firstExpiry, now), replyTo: replyTo}, nil
}

// waitsFor reports whether a chat could still answer a request. A private one whose person has voted has.
func waitsFor(request *approval.Request, place approval.Place, dir *approval.Directory, now time.Time) bool {
	owner, private := dir.PersonByAccount(place.Owner())
	voted := private && request.HasVoted(owner) && !request.MustVoteAgain(owner)
	return request.Pending() && now.Before(request.ExpiresAt) && !voted && request.Binding(place, dir).Covers(request.Project)
}

// draftSummary counts only the requests that its chat still covers, and names only those that it may see in full.
func (r *Reconciler) draftSummary(ctx context.Context, o approval.Outgoing, binding approval.Chat) (draft, error) {
	summary, err := r.Gate.SummaryFor(ctx, o, binding)
	if err != nil {
		return draft{}, err
	}
	if summary.Expired.Count+summary.Unsent == 0 {
		return draft{}, nil
	}
	read := r.store.Read(ctx)
	expired, err := readRequests(read, summary.Expired.Requests)
	if err != nil {
		return draft{}, err
	}
	ran, err := readRequests(read, summary.Ran.Requests)
	if err != nil {
		return draft{}, err
	}
	hidden := func(request *approval.Request) bool { return !binding.ShowsWhole(request.Project) }
	return draft{Message: card.Summary(summary, slices.DeleteFunc(expired, hidden), slices.DeleteFunc(ran, hidden))}, nil
}

// readRequests leaves out those that have been pruned.
func readRequests(read store.Reader, ids []string) ([]*approval.Request, error) {
	var requests []*approval.Request
	for _, id := range ids {
		request, err := read.Request(id)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("read request %s: %w", id, err)
		}
		requests = append(requests, request)
	}
	return requests, nil
}
