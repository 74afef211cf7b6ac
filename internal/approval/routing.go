package approval

import "slices"

// Binding returns what governs a chat for this request. A guest's private chat needs no binding
// for that guest's own requests.
func (r *Request) Binding(ref ChatRef, dir *Directory) Chat {
	binding := dir.Binding(ref)
	if !binding.Bound && r.Guest != 0 && ref.ID == r.Guest {
		return Chat{ChatRef: ref, Bound: true}
	}
	return binding
}

// Routes lists the chats that are asked about the request now.
func (r *Request) Routes(dir *Directory) []Route {
	var routes []Route
	add := func(ref ChatRef) {
		binding := r.Binding(ref, dir)
		listed := slices.ContainsFunc(routes, func(route Route) bool { return route.Chat == ref })
		if binding.Covers(r.Project) && !listed {
			routes = append(routes, Route{Chat: ref, Brief: binding.Brief})
		}
	}
	addPrivate := func(p Person) {
		if p.TelegramID != 0 {
			add(ChatRef{ID: p.TelegramID})
		}
	}
	deciders := r.Deciders(dir)

	if r.Chat.ID != 0 {
		add(dir.Current(r.Chat))
		for _, p := range deciders {
			if r.needsBeyondItsChat(p) {
				addPrivate(p)
			}
		}
		return routes
	}
	if len(deciders) == 1 {
		if addPrivate(deciders[0]); len(routes) > 0 {
			return routes
		}
	}
	for _, chat := range dir.Chats {
		if !chat.Private() {
			add(chat.ChatRef)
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
	initiator := Person{Name: r.Initiator, Guest: r.Guest != 0}
	return slices.ContainsFunc(r.Requirements, func(q Requirement) bool {
		isDefault := len(q.Approvers) == 0 && !q.ExcludeInitiator
		initiatorSuffices := r.Initiator != "" && q.Needs() == 1 && q.admits(initiator, r)
		return !isDefault && !initiatorSuffices && q.admits(p, r)
	})
}

// RouteTo returns the route by which a chat is asked about the request now, if it is.
func (r *Request) RouteTo(chat ChatRef, dir *Directory) (Route, bool) {
	routes := r.Routes(dir)
	if route, ok := find(routes, func(route *Route) bool { return route.Chat == chat }); ok {
		return route, true
	}
	// What is sent to a whole group may be fetched into any topic that shares the group's binding.
	whole := ChatRef{ID: chat.ID}
	route, ok := find(routes, func(route *Route) bool { return route.Chat == whole })
	if !ok || r.Chat.ID != 0 || dir.Binding(chat).ChatRef != whole {
		return Route{}, false
	}
	return Route{Chat: chat, Brief: route.Brief}, true
}
