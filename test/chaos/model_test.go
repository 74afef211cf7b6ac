package chaos

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/assent/assent/api"
)

// This file is the sequential model of one request. It shares no code with the gate.

type operation string

const (
	opApprove     operation = "approve" // with an edit, if the step has one
	opEdit        operation = "edit"
	opAnswer      operation = "answer"
	opDeny        operation = "deny" // which skips a question
	opCancel      operation = "cancel"
	opClaim       operation = "claim"
	opAwaitClaim  operation = "wait and claim"
	opRead        operation = "read"
	opExpire      operation = "expire"       // the clock reaches the request's expiry
	opCloseWindow operation = "close window" // and then the last moment for a claim
)

type phase string

const (
	phasePending   phase = "pending"
	phaseApproved  phase = "approved"
	phaseAnswered  phase = "answered"
	phaseRunning   phase = "running"
	phaseDenied    phase = "denied"
	phaseExpired   phase = "expired"
	phaseCancelled phase = "cancelled"
	phaseWithdrawn phase = "approved, then cancelled"
	phaseUnclaimed phase = "approved, and not claimed in time"
)

// refund is a call's arguments. As an edit, its zero fields are left as they are.
type refund struct {
	Amount int    `json:"amount,omitempty"`
	To     string `json:"to,omitempty"`
}

// The rules let anyone decide a small refund. A large one needs both Ana and Ben.
const (
	smallAmount  = 10
	largeAmount  = 1000      // and above
	deniedAmount = 1_000_000 // and above
)

func (r refund) with(edit refund) refund {
	return refund{Amount: cmp.Or(edit.Amount, r.Amount), To: cmp.Or(edit.To, r.To)}
}

// json is nil for an edit that changes nothing.
func (r refund) json() json.RawMessage {
	if r == (refund{}) {
		return nil
	}
	text, _ := json.Marshal(r) // a number and a string always encode
	return text
}

// voters is a set of people.
type voters uint8

const (
	ana voters = 1 << iota
	ben
	cara
)

func (r refund) mayBeDecidedBy(person voters) bool { return r.Amount < largeAmount || person != cara }

func (r refund) isCarriedBy(votes voters) bool {
	if r.Amount >= largeAmount {
		return votes == ana|ben
	}
	return votes != 0
}

// state is all that can be known of a request.
type state struct {
	question, editable bool

	phase    phase
	call     refund // what a claim would be told to run
	revision int
	votes    voters
	answer   string
}

// step is one call to the gate.
type step struct {
	op     operation
	by     voters // one person
	shown  state  // the request as they last saw it
	edit   refund
	answer string
}

// reply is a refusal, or else the request as the step left it. The clock gets neither.
type reply struct {
	refusal api.Code
	request state
}

// specify is the gate as one request's callers may think of it: one step at a time. A refusal changes nothing.
func specify(s state, in step) (after state, refusal api.Code) {
	switch in.op {
	case opApprove, opEdit, opAnswer, opDeny:
		return specifyPerson(s, in)
	case opCancel:
		return specifyCancel(s)
	case opClaim, opAwaitClaim:
		return specifyClaim(s)
	case opExpire:
		if s.phase == phasePending {
			s.phase = phaseExpired
		}
	case opCloseWindow:
		if s.phase == phaseApproved {
			s.phase = phaseUnclaimed
		}
	case opRead:
	}
	return s, ""
}

func specifyCancel(s state) (state, api.Code) {
	switch s.phase {
	case phasePending, phaseCancelled:
		s.phase = phaseCancelled
	case phaseApproved, phaseWithdrawn:
		s.phase = phaseWithdrawn
	default:
		return s, api.CodeEnded
	}
	return s, ""
}

func specifyClaim(s state) (state, api.Code) {
	switch {
	case s.phase == phasePending && !s.question:
		return s, ""
	case s.phase == phaseApproved:
		s.phase = phaseRunning
		return s, ""
	case s.phase == phaseRunning:
		return s, api.CodeClaimed
	}
	return s, api.CodeNotApproved
}

func specifyPerson(s state, in step) (state, api.Code) {
	switch {
	case s.phase != phasePending:
		return s, api.CodeEnded
	case !s.call.mayBeDecidedBy(in.by):
		return s, api.CodeNotYours
	case in.op == opDeny:
		s.phase = phaseDenied
		return s, ""
	case s.question != (in.op == opAnswer), in.edit != (refund{}) && !s.editable:
		return s, api.CodeNotOffered
	case in.op == opAnswer:
		s.phase, s.answer = phaseAnswered, in.answer
		return s, ""
	}
	return specifyEditAndVote(s, in)
}

// specifyEditAndVote counts a vote only for the call that its person means: what they saw, with their edit.
func specifyEditAndVote(s state, in step) (state, api.Code) {
	meant := in.shown.call.with(in.edit)
	repeatsTheEdit := in.edit != (refund{}) && meant == s.call
	switch {
	case in.shown.revision != s.revision && !repeatsTheEdit:
		return s, api.CodeEdited
	case meant.Amount >= deniedAmount, in.op == opEdit && meant == s.call:
		return s, api.CodeInvalid
	}
	if meant != s.call {
		s.call, s.revision, s.votes = meant, s.revision+1, 0
	}
	if in.op == opApprove && s.call.mayBeDecidedBy(in.by) {
		s.votes |= in.by
	}
	if s.call.isCarriedBy(s.votes) {
		s.phase = phaseApproved
	}
	return s, ""
}

// explains reports whether a step could get a reply from a state, and what state it would leave.
func explains(before state, in step, got reply) (bool, state) {
	after, refusal := specify(before, in)
	switch {
	case in.op == opExpire || in.op == opCloseWindow:
		return true, after
	case got.refusal == api.CodeEdited: // even an edit that has been made already, if it names an old revision
		return before.phase == phasePending && in.shown.revision != before.revision, before
	case refusal != "":
		return got.refusal == refusal, before
	}
	return got == reply{request: after}, after
}

func linearizable(first state, history []porcupine.Operation) bool {
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return first },
		Step: func(before, in, got any) (bool, any) { return explains(before.(state), in.(step), got.(reply)) },
	}, history)
}

func (s state) String() string {
	return fmt.Sprintf("%s, revision %d %v, votes %03b, answer %q", s.phase, s.revision, s.call, s.votes, s.answer)
}

func describeHistory(history []porcupine.Operation) string {
	var lines []string
	for _, o := range history {
		in, got := o.Input.(step), o.Output.(reply)
		lines = append(lines, fmt.Sprintf("%d to %d: %s by %03b, shown revision %d, edit %s, answer %q: %s",
			o.Call, o.Return, in.op, in.by, in.shown.revision, in.edit.json(), in.answer, cmp.Or(string(got.refusal), got.request.String())))
	}
	return strings.Join(lines, "\n")
}

func TestTheModelRefusesWhatMustNotHappen(t *testing.T) {
	small := state{editable: true, phase: phasePending, call: refund{smallAmount, "Pat"}}
	large := state{editable: true, phase: phasePending, call: refund{largeAmount, "Pat"}}
	question := state{question: true, phase: phasePending}
	toSam := refund{To: "Sam"}

	in := func(s state, p phase, votes voters) state {
		s.phase, s.votes = p, votes
		return s
	}
	edited := func(s state, edit refund) state {
		s.call, s.revision = s.call.with(edit), s.revision+1
		return s
	}
	answered := func(text string) state { return state{question: true, phase: phaseAnswered, answer: text} }
	at := func(call, returned int64, in step, got state) porcupine.Operation {
		return porcupine.Operation{Input: in, Output: reply{request: got}, Call: call, Return: returned}
	}
	type history = []porcupine.Operation
	approve, claim := step{op: opApprove, by: ana, shown: small}, step{op: opClaim}
	approved, running := in(small, phaseApproved, ana), in(small, phaseRunning, ana)
	approveEdited := step{op: opApprove, by: ana, shown: small, edit: toSam}
	answerRed := at(1, 4, step{op: opAnswer, by: ana, answer: "red"}, answered("red"))

	// Each history is sound up to its last step.
	for name, c := range map[string]struct {
		first state
		history
	}{
		"two decisions":             {small, history{at(1, 4, approve, approved), at(2, 3, step{op: opDeny}, in(small, phaseDenied, 0))}},
		"two claims":                {small, history{at(1, 2, approve, approved), at(3, 6, claim, running), at(4, 5, claim, running)}},
		"a claim before approval":   {small, history{at(3, 4, approve, approved), at(1, 2, claim, running)}},
		"an approval after expiry":  {small, history{at(1, 2, step{op: opExpire}, state{}), at(3, 4, approve, approved)}},
		"a read of a former status": {small, history{at(1, 2, approve, approved), at(3, 4, step{op: opRead}, small)}},
		"a claim and a cancel": {small, history{
			at(1, 2, approve, approved), at(3, 6, claim, running), at(4, 5, step{op: opCancel}, in(small, phaseWithdrawn, ana)),
		}},
		"an approval of an edit that was not shown": {small, history{
			at(1, 2, step{op: opEdit, by: ben, shown: small, edit: toSam}, edited(small, toSam)), at(3, 4, approve, edited(approved, toSam)),
		}},
		"a run of the original on an edit's approval": {small, history{
			at(1, 2, approveEdited, edited(approved, toSam)), at(3, 4, claim, edited(running, refund{})),
		}},
		"a vote that outlives an edit": {large, history{
			at(1, 2, step{op: opApprove, by: ben, shown: large}, in(large, phasePending, ben)),
			at(3, 4, step{op: opApprove, by: ana, shown: large, edit: toSam}, edited(in(large, phaseApproved, ana|ben), toSam)),
		}},
		"an edit that escapes a stricter rule": {small, history{
			at(1, 2, step{op: opApprove, by: ana, shown: small, edit: large.call}, edited(approved, large.call)),
		}},
		"two answers":          {question, history{answerRed, at(2, 3, step{op: opAnswer, by: ben, answer: "blue"}, answered("blue"))}},
		"an approved question": {question, history{at(1, 2, step{op: opApprove, by: ana}, in(question, phaseApproved, ana))}},
		"a claimed answer":     {question, history{answerRed, at(5, 6, claim, in(answered("red"), phaseRunning, 0))}},
	} {
		if !linearizable(c.first, c.history[:len(c.history)-1]) {
			t.Errorf("it refuses what comes before %s", name)
		}
		if linearizable(c.first, c.history) {
			t.Errorf("it allows %s", name)
		}
	}
}
