package client

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/assent/assent/api"
)

// get makes a call that reads.
func get(path string) call { return call{method: http.MethodGet, path: path} }

// post makes a call with a JSON body. If the gate would refuse the body, the call is invalid.
func post(path string, body any) call {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil { // only args can fail, and the encoder's error would quote them
		return call{invalid: refuse(http.StatusBadRequest, api.CodeMalformed, "args is not valid JSON; send the tool's arguments as one JSON object")}
	}
	encoded.Truncate(encoded.Len() - len("\n"))
	if encoded.Len() > api.MaxBody {
		return call{invalid: refuse(http.StatusRequestEntityTooLarge, api.CodeTooLarge,
			fmt.Sprintf("the body is larger than %d MiB; send less in one call", api.MaxBody>>20))}
	}
	return call{method: http.MethodPost, path: path, body: encoded.Bytes()}
}

// postKeyed is post for a body that carries a submission's fields. It adds a new idempotency key,
// which every try of the call shares. The call is invalid if one of those fields is not UTF-8:
// the encoder would replace the bad bytes, and a person would approve something else.
func postKeyed(s api.Submission, path string, body any) call {
	if !utf8.Valid(s.Args) {
		return call{invalid: errNotUTF8("args")}
	}
	texts := map[string]string{"tool": s.Tool, "project": s.Project, "session": s.Session, "cwd": s.Cwd, "initiator": s.Initiator, "chat": s.Chat}
	for name, text := range texts {
		if !utf8.ValidString(text) {
			return call{invalid: errNotUTF8(name)}
		}
	}
	in := post(path, body)
	in.header = http.Header{"Idempotency-Key": {rand.Text()}}
	return in
}

// argsOrEmpty turns absent arguments into an empty object.
func argsOrEmpty(args json.RawMessage) json.RawMessage {
	if len(args) == 0 {
		return json.RawMessage("{}")
	}
	return args
}

func submitCall(s api.Submission) call {
	s.Args = argsOrEmpty(s.Args)
	return postKeyed(s, "/v1/requests", s)
}

func claimCall(id string, args json.RawMessage) call {
	return postKeyed(api.Submission{Args: args}, requestPath(id)+"/claim", api.Claim{Args: argsOrEmpty(args)})
}

func errNotUTF8(field string) error {
	return refuse(http.StatusBadRequest, api.CodeMalformed, field+" is not valid UTF-8, so it cannot be shown as it is; send it in that encoding")
}

func requestPath(id string) string { return "/v1/requests/" + segment(id) }

// segment escapes an id as one segment of a path. An id such as "..", which would vanish from the
// path, becomes one that names nothing.
func segment(id string) string {
	if strings.Trim(id, "./") == "" {
		return "-"
	}
	return url.PathEscape(id)
}
