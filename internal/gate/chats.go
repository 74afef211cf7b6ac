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
	var fetched Fetched
	err := g.store.WriteUnder(ctx, who.Guard, func(tx *store.Tx) error {
		fetched = Fetched{}
		person, _, err := who.Identify(tx)
		if err != nil {
			return err
		}
		if err := person.RequireWriter(); err != nil {
			return err
		}
		slots, err := g.slotsIn(tx, chat, person)
		if err != nil {
			return err
		}
		// Those with no card come first, then the highest in the chat, so repeats go through them all.
		slices.SortStableFunc(slots, func(a, b slot) int { return cmp.Compare(a.newest().ID, b.newest().ID) })
		for _, s := range slots {
			switch {
			case len(s.cards) > 0 && !all:
				fetched.Existing = append(fetched.Existing, s.newest())
			case fetched.Sent == FetchLimit:
				fetched.More++
			default:
				fetched.Sent++
				if err := s.send(tx); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return fetched, err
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

func (g *Gate) slotsIn(tx *store.Tx, chat approval.Reach, asker approval.Person) ([]slot, error) {
	ids, err := tx.PendingIDs()
	if err != nil {
		return nil, err
	}
	var slots []slot
	for _, id := range ids {
		r, err := g.current(tx, id)
		if err != nil {
			return nil, err
		}
		route, routed := r.RouteTo(chat, tx.Directory(), g.config.Chats)
		if !r.Pending() || !routed || !asker.Covers(r.Project) {
			continue
		}
		cards, err := tx.CardsOf(id)
		if err != nil {
			return nil, err
		}
		slots = append(slots, slot{requestID: id, route: route, cards: slices.DeleteFunc(cards, func(c approval.Card) bool {
			return c.Chat != route.Chat || c.Moved || c.Failure != ""
		})})
	}
	return slots, nil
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
		return tx.EachPending(func(r *approval.Request) error { return moveCards(tx, r, from) })
	})
}

// moveCards sends a new card for each place in a chat that has moved, where messages have other ids.
func moveCards(tx *store.Tx, r *approval.Request, from approval.Place) error {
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
		if err := (slot{requestID: r.ID, route: route, cards: old}).send(tx); err != nil {
			return err
		}
	}
	return nil
}

// RunningChats names the chat services that deliver cards.
func (g *Gate) RunningChats() []string { return g.config.Chats }
