package chaos

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
)

const raceLife = time.Minute

// raceRules are the rules that the model knows.
var raceRules = []policy.Rule{
	{Name: "large", Tool: []string{"refund"}, When: fmt.Sprint("args.amount >= ", largeAmount), Effect: policy.Ask, Approvers: []string{"Ana", "Ben"}, Quorum: 2},
	{Name: "too-large", Tool: []string{"refund"}, When: fmt.Sprint("args.amount >= ", deniedAmount), Effect: policy.Deny},
}

// The steps that callers pick from, for each sort of request. Each has some that it must refuse.
var (
	stepsOnACall = []operation{
		opApprove, opApprove, opApprove, opApprove, opApprove, opDeny, opCancel, opClaim, opClaim, opClaim, opClaim, opRead, opEdit, opAnswer,
	}
	stepsOnAnEditableCall = slices.Concat(stepsOnACall, slices.Repeat([]operation{opApprove, opApprove, opApprove, opEdit}, 8))
	stepsOnAQuestion      = []operation{opAnswer, opAnswer, opAnswer, opAnswer, opApprove, opApprove, opEdit, opDeny, opCancel, opClaim, opRead}
)

// The values are few, so that edits often repeat and undo one another.
var raceEdits = []refund{
	{Amount: smallAmount}, {Amount: largeAmount}, {Amount: deniedAmount}, {To: "Pat"}, {To: "Sam"}, {To: "Sam"},
	{Amount: smallAmount, To: "Sam"}, {Amount: largeAmount, To: "Sam"},
}

// race is the concurrent steps on one request.
type race struct {
	people  map[voters]gatetest.Credential
	request *approval.Request
	first   state
	steps   []operation
	ticks   atomic.Int64

	mu      sync.Mutex
	history []porcupine.Operation
	shown   []state // each revision that a reply has shown, oldest first
}

// newRace makes a question, a call that cannot be edited, or one that can.
func newRace(w *gatetest.World, people map[voters]gatetest.Credential, number int, random *rand.Rand) *race {
	r := &race{people: people, first: state{phase: phasePending}}
	call := api.Submission{Tool: "refund"}
	switch number % 4 {
	case 0:
		r.first.question, r.steps = true, stepsOnAQuestion
		question, err := w.Gate.Ask(w.TB.Context(), w.Agent.Token, api.Question{Question: "Which colour?"}, "")
		w.Must(err)
		r.request, r.shown = question, []state{r.first}
		return r
	case 1:
		r.first.call, r.steps = refund{smallAmount, "Pat"}, stepsOnACall
	default:
		r.first.call, r.steps = refund{pick(random, []int{smallAmount, largeAmount}), "Pat"}, stepsOnAnEditableCall
		r.first.editable, call.Editable = true, true
	}
	// Its number keeps it from being a repeat of a call that was denied.
	call.Args = fmt.Appendf(nil, `{"race":%d,"amount":%d,"to":%q}`, number, r.first.call.Amount, r.first.call.To)
	r.request, r.shown = w.Submit(w.Agent, call), []state{r.first}
	return r
}

// nextStep is by someone who has mostly seen the newest revision that anyone has, and sometimes an older one.
func (r *race) nextStep(random *rand.Rand) step {
	in := step{op: pick(random, r.steps), by: pick(random, []voters{ana, ana, ben, ben, cara})}
	if in.op == opEdit || in.op == opApprove && r.first.editable && random.IntN(4) == 0 {
		in.edit = pick(random, raceEdits)
	}
	if in.op == opAnswer {
		in.answer = fmt.Sprint("colour ", random.IntN(1000))
	}
	behind := pick(random, []int{0, 0, 0, 0, 0, 1, 1, 2})
	r.mu.Lock()
	defer r.mu.Unlock()
	in.shown = r.shown[max(0, len(r.shown)-1-behind)]
	return in
}

func (r *race) perform(ctx context.Context, w *gatetest.World, in step) {
	call := r.ticks.Add(1)
	request, err := r.send(ctx, w, in)
	returned := r.ticks.Add(1)

	var got reply
	switch {
	case err != nil:
		got.refusal = cmp.Or(approval.CodeOf(err), api.Code(err.Error()))
	case request != nil:
		got.request = r.stateOf(w.TB, request)
	}
	if in.op == opApprove && got.request.phase == phaseRunning {
		got.request.phase = phaseApproved // it has served a waiting claim too, which is that caller's step
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, porcupine.Operation{Input: in, Output: got, Call: call, Return: returned})
	if got.request.revision > r.shown[len(r.shown)-1].revision {
		r.shown = append(r.shown, got.request)
	}
}

func (r *race) send(ctx context.Context, w *gatetest.World, in step) (*approval.Request, error) {
	id, agent, who := r.request.ID, w.Agent.Token, r.people[in.by].Who()
	change := api.Edit{Edit: in.edit.json(), Revision: in.shown.revision}
	switch in.op {
	case opApprove:
		return w.Gate.Decide(ctx, gate.Ballot{RequestID: id, Decision: api.ApproveOnce, Change: change, Who: who})
	case opEdit:
		return w.Gate.Edit(ctx, gate.Attempt{RequestID: id, Who: who}, change)
	case opAnswer:
		return w.Gate.Answer(ctx, gate.Attempt{RequestID: id, Who: who}, []string{in.answer})
	case opDeny:
		return w.Gate.Decide(ctx, gate.Ballot{RequestID: id, Decision: api.Deny, Who: who})
	case opCancel:
		return w.Gate.Cancel(ctx, agent, id)
	case opClaim:
		return w.Gate.Claim(ctx, agent, id, r.request.Args, "", 0)
	case opAwaitClaim:
		return w.Gate.Claim(ctx, agent, id, r.request.Args, "key of "+id, r.request.ExpiresAt.Sub(w.Clock.Now()))
	case opRead:
		return w.Gate.Get(ctx, agent, id, gate.Wait{})
	case opExpire:
		w.Clock.Advance(raceLife)
	case opCloseWindow:
		w.Clock.Advance(approval.ClaimWindow)
	}
	return nil, nil
}

// stateOf takes the call as an agent does, by laying the edit over its own arguments. People must be shown the same.
func (r *race) stateOf(tb testing.TB, request *approval.Request) state {
	var edit, shown refund
	errEdit := json.Unmarshal([]byte(cmp.Or(request.Edit.Fields, "{}")), &edit)
	errShown := json.Unmarshal(request.Args, &shown)
	if err := cmp.Or(errEdit, errShown); err != nil {
		tb.Error(err)
	}
	s := state{
		question: request.IsQuestion(), editable: request.Editable, phase: phaseOf(request),
		call: r.first.call.with(edit), revision: request.Edit.Revision, answer: strings.Join(request.Answer, "\n"),
	}
	if shown != s.call {
		tb.Errorf("broken: linearizability: people are shown %+v, and the agent would run %+v", shown, s.call)
	}
	for voter, person := range r.people {
		if slices.ContainsFunc(request.Votes, func(v api.Vote) bool { return v.Person == person.Person }) {
			s.votes |= voter
		}
	}
	return s
}

func phaseOf(r *approval.Request) phase {
	switch {
	case r.Outcome == api.OutcomeRunning:
		return phaseRunning
	case r.Outcome == api.OutcomeNotRun && r.Reason == api.ReasonCallerCancelled:
		return phaseWithdrawn
	case r.Outcome == api.OutcomeNotRun:
		return phaseUnclaimed
	}
	return phase(r.Status)
}

// run has four callers take a few steps each, on any nodes, while time passes and a node sweeps.
func (r *race) run(t *testing.T, nodes []*gatetest.World, random *rand.Rand) {
	const callers = 4
	each := 2
	if r.first.editable {
		each = 4
	}
	var running sync.WaitGroup
	finished := make(chan struct{}, callers*each)
	if node := pick(random, nodes); random.IntN(2) == 0 {
		running.Go(func() { r.perform(t.Context(), node, step{op: opAwaitClaim}) })
	}
	for range callers {
		random := rand.New(rand.NewPCG(random.Uint64(), 0))
		running.Go(func() {
			for range each {
				r.perform(t.Context(), pick(random, nodes), r.nextStep(random))
				finished <- struct{}{}
			}
		})
	}
	// The clock mostly moves late, so that there is time to edit and to vote again.
	stepsBefore := map[operation]int{opExpire: callers*each - 3, opCloseWindow: 3}
	for _, op := range []operation{opExpire, opCloseWindow} {
		most := stepsBefore[op]
		for range pick(random, []int{0, 2, most, most, most, most}) {
			<-finished
		}
		r.perform(t.Context(), nodes[0], step{op: op})
		sweeper := pick(random, nodes)
		running.Go(func() {
			if err := sweeper.Gate.Sweep(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	for _, node := range nodes {
		r.perform(t.Context(), node, step{op: opRead})
	}
}

func (r *race) overlaps() (pairs int) {
	for i, a := range r.history {
		for _, b := range r.history[:i] {
			if a.Call < b.Return && b.Call < a.Return {
				pairs++
			}
		}
	}
	return pairs
}

// features says which of the things that some race must show were in this one. Events are its audit's.
func (r *race) features(events []string) map[string]bool {
	last := r.history[len(r.history)-1].Output.(reply).request
	refused := func(op operation, code api.Code) bool {
		return slices.ContainsFunc(r.history, func(o porcupine.Operation) bool {
			return o.Input.(step).op == op && o.Output.(reply).refusal == code
		})
	}
	firstVote := slices.Index(events, approval.EventVoted)
	features := map[string]bool{
		"edited call ran":          last.phase == phaseRunning && last.call != r.first.call,
		"edited quorum carried":    last.revision > 0 && last.votes == ana|ben,
		"vote lapsed":              firstVote >= 0 && slices.Contains(events[firstVote:], approval.EventEdited),
		"stale approval refused":   refused(opApprove, api.CodeEdited),
		"stale edit refused":       refused(opEdit, api.CodeEdited),
		"denied edit refused":      refused(opApprove, api.CodeInvalid),
		"second answer refused":    last.phase == phaseAnswered && refused(opAnswer, api.CodeEnded),
		"question kept unapproved": last.question && refused(opApprove, api.CodeNotOffered),
	}
	for _, p := range []phase{phaseRunning, phaseDenied, phaseExpired, phaseCancelled, phaseWithdrawn, phaseUnclaimed} {
		features["call "+string(p)] = !last.question && last.phase == p
	}
	for _, p := range []phase{phaseAnswered, phaseDenied, phaseExpired, phaseCancelled} {
		features["question "+string(p)] = last.question && last.phase == p
	}
	return features
}

// tally counts the races that had each feature.
type tally map[string]int

func (t tally) add(features map[string]bool) {
	for name, present := range features {
		count := t[name]
		if present {
			count++
		}
		t[name] = count // even 0, so that it is known to be missing
	}
}

func (t tally) lacksAny() bool { return slices.Contains(slices.Collect(maps.Values(t)), 0) }

func TestDecideCancelExpireAndClaimAreLinearizable(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true, Expires: raceLife, CallerGrace: 1000 * time.Hour}, func(t *testing.T, w *gatetest.World) {
		w.SetRules(policy.Options{}, raceRules...)
		people := map[voters]gatetest.Credential{ana: w.Ana, ben: w.Ben, cara: w.Enrol("Cara", 0)}
		nodes := []*gatetest.World{w}
		if w.Store.Shared() {
			nodes = append(nodes, w.AnotherNode(), w.AnotherNode())
		}
		least, seen := byForm(100, 3000), tally{}
		var races, calls, overlaps int
		for ; races < least || (seen.lacksAny() && races < 20*least); races++ {
			random := rand.New(rand.NewPCG(*seed, uint64(races)))
			r := newRace(pick(random, nodes), people, races, random)
			r.run(t, nodes, random)
			if !linearizable(r.first, r.history) {
				t.Fatalf("broken: linearizability: no order explains race %d:\n%s", races, describeHistory(r.history))
			}
			seen.add(r.features(w.Events(r.request.ID)))
			calls, overlaps = calls+len(r.history), overlaps+r.overlaps()
		}
		t.Logf("%d requests on %d nodes, %d calls, %d overlapping pairs; %v", races, len(nodes), calls, overlaps, seen)
		if seen.lacksAny() || overlaps < races {
			t.Error("too tame: something never happened, or too few calls overlapped")
		}
	})
}
