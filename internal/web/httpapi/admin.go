package httpapi

import (
	"net/http"
	"reflect"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/directory"
)

var (
	nameParam = param{name: "name", in: inPath, doc: "The person's name, in any letter case."}
	// A chat is not part of the path, since a proxy may decode the slash that some ids hold.
	chatParam = param{name: "chat", in: inQuery, required: true, doc: "SERVICE:ID, or SERVICE:ID:TOPIC."}
)

func (s *server) adminRoutes() []route {
	ok := func(meaning string) map[int]string { return map[int]string{http.StatusOK: meaning} }
	update, chats := reflect.TypeFor[api.PersonUpdate](), reflect.TypeFor[api.List[api.Chat]]()
	named, notFound := []param{nameParam, surfaceParam}, []api.Code{api.CodeNotFound}
	return []route{{
		method: http.MethodGet, path: "/v1/people", name: "listPeople", summary: "List the enrolled people",
		access: adminOnly,
		reply:  reflect.TypeFor[api.List[api.Person]](), success: ok("All of them, oldest first."),
		handle: func(c *call) error { return replyWhole(c, c.directory.WirePeople()) },
	}, {
		method: http.MethodPut, path: "/v1/people/{name}", name: "setPerson", summary: "Enrol someone, or change them",
		access: adminOnly, params: named, body: reflect.TypeFor[api.PersonChange](),
		reply: update, success: ok("What changed."), refuses: notFound,
		handle: s.administer(setPerson),
	}, {
		method: http.MethodDelete, path: "/v1/people/{name}", name: "removePerson", summary: "End an enrolment",
		access: adminOnly, params: named,
		reply: update, success: ok("What changed."), refuses: notFound,
		handle: s.administer(removePerson),
	}, {
		method: http.MethodPost, path: "/v1/people/{name}/pairing", name: "startPairing", summary: "Make a code that enrols a chat account",
		access: adminOnly, params: named, body: reflect.TypeFor[api.PairingTerms](),
		reply: reflect.TypeFor[api.Pairing](), success: ok("The code, which replaces any earlier one for that name."),
		refuses: []api.Code{api.CodeNotOffered},
		handle:  s.administer(s.startPairing),
	}, {
		method: http.MethodPost, path: "/v1/people/{name}/login", name: "startLogin", summary: "Make a link into the web inbox",
		access: adminOnly, params: named,
		reply: reflect.TypeFor[api.Login](), success: ok("The link, which replaces any earlier one of that person's."),
		refuses: []api.Code{api.CodeNotFound, api.CodeNotOffered},
		handle:  s.administer(s.startLogin),
	}, {
		method: http.MethodGet, path: "/v1/chats", name: "listChats", summary: "List the bound chats",
		access: adminOnly,
		reply:  chats, success: ok("All of them."),
		handle: func(c *call) error { return replyWhole(c, c.directory.WireChats()) },
	}, {
		method: http.MethodPost, path: "/v1/chats", name: "addChat", summary: "Bind a chat or topic, or set its limits",
		access: adminOnly, params: []param{surfaceParam}, body: reflect.TypeFor[api.ChatBinding](),
		reply: reflect.TypeFor[api.BoundChat](), success: ok("The chat, now bound."),
		handle: s.administer(addChat),
	}, {
		method: http.MethodDelete, path: "/v1/chats", name: "removeChat", summary: "Unbind a chat or topic",
		access: adminOnly, params: []param{chatParam, surfaceParam},
		reply: chats, success: ok("The bindings that ended. A group's topics end with it."), refuses: notFound,
		handle: s.administer(removeChat),
	}, {
		method: http.MethodGet, path: "/v1/tokens", name: "listTokens", summary: "List the tokens and sign-ins, without their secrets",
		access: adminOnly,
		reply:  reflect.TypeFor[api.List[api.Token]](), success: ok("All of them, oldest first."),
		handle: func(c *call) error { return replyWhole(c, c.directory.WireTokens(s.Clock.Now())) },
	}, {
		method: http.MethodPost, path: "/v1/tokens", name: "createToken", summary: "Make a token for an agent or a person",
		access: adminOnly, params: []param{surfaceParam}, body: reflect.TypeFor[api.TokenSpec](),
		reply: reflect.TypeFor[api.NewToken](), success: ok("The token, with its secret this once."), refuses: notFound,
		handle: s.administer(createToken),
	}, {
		method: http.MethodDelete, path: "/v1/tokens/{id}", name: "revokeToken", summary: "End a token or a sign-in",
		access: adminOnly, params: []param{idParam, surfaceParam},
		reply: reflect.TypeFor[api.Token](), success: ok("The token that was revoked."), refuses: notFound,
		handle: s.administer(revokeToken),
	}}
}

func replyWhole[T any](c *call, items []T) error {
	return c.reply(http.StatusOK, api.List[T]{Items: items})
}

// administer makes a change in the caller's name, and replies with its result.
func (s *server) administer(change func(*call, directory.Administration) (any, error)) func(*call) error {
	return func(c *call) error {
		who, err := c.who()
		if err != nil {
			return err
		}
		result, err := change(c, s.Keeper.Administer(who, services.Namings()))
		if err != nil {
			return err
		}
		return c.reply(http.StatusOK, result)
	}
}

func setPerson(c *call, admin directory.Administration) (any, error) {
	var change api.PersonChange
	if err := c.decode(&change); err != nil {
		return nil, err
	}
	return admin.SetPerson(c.r.Context(), c.value(nameParam), change)
}

func removePerson(c *call, admin directory.Administration) (any, error) {
	return admin.RemovePerson(c.r.Context(), c.value(nameParam))
}

func addChat(c *call, admin directory.Administration) (any, error) {
	var binding api.ChatBinding
	if err := c.decode(&binding); err != nil {
		return nil, err
	}
	return admin.AddChat(c.r.Context(), binding)
}

func removeChat(c *call, admin directory.Administration) (any, error) {
	ended, err := admin.RemoveChat(c.r.Context(), c.value(chatParam))
	return api.List[api.Chat]{Items: ended}, err
}

func createToken(c *call, admin directory.Administration) (any, error) {
	var spec api.TokenSpec
	if err := c.decode(&spec); err != nil {
		return nil, err
	}
	return admin.CreateToken(c.r.Context(), spec)
}

func revokeToken(c *call, admin directory.Administration) (any, error) {
	return admin.RevokeToken(c.r.Context(), c.value(idParam))
}
