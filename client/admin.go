package client

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/assent/assent/api"
)

// The methods in this file need an admin's token. None repeats a change that may have arrived: a
// second try could undo what another admin did meanwhile, or make a credential that nobody holds.

// People lists everyone who is enrolled. It needs an admin's token.
func (c *Client) People(ctx context.Context) ([]api.Person, error) {
	return listAll[api.Person](ctx, c, "/v1/people")
}

// SetPerson enrols someone, or changes them. It needs an admin's token.
func (c *Client) SetPerson(ctx context.Context, name string, change api.PersonChange) (api.PersonUpdate, error) {
	in := sendOnce(personPath(name), change, change.Projects)
	in.method = http.MethodPut
	update, err := fetch[api.PersonUpdate](ctx, c, in)
	return expect(c, update, err, update.After != nil)
}

// RemovePerson ends an enrolment, with that person's tokens and grants. It needs an admin's token.
func (c *Client) RemovePerson(ctx context.Context, name string) (api.PersonUpdate, error) {
	update, err := fetch[api.PersonUpdate](ctx, c, deleteOnce(personPath(name)))
	return expect(c, update, err, update.Before != nil)
}

// StartPairing makes a code that enrols a chat account under a name. It needs an admin's token.
func (c *Client) StartPairing(ctx context.Context, name string, terms api.PairingTerms) (api.Pairing, error) {
	pairing, err := fetch[api.Pairing](ctx, c, sendOnce(personPath(name)+"/pairing", terms, terms.Projects))
	return expect(c, pairing, err, pairing.Code != "")
}

// StartLogin makes a link that signs one browser in to the web inbox as a person. If the gate has no
// public URL, the Link is to the address that this client uses. It needs an admin's token.
func (c *Client) StartLogin(ctx context.Context, name string) (api.Login, error) {
	login, err := fetch[api.Login](ctx, c, sendOnce(personPath(name)+"/login", struct{}{}, nil))
	if login.Link == "" {
		login.Link = c.urls[c.node.Load()] + login.Path
	}
	return expect(c, login, err, login.Path != "")
}

// Chats lists the bound chats and topics. It needs an admin's token.
func (c *Client) Chats(ctx context.Context) ([]api.Chat, error) {
	return listAll[api.Chat](ctx, c, "/v1/chats")
}

// AddChat binds a chat or topic with exactly these limits. It needs an admin's token.
func (c *Client) AddChat(ctx context.Context, binding api.ChatBinding) (api.BoundChat, error) {
	bound, err := fetch[api.BoundChat](ctx, c, sendOnce("/v1/chats", binding, binding.Projects))
	return expect(c, bound, err, bound.Place != "")
}

// RemoveChat unbinds a chat or topic, and returns the bindings that ended. It needs an admin's token.
func (c *Client) RemoveChat(ctx context.Context, place string) ([]api.Chat, error) {
	ended, err := fetch[api.List[api.Chat]](ctx, c, deleteOnce("/v1/chats?chat="+url.QueryEscape(place)))
	return expect(c, ended.Items, err, len(ended.Items) > 0)
}

// Tokens lists the tokens and the browsers' sign-ins, without their secrets. It needs an admin's token.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	return listAll[api.Token](ctx, c, "/v1/tokens")
}

// CreateToken makes a token, whose Secret cannot be had again. After ErrUnreachable, look in Tokens
// for one that was made all the same. It needs an admin's token.
func (c *Client) CreateToken(ctx context.Context, spec api.TokenSpec) (api.NewToken, error) {
	made, err := fetch[api.NewToken](ctx, c, sendOnce("/v1/tokens", spec, spec.Projects))
	return expect(c, made, err, made.Secret != "")
}

// RevokeToken ends a token or a sign-in, and returns it. It needs an admin's token.
func (c *Client) RevokeToken(ctx context.Context, id string) (api.Token, error) {
	revoked, err := fetch[api.Token](ctx, c, deleteOnce("/v1/tokens/"+segment(id)))
	return expect(c, revoked, err, revoked.ID != "")
}

func personPath(name string) string { return "/v1/people/" + segment(name) }

// sendOnce is post for a change that names these projects. The encoder would turn one that is not
// UTF-8 into another project.
func sendOnce(path string, body any, projects []string) call {
	if slices.ContainsFunc(projects, func(project string) bool { return !utf8.ValidString(project) }) {
		return call{invalid: errNotUTF8("project")}
	}
	in := post(path, body)
	in.once = true
	return in
}

func deleteOnce(path string) call { return call{method: http.MethodDelete, path: path, once: true} }

// expect keeps any other server's 200 from passing for a change that was made.
func expect[T any](c *Client, value T, err error, complete bool) (T, error) {
	var none T
	if err != nil {
		return none, err
	}
	if !complete {
		return none, c.notAGate(http.StatusOK)
	}
	return value, nil
}
