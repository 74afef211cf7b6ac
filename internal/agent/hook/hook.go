package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/agent/look"
	"github.com/assent/assent/internal/util/clock"
)

// Gate is what a hook needs of a *client.Client.
type Gate interface {
	Hook(ctx context.Context, event api.HookEvent) (api.HookReply, error)
	Claim(ctx context.Context, id string, args json.RawMessage) (api.Request, error)
	Wait(ctx context.Context, id string) (api.Request, error)
	Cancel(ctx context.Context, id string) (api.Request, error)
	Report(ctx context.Context, id string, report api.Report) (api.Request, error)
}

// Hook is one run of an agent's hook.
type Hook struct {
	Agent Agent
	// Timeout is the one in the agent's settings. Zero stands for the agent's default.
	Timeout time.Duration
	// Event, if set, names the event that the agent's settings run the hook for. It decides the form of
	// the answer when the input does not.
	Event   string
	Project string
	// Dir is the hook's own working directory, and ProjectDir is $CLAUDE_PROJECT_DIR.
	Dir, ProjectDir string
	// Getenv, if set, reads the environment that the agent gave the hook.
	Getenv func(name string) string
	// AgentProcess, if set, finds the process that started the hook.
	AgentProcess func() (agent Process, found bool)
	// Protected are the files that the hook depends on.
	Protected []string
	// StreakDir is where the hook counts the turns that each session has ended in a row.
	StreakDir string
	// Machine is where the hook looks at the disk. With the zero value it finds only the repository.
	Machine look.Machine
	// Sandbox is nil if the agent was given none.
	Sandbox *Sandbox
	// Connect is called once the event is known, so that its failure is answered to suit the event.
	Connect func() (Gate, error)
	Clock   clock.Clock
	// Abandoned, if set, reports that the agent no longer waits for the answer.
	Abandoned func() bool
	// CursorHasHook, if set, reports whether Cursor runs a hook of its own in a workspace with these folders.
	CursorHasHook func(roots []string) bool
	// Spell, if set, rewrites the commands that the hook's own messages name.
	Spell func(string) string
}

type effect string

const (
	abstain effect = "" // the agent's own permissions decide
	allow   effect = "allow"
	deny    effect = "deny"
)

// decision is what the hook tells the agent to do with a call.
type decision struct {
	effect effect
	reason string // of a denial, for the model
	note   string // for the model, about a call that was approved
	// input, with an allow, replaces the call's input. One tool is let through only with its own.
	input jsontext.Value
	// confined says that the call may run only in the sandbox.
	confined bool
	// instruction, at the end of a turn, is what the agent is to do next.
	instruction string
}

// answerFormat is the agent and the event that an answer is written for.
type answerFormat struct {
	agent Agent
	event Event
}

func (f answerFormat) encode(d decision) string { return f.agent.format(f.event, d) }

// Answer reads one event, and returns what to print before exiting with status 0. Whatever goes
// wrong before a tool runs, the answer is a denial with a reason. At any other event, nothing is blocked.
func (h Hook) Answer(ctx context.Context, in io.Reader) string {
	limit := newDeadline(h.Clock, cmp.Or(h.Timeout, h.Agent.DefaultTimeout))
	ctx, stop := limit.watch(ctx, h.Abandoned)
	defer stop()

	// The work is done aside, so that nothing it waits on, even a file, can hold up the answer.
	var format atomic.Pointer[answerFormat]
	format.Store(&answerFormat{h.Agent, h.expectedEvent()}) // until the input says otherwise
	output := make(chan string, 1)
	go func() {
		defer func() {
			if recover() != nil { // its value could hold the call's arguments
				output <- h.refuse(*format.Load(), errors.New("the hook failed with an internal error, which is a bug in Assent"))
			}
		}()
		output <- h.handleEvent(ctx, in, limit, format.Store)
	}()
	select {
	case text := <-output:
		return text
	case <-ctx.Done():
	}
	select {
	case text := <-output:
		return text
	case <-h.Clock.At(h.Clock.Now().Add(limit.grace)):
		return h.refuse(*format.Load(), limit.whyTooLate(ctx))
	}
}

// expectedEvent is the event that the hook was installed for. With no word of that it is the one before
// a call, whose answer blocks.
func (h Hook) expectedEvent() Event {
	event, _ := h.Agent.event(h.Event)
	return event
}

// handleEvent reads the event and returns the answer. It calls setFormat as soon as it knows which event it is.
func (h Hook) handleEvent(ctx context.Context, in io.Reader, limit deadline, setFormat func(*answerFormat)) string {
	expected := h.expectedEvent()
	p := awaitPayload(ctx, in, h.Clock.At(h.Clock.Now().Add(inputWait(expected.Stage))))
	borrowed := h.Agent.Name == "claude" && isFromCursor(p) // Cursor runs Claude's hooks too
	if borrowed {
		h.Agent = cursor()
	}
	name := field[string](p, eventKey)
	if borrowed && slices.Contains(cursorSessionEvents(), name) {
		return "{}\n"
	}
	named, known := h.Agent.event(name)
	if !known && IsTurn(expected.Stage) { // a denial there would drop an instruction, or force another turn
		return ""
	}
	if !known {
		p.fail(fmt.Errorf("the hook for %s has no event %.40q; set it up again with `assent hook install %s`", h.Agent.Title, name, h.Agent.Name))
	}
	format := answerFormat{h.Agent, named}
	setFormat(&format)
	if borrowed && h.CursorHasHook != nil && h.CursorHasHook(cursorRoots(p)) {
		return format.encode(decision{}) // that hook asks about this call
	}
	d, err := h.decide(ctx, p, named.Stage, limit)
	if err != nil {
		return h.refuse(format, err)
	}
	return format.encode(d)
}

// decide does the work of one stage.
func (h Hook) decide(ctx context.Context, p *payload, stage api.HookStage, limit deadline) (decision, error) {
	switch {
	case stage == api.HookEnd:
		h.endStreak(p)
		h.endSession(ctx, p, limit)
		return decision{}, nil
	case stage == api.HookResult:
		return h.noteAfterCall(p, h.report(ctx, p)), nil
	case IsTurn(stage):
		return decision{instruction: h.followTurn(ctx, p, stage, limit)}, nil
	}
	h.endStreak(p)
	call, err := h.readCall(p, stage)
	if err != nil {
		return decision{}, err
	}
	isQuestion := h.Agent.Name == "claude" && call.event.Call.Tool == questionTool
	switch {
	case isQuestion && stage == api.HookPrompt: // the stage before left it to the keyboard
		return decision{}, nil
	case isQuestion:
		return h.askQuestions(ctx, p, limit), nil
	}
	d, err := h.ask(ctx, call, limit)
	if err != nil {
		return decision{}, err
	}
	if d.effect != deny {
		call.seen.Remember()
	}
	return d, nil
}

// inputWait is how long an agent has to finish writing an event.
func inputWait(stage api.HookStage) time.Duration {
	if IsTurn(stage) {
		return turnWait(stage)
	}
	return time.Minute
}

// awaitPayload reads the input, but not for ever: a read cannot be interrupted, so a stalled one is left behind.
func awaitPayload(ctx context.Context, in io.Reader, tooLate <-chan time.Time) *payload {
	read := make(chan *payload, 1)
	go func() {
		p := &payload{err: errNotAnEvent}
		defer func() {
			_ = recover()
			read <- p
		}()
		p = readPayload(in)
	}()
	select {
	case p := <-read:
		return p
	case <-ctx.Done():
	case <-tooLate:
	}
	return &payload{err: errors.New("the agent did not finish sending the call to the hook")}
}

// reportWait bounds how long a gate in trouble can delay an agent whose tool has run.
const reportWait = 5 * time.Second

// report tells the gate how a tool ended, and returns what the model has yet to be told: an approver's edit
// or comment, or how to leave the sandbox. It is best effort: a run that is never reported on ends as unknown.
func (h Hook) report(ctx context.Context, p *payload) (note string) {
	const otherFields = 64 << 10
	if ticketKey := h.unwrap(p, api.HookResult); ticketKey != "" {
		h.Sandbox.Tickets.Drop(ticketKey)
	}
	event, _ := h.describe(h.Agent.call(p), p, api.HookResult)
	if checkCall(event.Call) != nil || len(event.Call.Args) > api.MaxBody-otherFields {
		if event.CallID == "" {
			return ""
		}
		event.Call.Args = nil
	}
	gate, err := h.Connect()
	if err != nil {
		return ""
	}
	event.Report = new(h.Agent.report(p))
	if p.err != nil {
		event.Report = new(unknownReport("It ran. What the agent said of it could not be read."))
	}
	ctx, cancel := context.WithTimeout(ctx, reportWait)
	defer cancel()
	reply, err := gate.Hook(ctx, event)
	if err != nil {
		return ""
	}
	if reply.Request == nil {
		return ""
	}
	comment := reply.Comment
	if h.Agent.commentsAfter {
		comment = reply.Request.Comment
	}
	note = cmp.Or(api.CommentNote(comment), sandboxNote(p, reply.Request))
	if !h.Agent.tellsEditAfter {
		return note
	}
	return joinNotes(editNote(*reply.Request), note)
}

// noteAfterCall gives the model a note on a call that has run. If the agent would drop the note, it
// replaces the call's error with both, which takes a denial.
func (h Hook) noteAfterCall(p *payload, note string) decision {
	if note == "" || h.Agent.errorOf == nil {
		return decision{note: note}
	}
	message, failed := h.Agent.errorOf(p)
	if !failed {
		return decision{note: note}
	}
	return decision{effect: deny, reason: joinNotes(message, note)}
}

func joinNotes(first, second string) string { return strings.TrimSpace(first + "\n" + second) }

// refuse answers a failure: with a denial before a tool runs, and otherwise with no decision.
func (h Hook) refuse(format answerFormat, cause error) string {
	if !Guards(format.event.Stage) {
		return format.encode(decision{})
	}
	reason := "Assent blocked this call: " + strings.TrimSuffix(cause.Error(), ".") + "."
	switch {
	case errors.Is(cause, errOutOfTime):
		reason += " Go on with other work, and do not retry it."
	case errors.Is(cause, client.ErrUnreachable):
		reason += " Every call is blocked until the gate is up. Tell the user, who can have it start at login with `assent service install`."
	}
	if h.Spell != nil {
		reason = h.Spell(reason)
	}
	return format.encode(decision{effect: deny, reason: reason})
}
