package mcpproxy

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/internal/util/strictjson"
)

// The methods that the proxy acts on. Every other one passes unread.
const (
	methodCall        = "tools/call"
	methodList        = "tools/list"
	methodListChanged = "notifications/tools/list_changed"
	methodCancelled   = "notifications/cancelled"
	methodProgress    = "notifications/progress"
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
)

// envelope is the outer object of a JSON-RPC message. An absent member is nil.
type envelope struct {
	ID     jsontext.Value `json:"id"`
	Method jsontext.Value `json:"method"`
	Params jsontext.Value `json:"params"`
	Result jsontext.Value `json:"result"`
	Error  jsontext.Value `json:"error"`
}

// params holds the parameters that the proxy reads, of whichever method.
type params struct {
	Name           jsontext.Value `json:"name"`
	Arguments      jsontext.Value `json:"arguments"`
	URI            jsontext.Value `json:"uri"`
	TaskID         jsontext.Value `json:"taskId"`
	Task           jsontext.Value `json:"task"`
	RequestID      jsontext.Value `json:"requestId"`
	RequestState   jsontext.Value `json:"requestState"`
	InputResponses jsontext.Value `json:"inputResponses"`
	Meta           struct {
		ProgressToken jsontext.Value `json:"progressToken"`
		// Version is set in the protocol's modern era, which has no handshake.
		Version jsontext.Value `json:"io.modelcontextprotocol/protocolVersion"`
	} `json:"_meta"`
}

// message is one JSON-RPC message. What is relayed is always line, never the parsed fields.
type message struct {
	envelope
	line   []byte
	id     identifier // empty in a notification
	method string     // empty in a response
	params params     // only in a client's message
}

func (m *message) isRequest() bool { return m.method != "" && m.id != "" }

// hasValidError reports whether a message has an error in JSON-RPC's form. A client drops one in any
// other, such as OAuth's, and goes on waiting.
func (m *message) hasValidError() bool {
	var failure struct {
		Code    *int64  `json:"code"`
		Message *string `json:"message"`
	}
	return decodeLoosely(m.Error, &failure) == nil && failure.Code != nil && failure.Message != nil
}

// errorMessage is the text of a message's error, or empty if it has none.
func (m *message) errorMessage() string {
	var failure rpcError
	_ = decodeLoosely(m.Error, &failure) // an error need not say why
	return failure.Message
}

// identifier is an id or a progress token, spelled so that two are equal whenever a peer could
// take one for the other. It is empty unless the value is a string or an integer.
type identifier string

func identify(value jsontext.Value) identifier {
	if value.Kind() == '"' {
		return identifier("s" + text(value))
	}
	number, err := strconv.ParseFloat(string(value), 64)
	isInteger := err == nil && number == math.Trunc(number)
	if !isInteger {
		return ""
	}
	if number == 0 {
		return "n0" // -0 too
	}
	return identifier("n" + strconv.FormatFloat(number, 'g', -1, 64))
}

// text is the content of a JSON string, and empty for any other value.
func text(value jsontext.Value) string {
	content, _ := jsontext.AppendUnquote(nil, value)
	return string(content)
}

func given(value jsontext.Value) bool { return len(value) > 0 && value.Kind() != 'n' }

// decodeLoosely accepts what the common parsers accept. It is never the basis of a decision to forward.
func decodeLoosely[T any](data []byte, into *T) error {
	return json.Unmarshal(data, into, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// oneLine turns the line breaks of valid JSON, which can only be white space, into spaces. Some
// readers end a line at a lone carriage return, and would find a second message inside the first.
func oneLine(data []byte) []byte {
	for _, lineBreak := range []byte("\r\n") {
		if bytes.IndexByte(data, lineBreak) >= 0 {
			data = bytes.ReplaceAll(data, []byte{lineBreak}, []byte(" "))
		}
	}
	return data
}

// parseServer reads a message from the server, which is trusted to mean what it says.
func parseServer(data []byte) (*message, error) {
	m := &message{line: oneLine(data)}
	if jsontext.Value(data).Kind() != '{' || decodeLoosely(data, &m.envelope) != nil {
		return nil, errors.New("not a JSON object")
	}
	m.id, m.method = identify(m.ID), text(m.Method)
	return m, nil
}

// parseClient accepts only a message that every server reads as the proxy does.
func parseClient(line []byte) (*message, error) {
	if err := strictjson.Check(line); err != nil {
		return nil, err
	}
	m := &message{line: oneLine(line)}
	if jsontext.Value(line).Kind() == '[' {
		return nil, errors.New("batches are not relayed; send each message on a line of its own")
	}
	if jsontext.Value(line).Kind() != '{' || json.Unmarshal(m.line, &m.envelope) != nil {
		return nil, errors.New("a message must be a JSON object")
	}
	if err := checkSpelling(m.line, "jsonrpc", "id", "method", "params", "result", "error"); err != nil {
		return nil, err
	}
	m.id, m.method = identify(m.ID), text(m.Method)
	if err := m.checkShape(); err != nil {
		return nil, err
	}
	malformed := m.Params != nil && json.Unmarshal(m.Params, &m.params) != nil
	if m.method != methodCall {
		return m, nil
	}
	if malformed {
		return nil, errors.New("the params of tools/call, and their _meta, must be objects")
	}
	if err := m.checkCall(); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *message) checkShape() error {
	answers := m.Result != nil || m.Error != nil
	switch {
	case m.Method == nil && !answers:
		return errors.New("a message needs a method, a result or an error")
	case m.Method == nil:
		return nil
	case answers:
		return errors.New("a message cannot be both a request and a response")
	case m.method == "":
		return errors.New("method must be a string that is not empty")
	case m.ID != nil && m.id == "":
		return errors.New("id must be a string or an integer")
	case m.method != methodCall && looseKey(m.method) == looseKey(methodCall):
		return fmt.Errorf("spell the method exactly %q", methodCall)
	}
	return nil
}

func (m *message) checkCall() error {
	switch {
	case m.id == "":
		return errors.New("tools/call needs an id")
	case text(m.params.Name) == "":
		return errors.New("tools/call needs the tool's name, as a string")
	case given(m.params.Arguments) && m.params.Arguments.Kind() != '{':
		return errors.New("arguments must be an object")
	case given(m.params.RequestState) && m.params.RequestState.Kind() != '"':
		return errors.New("requestState must be a string")
	}
	if err := checkSpelling(m.Params, "name", "arguments", "requestState", "inputResponses"); err != nil {
		return err
	}
	return checkDistinctKeys(m.line)
}

// arguments are the very bytes that a tools/call would carry to the server.
func (m *message) arguments() []byte {
	if !given(m.params.Arguments) {
		return []byte("{}")
	}
	return m.params.Arguments
}
