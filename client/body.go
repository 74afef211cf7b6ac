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

// post makes a call with a JSON body.
func post(path string, body any) (call, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(body) != nil { // only args can fail, and the encoder's error would quote them
		return call{}, refuse(http.StatusBadRequest, api.CodeMalformed, "args is not valid JSON; send the tool's arguments as one JSON object")
	}
	encoded.Truncate(encoded.Len() - len("\n"))
	if encoded.Len() > api.MaxBody {
		return call{}, refuse(http.StatusRequestEntityTooLarge, api.CodeTooLarge,
			fmt.Sprintf("the body is larger than %d MiB; send less in one call", api.MaxBody>>20))
	}
	return call{method: http.MethodPost, path: path, body: encoded.Bytes()}, nil
}

// keyed is post with a new idempotency key, which every try of the call shares.
func keyed(path string, body any) (call, error) {
	in, err := post(path, body)
	in.header = http.Header{"Idempotency-Key": {rand.Text()}}
	return in, err
}

// exactArgs refuses arguments that could reach the gate only in an altered form.
func exactArgs(args json.RawMessage) (json.RawMessage, error) {
	if len(args) == 0 {
		return json.RawMessage("{}"), nil
	}
	if !utf8.Valid(args) {
		return nil, errNotUTF8("args")
	}
	return args, nil
}

func submitCall(in api.Submission) (_ call, err error) {
	if in, err = exactSubmission(in); err != nil {
		return call{}, err
	}
	return keyed("/v1/requests", in)
}

func exactSubmission(in api.Submission) (_ api.Submission, err error) {
	if in.Args, err = exactArgs(in.Args); err != nil {
		return in, err
	}
	// The encoder would replace bad bytes, and a person would approve something else.
	for name, text := range map[string]string{
		"tool": in.Tool, "project": in.Project, "session": in.Session, "cwd": in.Cwd, "initiator": in.Initiator, "chat": in.Chat,
	} {
		if !utf8.ValidString(text) {
			return in, errNotUTF8(name)
		}
	}
	return in, nil
}

func claimCall(id string, args json.RawMessage) (call, error) {
	args, err := exactArgs(args)
	if err != nil {
		return call{}, err
	}
	return keyed(requestPath(id)+"/claim", api.Claim{Args: args})
}

func errNotUTF8(field string) error {
	return refuse(http.StatusBadRequest, api.CodeMalformed, field+" is not valid UTF-8, so it cannot be shown as it is; send it in that encoding")
}

func requestPath(id string) string { return "/v1/requests/" + segment(id) }

// segment keeps any id to one segment of a path. One that would vanish from it names nothing.
func segment(id string) string {
	if strings.Trim(id, "./") == "" {
		return "-"
	}
	return url.PathEscape(id)
}
