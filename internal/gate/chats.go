package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/store"
)

// FetchLimit is how many cards one Fetch sends.
const FetchLimit = 5

// Fetched says what Fetch did.
type Fetched struct {
	Sent     int             // new cards, which the reconciler now sends
	More     int             // requests left for the next Fetch
	Existing []approval.Card // cards that the chat has already, oldest first
}

// Fetch gives a chat cards for the pending requests that would be routed to it now, in the projects
// of whoever asks. With all, it also moves the cards that the chat has to its end.
func (g *Gate) Fetch(ctx context.Context, who directory.Caller, chat approval.Reach, all bool) (Fetched, error) {
	slots, err := g.slotsIn(ctx, who, chat)
	if err != nil {
		return Fetched{}, err
	}
	// Those with no card come first, then the highest in the chat, so repeats go through them all.
	slices.SortStableFunc(slots, func(a, b slot) int { return cmp.Compare(a.newest().ID, b.newest().ID) })
	var fetched Fetched
	var chosen []string
	for _, s := range slots {
		switch {
		case len(s.cards) > 0 && !all:
			fetched.Existing = append(fetched.Existing, s.newest())
		case len(chosen) == FetchLimit:
			fetched.More++
		default:
			chosen = append(chosen, s.requestID)
		}
	}
	err = g.store.WriteUnder(ctx, who.Guard, func(tx *store.Tx) (err error) {
		fetched.Sent, err = g.sendFetched(tx, who, chat, chosen, all)
		return err
	})
	if err != nil {
		return Fetched{}, err
	}
	return fetched, nil
}

// sendFetched checks each of the chosen requests afresh, and counts the cards that it sends.
func (g *Gate) sendFetched(tx *store.Tx, who directory.Caller, chat approval.Reach, ids []string, all bool) (sent int, err error) {
	asker, err := identifyWriter(tx, who)
	if err != nil {
		return 0, err
	}
	for _, id := range ids {
		r, err := g.current(tx, id)
		if err != nil {
			return 0, err
		}
		cards, err := tx.CardsOf(id)
		if err != nil {
			return 0, err
		}
		s, routed := g.slotOf(r, cards, chat, asker, tx.Directory())
		if !routed || (len(s.cards) > 0 && !all) {
			continue
		}
		if err := s.send(tx); err != nil {
			return 0, err
		}
		sent++
	}
	return sent, nil
}

func identifyWriter(tx *store.Tx, who directory.Caller) (approval.Person, error) {
	person, _, err := who.Identify(tx)
	if err != nil {
		return person, err
	}
	return person, person.RequireWriter()
}

// slot is a pending request's place in one chat.
type slot struct {
	requestID string
	route     approval.Route
	cards     []approval.Card // those that carry its buttons there
}

func (s slot) newest() approval.Card {
	if len(s.cards) == 0 {
		return approval.Card{}
	}
	return s.cards[len(s.cards)-1]
}

// slotsIn reads every pending request, so it takes the writers' turn only to learn who asks, and
// for the requests that have lapsed.
func (g *Gate) slotsIn(ctx context.Context, who directory.Caller, chat approval.Reach) ([]slot, error) {
	var asker approval.Person
	var dir *approval.Directory
	err := g.store.Write(ctx, func(tx *store.Tx) (err error) {
		dir = tx.Directory()
		asker, err = identifyWriter(tx, who)
		return err
	})
	if approval.CodeOf(err) != "" { // sendFetched refuses too, under the caller's guard
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	read := g.store.Read(ctx)
	ids, err := read.PendingIDs()
	if err != nil {
		return nil, err
	}
	var slots []slot
	err = read.EachOutline(ids, func(r *approval.Request, cards []approval.Card) (err error) {
		if g.isBehind(r, dir) {
			r, err = g.update(ctx, r.ID, func(tx *store.Tx, current *approval.Request) (err error) {
				cards, err = tx.CardsOf(current.ID)
				return err
			})
		}
		if err != nil {
			return err
		}
		s, routed := g.slotOf(r, cards, chat, asker, dir)
		if routed {
			slots = append(slots, s)
		}
		return nil
	})
	return slots, err
}

// slotOf reports false for a request that is not pending, or not for this chat and asker.
func (g *Gate) slotOf(r *approval.Request, cards []approval.Card, chat approval.Reach, asker approval.Person, dir *approval.Directory) (slot, bool) {
	route, routed := r.RouteTo(chat, dir, g.config.Chats)
	if !r.Pending() || !routed || !asker.Covers(r.Project) {
		return slot{}, false
	}
	cards = slices.DeleteFunc(cards, func(c approval.Card) bool { return c.Chat != route.Chat || c.Moved || c.Failure != "" })
	return slot{requestID: r.ID, route: route, cards: cards}, true
}

func (s slot) send(tx *store.Tx) error {
	if err := markMoved(tx, s.cards); err != nil {
		return err
	}
	r, err := tx.Request(s.requestID)
	if err != nil {
		return err
	}
	if err := addCards(tx, r, []approval.Route{s.route}, 0); err != nil {
		return err
	}
	r.Routed = true
	return tx.SaveRequest(r)
}

// markMoved takes the buttons off cards whose place a newer copy takes.
func markMoved(tx *store.Tx, cards []approval.Card) error {
	for _, old := range cards {
		if old.Moved {
			continue
		}
		old.Moved, old.Wanted = true, old.Wanted+1
		if err := tx.SaveCard(old); err != nil {
			return err
		}
	}
	return nil
}

// MoveChat follows a chat that its service has given another id: its bindings move to the new id,
// and pending requests get a card there. A repeat changes nothing.
func (g *Gate) MoveChat(ctx context.Context, lead store.Guard, from, to approval.Place) error {
	return g.store.WriteUnder(ctx, lead, func(tx *store.Tx) error {
		dir := tx.Directory()
		bindings := slices.DeleteFunc(slices.Clone(dir.Chats), func(c approval.Chat) bool { return c.Whole() != from })
		if len(bindings) == 0 || dir.Current(from) != from {
			return nil
		}
		// The whole chat's row says where it went, so there must be one even if only a topic was bound.
		signpost := dir.Rebound(from)
		signpost.Title, signpost.Bound, signpost.MovedTo = dir.Binding(from).Title, false, to
		var changed []approval.Chat
		for _, old := range bindings {
			moved := old
			moved.ID, moved.Problem = to.ID, ""
			old.Bound, old.BoundBy = false, ""
			changed = append(changed, old, moved)
		}
		for _, chat := range append(changed, signpost) {
			if err := tx.PutChat(chat); err != nil {
				return err
			}
		}
		entry := approval.Actor{Surface: to.Service}.Entry(approval.EventChatMigrated, tx.Now)
		entry.Chat, entry.Detail = to.String(), "was "+from.String()
		if err := tx.Audit(entry); err != nil {
			return err
		}
		return g.beginChore(tx, approval.Chore{Kind: approval.ChoreMoveCards, Chat: from})
	})
}

// moveCards sends a new card for each place in a chat that has moved, where messages have other ids.
func moveCards(tx *store.Tx, r *approval.Request, from approval.Place) error {
	if !r.Pending() {
		return nil
	}
	cards, err := tx.CardsOf(r.ID)
	if err != nil {
		return err
	}
	byPlace := map[approval.Place][]approval.Card{}
	for _, card := range cards {
		if card.Chat.Whole() == from && !card.Moved {
			byPlace[card.Chat] = append(byPlace[card.Chat], card)
		}
	}
	for place, old := range byPlace {
		route := approval.Route{Chat: tx.Directory().Current(place), Brief: old[0].Brief}
		isThere := func(c approval.Card) bool { return c.Chat == route.Chat && !c.Moved && c.Failure == "" }
		if slices.ContainsFunc(cards, isThere) { // a review has come first
			err = markMoved(tx, old)
		} else {
			err = slot{requestID: r.ID, route: route, cards: old}.send(tx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// RunningChats names the chat services that deliver cards.
func (g *Gate) RunningChats() []string { return g.config.Chats }
