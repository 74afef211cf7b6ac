package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/util/strictjson"
)

// maxInput is far above api.MaxBody, because a result event also carries the tool's output.
const maxInput = 64 << 20

const eventKey = "hook_event_name"

var errNotAnEvent = errors.New("the hook's input is not one JSON object; the hook is for a coding agent to run, as `assent hook install` sets it up")

// payload is a hook's input. Its members are checked only as they are used, since an agent may
// cut a tool's output in the middle of a character.
type payload struct {
	members map[string]jsontext.Value
	err     error // the first fault found
}

// readPayload reads the hook's input. It keeps the members before a fault, so that the answer can suit the event.
func readPayload(in io.Reader) *payload {
	p := &payload{members: map[string]jsontext.Value{}}
	data, err := io.ReadAll(io.LimitReader(in, maxInput+1))
	if err != nil {
		p.fail(fmt.Errorf("the hook's input cannot be read: %w", err))
	} else if len(data) > maxInput {
		p.fail(fmt.Errorf("the hook's input is larger than %d MiB; do the work in smaller calls", maxInput>>20))
	}
	// Windows PowerShell puts a byte order mark before what it pipes.
	if !p.split(bytes.TrimPrefix(data, []byte("\uFEFF"))) {
		p.fail(errNotAnEvent)
	}
	return p
}

func (p *payload) split(data []byte) (whole bool) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	open, err := dec.ReadToken()
	isObject := err == nil && open.Kind() == '{'
	if !isObject {
		return false
	}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return false
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return false
		}
		if _, twice := p.members[name]; twice {
			p.fail(errors.New("the hook's input gives a key twice, so it has two meanings"))
			p.members[name] = nil
			continue
		}
		p.members[name] = value.Clone()
	}
	_, err = dec.ReadToken()
	return err == nil && len(bytes.TrimSpace(data[dec.InputOffset():])) == 0
}

func (p *payload) fail(err error) { p.err = cmp.Or(p.err, err) }

// field decodes a member. One that is absent or null is the zero value.
func field[T any](p *payload, name string) (value T) {
	if raw := p.members[name]; raw != nil && json.Unmarshal(raw, &value) != nil {
		p.fail(fmt.Errorf("%s in the hook's input is not what this agent sends; check that the hook is the one for this agent", name))
	}
	return value
}

// lenientField decodes as much as it can of a member, and never fails the payload.
func lenientField[T any](p *payload, name string) (value T) {
	_ = json.Unmarshal(p.members[name], &value, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return value
}

// event reads the members that all agents name alike.
func (p *payload) event() api.HookEvent {
	return api.HookEvent{
		CallID: field[string](p, "tool_use_id"),
		Call: api.Submission{
			Tool: field[string](p, "tool_name"), Args: []byte(p.members["tool_input"]),
			Session: field[string](p, "session_id"), Cwd: field[string](p, "cwd"),
		},
	}
}

// checkCall refuses a call that a person could not be shown exactly as it will run.
func checkCall(call api.Submission) error {
	switch {
	case call.Tool == "":
		return errors.New("the hook's input names no tool")
	case len(call.Args) > api.MaxBody:
		return fmt.Errorf("the call's arguments are larger than %d MiB; do the work in smaller calls", api.MaxBody>>20)
	case jsontext.Value(call.Args).Kind() != '{':
		return errors.New("the hook's input has no tool_input object")
	}
	if err := strictjson.Check(call.Args); err != nil {
		return fmt.Errorf("the call's arguments cannot be read in just one way: %w", err)
	}
	return nil
}

// failedReport reports a failure by the start of the error's first line. The rest is usually the tool's output.
func failedReport(text string) api.Report {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if short := fmt.Sprintf("%.200s", line); short != line {
		// Whole words only: the gate would not recognise half of a secret.
		line = short[:strings.LastIndexByte(short, ' ')+1] + "…"
	}
	return api.Report{Outcome: api.OutcomeFailed, Result: strings.TrimSpace(strings.ToValidUTF8(line, "\uFFFD"))}
}

func unknownReport(why string) api.Report {
	return api.Report{Outcome: api.OutcomeUnknown, Result: why}
}

func succeededReport() api.Report { return api.Report{Outcome: api.OutcomeSucceeded} }

// encode writes an answer, which holds only strings and so always encodes.
func encode[T any](answer T) string {
	text, _ := json.Marshal(answer, jsontext.AllowInvalidUTF8(true))
	return string(text) + "\n"
}
