package mcpproxy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/util/strictjson"
)

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

type content struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type toolResult struct {
	ResultType string    `json:"resultType,omitempty"`
	Content    []content `json:"content"`
	IsError    bool      `json:"isError"`
}

type response struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   jsontext.Value `json:"error,omitzero"`
}

// encode is for the proxy's own types, which cannot fail to encode.
func encode[T any](value T) []byte {
	data, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return data
}

func errorReply(id jsontext.Value, code int, why string) []byte {
	return encode(response{JSONRPC: "2.0", ID: id, Error: encode(rpcError{Code: code, Message: why})})
}

// withValidError is a server's response, with an error that is not in JSON-RPC's form put into that form.
func withValidError(m *message) *message {
	if !given(m.Error) {
		return m
	}
	return errorAnswer(m, encode(rpcError{Code: jsonrpc.CodeInternalError, Message: fmt.Sprintf("The MCP server failed: %.500s", m.Error)}))
}

// errorAnswer is a response with this error, and with the id of m.
func errorAnswer(m *message, failure jsontext.Value) *message {
	line := oneLine(encode(response{JSONRPC: "2.0", ID: m.ID, Error: failure}))
	return &message{envelope: envelope{ID: m.ID, Error: failure}, line: line, id: m.id}
}

// failureReply tells the client why its request has no answer from the server. For a tool call
// that is a result, which clients show to the model, unless the client expects a task in its place.
func failureReply(request *message, why string) []byte {
	why = "Assent: " + why
	if request.method != methodCall || given(request.params.Task) {
		return errorReply(request.ID, jsonrpc.CodeInternalError, why)
	}
	result := toolResult{Content: []content{{Type: "text", Text: why}}, IsError: true}
	if given(request.params.Meta.Version) {
		result.ResultType = "complete"
	}
	return encode(response{JSONRPC: "2.0", ID: request.ID, Result: encode(result)})
}

// rejection answers a line that was not relayed. A nil id is written as null.
func rejection(id jsontext.Value, cause error) []byte {
	code := jsonrpc.CodeInvalidRequest
	if errors.Is(cause, strictjson.ErrMalformed) {
		code = jsonrpc.CodeParseError
	}
	return errorReply(id, code, "Assent did not relay this message: "+cause.Error())
}

// explain words an error from the gate's client for the model.
func explain(err error) string {
	if no, ok := errors.AsType[*client.NotApprovedError](err); ok {
		return no.Error()
	}
	cause := "The call did not run: " + strings.TrimSuffix(err.Error(), ".") + "."
	if errors.Is(err, client.ErrUnreachable) {
		return cause + " Tell the user to start the gate with `assent serve`, or at every login with `assent service install`."
	}
	return cause
}

func stillPending(r api.Request) string {
	return "This call is still pending as request " + r.ID + ", and has not run. " +
		"Call again with exactly the same arguments to keep waiting: it runs only on such a call, once approved."
}
