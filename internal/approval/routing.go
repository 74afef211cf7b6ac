package approval

import "slices"

// Binding returns what governs a chat for this request. A guest's private chat needs no binding
// for that guest's own requests, though if they have enrolled since, it covers no more than they do.
func (r *Request) Binding(ref Place, dir *Directory) Chat {
	binding := dir.Binding(ref)
	if !binding.Bound && !r.Guest.IsZero() && ref.Owner() == r.Guest {
		owner, _ := dir.PersonByAccount(r.Guest)
		return Chat{Place: ref, Private: true, Bound: true, Projects: owner.Projects}
	}
	return binding
}

// Routes lists the chats that are asked about the request now, on the services that are running.
func (r *Request) Routes(dir *Directory, running []string) []Route {
	var routes []Route
	add := func(ref Place) {
		binding := r.Binding(ref, dir)
		listed := slices.ContainsFunc(routes, func(route Route) bool { return route.Chat == ref })
		if binding.Covers(r.Project) && !listed && slices.Contains(running, ref.Service) {
			routes = append(routes, Route{Chat: ref, Brief: binding.Brief})
		}
	}
	addPrivate := func(p Person) {
		for _, account := range p.Accounts {
			add(account.Place())
		}
	}
	deciders := r.Deciders(dir)

	if r.Question.TurnEnded {
		for _, p := range deciders {
			addPrivate(p)
		}
		return routes
	}
	if !r.Chat.IsZero() {
		add(dir.Current(r.Chat))
		for _, p := range deciders {
			if r.needsBeyondItsChat(p) {
				addPrivate(p)
			}
		}
		return routes
	}
	if len(deciders) == 1 {
		addPrivate(deciders[0])
		if len(routes) > 0 {
			return routes
		}
	}
	for _, chat := range dir.Chats {
		if !chat.Private {
			add(chat.Place)
		}
	}
	for _, p := range deciders {
		addPrivate(p)
	}
	return routes
}

// needsBeyondItsChat reports whether a rule calls on someone other than the initiator, who cannot
// be assumed to read the chat that the request came from.
func (r *Request) needsBeyondItsChat(p Person) bool {
	if r.initiatedBy(p) {
		return false
	}
	initiator := Person{Name: r.Initiator, Guest: !r.Guest.IsZero()}
	return slices.ContainsFunc(r.Requirements, func(q Requirement) bool {
		isDefault := len(q.Approvers) == 0 && !q.ExcludeInitiator
		initiatorSuffices := r.Initiator != "" && q.Needs() == 1 && q.admits(initiator, r)
		return q.admitsByEscalation(p, r) || (!isDefault && !initiatorSuffices && q.admits(p, r))
	})
}

// RoutesOwed lists the routes that need a card, so that everyone who may decide now has one. A group
// is owed one only for the sake of someone with no private chat, and only if no group has a card.
func (r *Request) RoutesOwed(routes []Route, cards []Card, dir *Directory) []Route {
	isPrivate := func(place Place) bool { return r.Binding(place, dir).Private }
	current := slices.DeleteFunc(slices.Clone(cards), func(c Card) bool { return c.Outdated(r) })
	groupHasCard := slices.ContainsFunc(current, func(c Card) bool {
		return !isPrivate(c.Chat) && r.Binding(c.Chat, dir).Covers(r.Project)
	})
	someoneLacksChat := slices.ContainsFunc(r.Deciders(dir), func(p Person) bool {
		return !slices.ContainsFunc(routes, func(route Route) bool { return slices.Contains(p.Accounts, route.Chat.Owner()) })
	})
	var owed []Route
	for _, route := range routes {
		hasCard := slices.ContainsFunc(current, func(c Card) bool { return c.Chat.Whole() == route.Chat.Whole() })
		needed := isPrivate(route.Chat) || (someoneLacksChat && !groupHasCard)
		if needed && !hasCard {
			owed = append(owed, route)
		}
	}
	return owed
}

// Reach is the places that a command in a chat is about.
type Reach struct {
	Place
	// Topics adds all of the chat's topics, for a command that cannot be given inside one.
	Topics bool
}

// Includes reports whether a place is within reach.
func (r Reach) Includes(place Place) bool {
	return place == r.Place || (r.Topics && place.Whole() == r.Place)
}

// RouteTo returns the route by which a chat is asked about the request now, if it is.
func (r *Request) RouteTo(chat Reach, dir *Directory, running []string) (Route, bool) {
	routes := r.Routes(dir, running)
	if route, ok := find(routes, func(route *Route) bool { return chat.Includes(route.Chat) }); ok {
		return route, true
	}
	// What is sent to a whole group may be fetched into any topic that shares the group's binding.
	whole := chat.Whole()
	route, ok := find(routes, func(route *Route) bool { return route.Chat == whole })
	if !ok || !r.Chat.IsZero() || dir.Binding(chat.Place).Place != whole {
		return Route{}, false
	}
	return Route{Chat: chat.Place, Brief: route.Brief}, true
}
