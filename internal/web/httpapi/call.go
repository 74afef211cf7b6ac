package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"

	strict "github.com/go-json-experiment/json"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/admission"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/util/strictjson"
)

// call is one HTTP exchange.
type call struct {
	w         http.ResponseWriter
	r         *http.Request
	token     approval.Token
	directory *approval.Directory // set for an admin's route, as it was when the caller was admitted
	query     url.Values
	body      []byte            // until it is decoded
	bodyRead  bool              // to its end
	ticket    *admission.Ticket // nil unless the call is in a room
	unvouch   func()
}

// decode fills a struct from the body, whatever its Content-Type. Errors name fields, never values.
// It lets go of the body, which a wait would otherwise keep.
func (c *call) decode(into any) error {
	body := c.body
	c.body = nil
	switch err := strictjson.Check(body); {
	case errors.Is(err, strictjson.ErrTooDeep):
		return approval.Refuse(api.CodeTooDeep, "%v", err)
	case errors.Is(err, strictjson.ErrDuplicateKey):
		return approval.Refuse(api.CodeDuplicateKey, "%v", err)
	case err != nil:
		return approval.Refuse(api.CodeMalformed, "%v; the body must be one JSON object", err)
	case bytes.TrimSpace(body)[0] != '{':
		return approval.Refuse(api.CodeInvalid, "the body must be a JSON object; GET /openapi.json lists its fields")
	}
	err := strict.Unmarshal(body, into, strict.RejectUnknownMembers(true))
	wrong, ok := errors.AsType[*strict.SemanticError](err)
	if !ok {
		return err
	}
	field := quotable(wrong.JSONPointer.LastToken())
	if errors.Is(err, strict.ErrUnknownName) {
		return approval.Refuse(api.CodeInvalid, "unknown field %q; names are case-sensitive, and GET /openapi.json lists them", field)
	}
	return approval.Refuse(api.CodeInvalid, "%s must be %s", field, spellingOf(wrong.GoType))
}

func spellingOf(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[api.Duration]():
		return `a positive duration with a unit, as a string such as "90s" or "10m"`
	case reflect.TypeFor[bool]():
		return "true or false"
	case reflect.TypeFor[[]string]():
		return "a list of strings"
	case reflect.TypeFor[api.Submission](), reflect.TypeFor[api.Report]():
		return "an object"
	default:
		return "a string"
	}
}

func (c *call) reply(status int, body any) error { return c.send(status, jsonMedia, body) }

// send returns an error only if it has written nothing.
func (c *call) send(status int, media string, body any) error {
	return encode(replyWriter{c, status, media}, body)
}

// replyWriter sends what it is given as a whole reply. An encoder writes once, so this spares a copy.
type replyWriter struct {
	call   *call
	status int
	media  string
}

func (w replyWriter) Write(encoded []byte) (int, error) {
	c := w.call
	if c.ticket != nil {
		c.ticket.EndTurn()
	}
	header := c.w.Header()
	header.Set("Content-Type", w.media)
	header.Set("Content-Length", strconv.Itoa(len(encoded)))
	if c.r.ContentLength != 0 && !c.bodyRead {
		header.Set("Connection", "close") // or net/http would wait for the unread body before it answers
	}
	c.w.WriteHeader(w.status)
	// The room is given back before the last byte, so that the client's next call finds it free.
	last := len(encoded) - 1
	_, _ = c.w.Write(encoded[:last]) // a client that has gone cannot be told
	c.leave()
	_, _ = c.w.Write(encoded[last:])
	return len(encoded), nil
}

// encode writes one line.
func encode(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
