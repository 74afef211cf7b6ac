package approval

import (
	"time"

	"github.com/assent/assent/api"
)

// ErrBadToken refuses a token that is unknown, revoked or out of date.
func ErrBadToken() error {
	return Refuse(api.CodeUnauthorized,
		"this gate does not know that token, or it was revoked; make one with `assent tokens create` on the gate's machine")
}

// ErrNoRequest refuses an id that names no request, or none that the caller may know of.
func ErrNoRequest() error {
	return Refuse(api.CodeNotFound, "there is no request with that id; list them with `assent pending`")
}

// RequireAgent refuses a person's token.
func (t Token) RequireAgent() error {
	if t.Agent == "" {
		return Refuse(api.CodeForbidden,
			"this is a person's token, which must never be in an agent's hands; use one from `assent tokens create --agent NAME`")
	}
	return nil
}

// RequirePerson refuses an agent's token.
func (t Token) RequirePerson() error {
	if t.Person == "" {
		return Refuse(api.CodeForbidden,
			"this is an agent's token, and only a person may do that; use one from `assent tokens create --person NAME`")
	}
	return nil
}

// CheckToken refuses a token that has been revoked, or has run out, since it was looked up.
func (d *Directory) CheckToken(id string, now time.Time) error {
	token, known := d.Token(id)
	if !known || !token.Valid(now) {
		return ErrBadToken()
	}
	return nil
}
