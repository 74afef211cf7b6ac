package httpapi

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	strict "github.com/go-json-experiment/json"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/util/strictjson"
)

const maxBatch = 100

// The error codes of JSON-RPC 2.0. The last is from the range that it leaves to servers.
const (
	rpcParseError     = -32700
	rpcInvalidRequest = -32600
	rpcNoMethod       = -32601
	rpcInvalidParams  = -32602
	rpcInternalError  = -32603
	rpcRefused        = -32000
)

type rpcCall struct {
	Version string          `json:"jsonrpc"`
	Method  *string         `json:"method"`
	Params  json.RawMessage `json:"params"`
	ID      json.RawMessage `json:"id"` // as it was written; nil in a notification
}

type rpcError struct {
	Code    int          `json:"code"`
	Message string       `json:"message"`
	Data    rpcErrorData `json:"data"`
}

type rpcErrorData struct {
	Code api.Code `json:"code" doc:"The code that a REST route would give."`
}

func (e *rpcError) Error() string { return e.Message }

func rpcFail(number int, code api.Code, format string, args ...any) *rpcError {
	return &rpcError{Code: number, Message: fmt.Sprintf(format, args...), Data: rpcErrorData{Code: code}}
}

func (s *server) rpc(c *call) error {
	calls, batch, problem := splitCalls(c.body)
	if err := c.token.RequirePerson(); err != nil {
		// The gate refuses each call too, which puts an agent's attempt to decide on record.
		s.answerAll(c, calls, &rpcWriter{out: bufio.NewWriter(io.Discard)})
		return err
	}
	c.ticket.EndTurn() // the replies are written as they are made
	c.w.Header().Set("Content-Type", jsonMedia)
	w := &rpcWriter{out: bufio.NewWriter(c.w), batch: batch}
	if problem != nil {
		w.fail(nil, problem)
	}
	s.answerAll(c, calls, w)
	if w.replies == 0 {
		c.w.Header().Del("Content-Type")
		c.w.WriteHeader(http.StatusNoContent)
	}
	_ = w.out.Flush() // a client that has gone cannot be told
	return nil
}

func splitCalls(body []byte) (calls []json.RawMessage, batch bool, problem *rpcError) {
	if err := strictjson.Check(body); err != nil {
		code := api.CodeMalformed
		if errors.Is(err, strictjson.ErrTooDeep) {
			code = api.CodeTooDeep
		} else if errors.Is(err, strictjson.ErrDuplicateKey) {
			code = api.CodeDuplicateKey
		}
		return nil, false, rpcFail(rpcParseError, code, "%v", err)
	}
	if bytes.TrimSpace(body)[0] != '[' {
		return []json.RawMessage{body}, false, nil
	}
	calls = elements(body, maxBatch+1)
	if len(calls) == 0 || len(calls) > maxBatch {
		return nil, false, rpcFail(rpcInvalidRequest, api.CodeInvalid, "a batch must hold from 1 to %d calls; none of these was run", maxBatch)
	}
	return calls, true, nil
}

// elements returns the start of an array that is known to be well formed.
func elements(array []byte, most int) (first []json.RawMessage) {
	decoder := json.NewDecoder(bytes.NewReader(array))
	_, err := decoder.Token()
	for err == nil && decoder.More() && len(first) < most {
		var element json.RawMessage
		err = decoder.Decode(&element)
		first = append(first, element)
	}
	return first
}

// parseCall keeps the id of a call that is wrong in another way, so that its error can be matched to it.
func parseCall(text json.RawMessage) (in rpcCall, problem *rpcError) {
	var members map[string]json.RawMessage
	if json.Unmarshal(text, &members) != nil {
		return in, rpcFail(rpcInvalidRequest, api.CodeInvalid, "a call must be an object with jsonrpc, method, params and id")
	}
	id := members["id"]
	if id != nil && bytes.ContainsAny(id[:1], "{[tf") {
		return in, rpcFail(rpcInvalidRequest, api.CodeInvalid, "id must be a string, a number or null")
	}
	err := strict.Unmarshal(text, &in, strict.RejectUnknownMembers(true))
	wellFormed := err == nil && in.Version == "2.0" && in.Method != nil
	in.ID, in.Params = id, members["params"]
	if string(in.Params) == "null" {
		in.Params = nil
	}
	switch {
	case !wellFormed:
		return in, rpcFail(rpcInvalidRequest, api.CodeInvalid, `a call needs "jsonrpc": "2.0" and a method's name, and may have only params and id besides`)
	case in.Params != nil && !bytes.ContainsAny(in.Params[:1], "{["):
		return in, rpcFail(rpcInvalidRequest, api.CodeInvalid, "params must be an object or an array")
	}
	return in, nil
}

// answerAll runs calls one after another.
func (s *server) answerAll(c *call, calls []json.RawMessage, w *rpcWriter) {
	for _, text := range calls {
		in, problem := parseCall(text)
		if problem != nil {
			w.fail(in.ID, problem)
			continue
		}
		result := &rpcResult{w: w, id: in.ID}
		err := s.runMethod(c, in, result)
		switch {
		case err != nil && result.begun:
			_ = s.rpcErrorOf(c, err) // for its log entry
			return                   // the reply stays unfinished, so that no client takes part of a list for all of it
		case err != nil:
			if problem := s.rpcErrorOf(c, err); in.ID != nil {
				w.fail(in.ID, problem)
			}
		}
	}
	if w.batch && w.replies > 0 {
		w.write("]")
	}
}

// rpcErrorOf leaves the text of a fault to the log.
func (s *server) rpcErrorOf(c *call, err error) *rpcError {
	if problem, ok := errors.AsType[*rpcError](err); ok {
		return problem
	}
	switch code := approval.CodeOf(err); code {
	case "":
		if c.r.Context().Err() == nil {
			s.logFault(c, err)
		}
		return rpcFail(rpcInternalError, api.CodeUnavailable, "the gate could not read or save its state; %s", faultAdvice(err))
	case api.CodeInvalid:
		return rpcFail(rpcInvalidParams, code, "%v", err)
	case api.CodeNotFound, api.CodeEnded:
		return rpcFail(rpcRefused, code, "no pending approval found: %v", err)
	default:
		return rpcFail(rpcRefused, code, "%v", err)
	}
}

// rpcWriter streams replies, since a list holds the whole arguments of each of its requests.
type rpcWriter struct {
	out     *bufio.Writer // keeps its first error
	batch   bool
	replies int
}

func (w *rpcWriter) write(text string) { _, _ = w.out.WriteString(text) }

// begin writes a reply up to the value of its result or its error.
func (w *rpcWriter) begin(id json.RawMessage, member string) {
	w.replies++
	if w.replies > 1 {
		w.write(",")
	} else if w.batch {
		w.write("[")
	}
	w.write(`{"jsonrpc":"2.0","id":` + cmp.Or(string(id), "null") + `,"` + member + `":`)
}

func (w *rpcWriter) value(value any) error {
	var line bytes.Buffer
	if err := encode(&line, value); err != nil {
		return err
	}
	_, err := w.out.Write(bytes.TrimSuffix(line.Bytes(), []byte("\n")))
	return err
}

func (w *rpcWriter) fail(id json.RawMessage, problem *rpcError) {
	w.begin(id, "error")
	_ = w.value(problem) // a client that has gone cannot be told
	w.write("}")
}

// rpcResult is where a method puts its result. For a notification it writes nothing.
type rpcResult struct {
	w     *rpcWriter
	id    json.RawMessage
	begun bool
}

func (r *rpcResult) write(before string, item *rpcApproval, after string) (err error) {
	if r.id == nil {
		return nil
	}
	if !r.begun {
		r.begun = true
		r.w.begin(r.id, "result")
	}
	if r.w.write(before); item != nil {
		err = r.w.value(item)
	}
	r.w.write(after)
	return err
}

func (r *rpcResult) one(item *rpcApproval) error { return r.write("", item, "}") }

func (r *rpcResult) add(item *rpcApproval) error {
	if r.begun {
		return r.write(",", item, "")
	}
	return r.write("[", item, "")
}

func (r *rpcResult) endList() error {
	if r.begun {
		return r.write("", nil, "]}")
	}
	return r.write("[", nil, "]}")
}
