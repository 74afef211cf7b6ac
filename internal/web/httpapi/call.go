package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"reflect"
	"strconv"

	strict "github.com/go-json-experiment/json"

	"github.com/assent/assent/api"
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
	body      []byte // nil until it has been read whole
}

func (c *call) readBody() error {
	if c.r.ContentLength > api.MaxBody {
		return errTooLarge()
	}
	if c.r.ContentLength == 0 {
		return nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, api.MaxBody))
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return errTooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return approval.Refuse(api.CodeTooSlow, "the body did not arrive in time; send it again")
	case err != nil:
		return approval.Refuse(api.CodeMalformed, "the body broke off before its end; send it again")
	}
	c.body = body
	return nil
}

func errTooLarge() error {
	return approval.Refuse(api.CodeTooLarge, "the body is larger than %d MiB; send less in one call", api.MaxBody>>20)
}

// decode fills a struct from the body, whatever its Content-Type. Errors name fields, never values.
func (c *call) decode(into any) error {
	switch err := strictjson.Check(c.body); {
	case errors.Is(err, strictjson.ErrTooDeep):
		return approval.Refuse(api.CodeTooDeep, "%v", err)
	case errors.Is(err, strictjson.ErrDuplicateKey):
		return approval.Refuse(api.CodeDuplicateKey, "%v", err)
	case err != nil:
		return approval.Refuse(api.CodeMalformed, "%v; the body must be one JSON object", err)
	case bytes.TrimSpace(c.body)[0] != '{':
		return approval.Refuse(api.CodeInvalid, "the body must be a JSON object; GET /openapi.json lists its fields")
	}
	err := strict.Unmarshal(c.body, into, strict.RejectUnknownMembers(true))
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
	var encoded bytes.Buffer
	if err := encode(&encoded, body); err != nil {
		return err
	}
	header := c.w.Header()
	header.Set("Content-Type", media)
	header.Set("Content-Length", strconv.Itoa(encoded.Len()))
	if c.r.ContentLength != 0 && c.body == nil {
		header.Set("Connection", "close") // or net/http would wait for the unread body before it answers
	}
	c.w.WriteHeader(status)
	_, _ = c.w.Write(encoded.Bytes()) // a client that has gone cannot be told
	return nil
}

// encode writes one line.
func encode(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
