//go:build unix

package chaos

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// The invariants. scripts/mutate looks for these names.
const (
	noRunWithoutApproval = "no run without a valid approval"
	noStaleApproval      = "no start on an approval that has ceased to hold"
	noUnapprovedArgs     = "no run of arguments that nobody approved"
	oneAnswer            = "a question has one answer"
	noRunTwice           = "no run twice"
	onlyTheEntitled      = "only the entitled decide"
	noAnswerLost         = "no acknowledged decision lost"
	noCallerLost         = "a waiting caller keeps its request"
	everyStepCalledBack  = "every decision and ending is called back"
	honestEndings        = "endings are honest"
	cardsTrue            = "every known card is true"
	auditAgrees          = "the audit agrees"
	logsClean            = "logs hold no arguments"
)

// ending is what the gate says once the faults have stopped.
type ending struct {
	requests map[string]api.Request // by their jobs' labels
	byID     map[string]api.Request
	entries  map[string][]api.AuditEntry // by their requests' ids
	audit    []api.AuditEntry            // oldest first
	copies   map[string]int              // unrecorded copies of cards, by service
	broken   map[string]int
}

// breach reports the first few breaches of each invariant in full.
func (c *chaos) breach(end *ending, invariant string, r api.Request, format string, args ...any) {
	if end.broken[invariant]++; end.broken[invariant] > 3 {
		return
	}
	c.t.Errorf("broken: %s: %s", invariant, fmt.Sprintf(format, args...))
	if r.ID != "" {
		c.t.Logf("%s %s is %s %s (%s):\n%s", r.Kind, r.Args, r.Status, r.Outcome, r.Reason, strings.Join(c.logged(r.ID), "\n"))
	}
}

// stagedRuns is the arguments of each run by the gate.
func (c *chaos) stagedRuns() []string {
	text, err := os.ReadFile(c.runsFile)
	check.NoError(c.t, err)
	return slices.Collect(strings.Lines(string(text)))
}

// settle waits until nothing more will happen, and reads the gate's account through its API.
func (c *chaos) settle() *ending {
	ctx, reader := c.t.Context(), c.nodes[0].client(c.ops[0].token)
	end := &ending{
		requests: map[string]api.Request{}, byID: map[string]api.Request{}, entries: map[string][]api.AuditEntry{},
		copies: map[string]int{}, broken: map[string]int{},
	}
	check.Await(c.t, "every request to end", func() bool {
		ids, err := c.store.Read(ctx).OpenIDs()
		return err == nil && !slices.ContainsFunc(ids, func(id string) bool {
			r, err := c.store.Read(ctx).Request(id)
			return err != nil || r.Unstarted() || r.Staged()
		})
	})
	for r, err := range reader.Requests(ctx, client.RequestQuery{}) {
		check.NoError(c.t, err)
		label := labelPattern.FindString(string(r.Args))
		if _, twice := end.requests[label]; twice {
			c.breach(end, noRunTwice, r, "one submission made two requests")
		}
		end.requests[label], end.byID[r.ID] = r, r
	}
	var newer int64
	for e, err := range reader.Audit(ctx, client.AuditQuery{}) {
		check.NoError(c.t, err)
		if newer != 0 && e.ID != newer-1 {
			c.breach(end, auditAgrees, api.Request{}, "entry %d comes before %d", e.ID, newer)
		}
		newer, end.entries[e.RequestID] = e.ID, slices.Insert(end.entries[e.RequestID], 0, e)
		end.audit = append(end.audit, e)
	}
	slices.Reverse(end.audit)
	c.settleCards(end) // after the audit is read, since its presses are no job's ballots
	return end
}

func (c *chaos) judge(end *ending) {
	stagedRuns := map[string][]int{}
	for _, args := range c.stagedRuns() {
		label := labelPattern.FindString(args)
		stagedRuns[label] = append(stagedRuns[label], amountIn(args))
	}
	for _, j := range c.jobs {
		r := end.requests[j.label]
		if r.ID == "" || r.ID != j.id {
			c.breach(end, noCallerLost, r, "%s was given the request %q", j.label, j.id)
			continue
		}
		breach := func(invariant, format string, args ...any) { c.breach(end, invariant, r, format, args...) }
		amounts := slices.Concat(j.runs, stagedRuns[j.label])
		judgeRuns(j, r, amounts, breach)
		judgeBallots(j, r, end.entries[r.ID], breach)
		if j.question {
			judgeAnswer(j, r, end.entries[r.ID], breach)
		} else {
			judgeEdits(j, r, amounts, end.entries[r.ID], breach)
		}
		if fault := auditFault(r, end.entries[r.ID]); fault != "" {
			breach(auditAgrees, "%s", fault)
		}
	}
	c.judgeStarts(end)
	c.judgeCallbacks(end)
	storetest.CheckLoads(c.t, c.database)
	if fault := chainFault(c.t.Context(), c.database, len(c.jobs)); fault != "" {
		c.breach(end, auditAgrees, api.Request{}, "%s", fault)
	}
	if lines := c.logged("job-"); len(lines) > 0 {
		c.breach(end, logsClean, api.Request{}, "%s", lines[0])
	}
}

type reporter func(invariant, format string, args ...any)

// judgeRuns is given the amount that each run had.
func judgeRuns(j *job, r api.Request, amounts []int, breach reporter) {
	runs := len(amounts)
	if runs > 1 {
		breach(noRunTwice, "it ran %d times", runs)
	}
	if j.tampered {
		breach(noRunWithoutApproval, "a claim for other arguments, or of a question, succeeded")
	}
	if runs > 0 && (j.unbacked || !j.backed(amounts[0]) || r.Status != api.StatusApproved) {
		breach(noRunWithoutApproval, "it ran")
	}
	if r.Status == api.StatusApproved && !r.DecidedAt.Before(r.ExpiresAt) {
		breach(noRunWithoutApproval, "it was approved %v late", r.DecidedAt.Sub(r.ExpiresAt))
	}
	withdrawn := r.Reason == api.ReasonCallerCancelled || (r.Outcome == api.OutcomeNotRun && r.Reason == api.ReasonPaused)
	if j.takenOff && (runs > 0 || !withdrawn) {
		breach(noAnswerLost, "it was cancelled, and ran %d times", runs)
	}
	if r.Reason == api.ReasonCallerGone && !j.gaveUp {
		breach(noCallerLost, "its caller never stopped waiting")
	}
	honest := runs == 0
	switch r.Outcome {
	case api.OutcomeSucceeded:
		honest = runs > 0
	case api.OutcomeUnknown:
		honest = j.staged
	case api.OutcomeRunning:
		honest = j.gaveUp
	}
	if !honest {
		breach(honestEndings, "it ran %d times", runs)
	}
}

func judgeBallots(j *job, r api.Request, entries []api.AuditEntry, breach reporter) {
	sent, recorded, refusals := map[string]int{}, map[string]int{}, map[string]int{}
	for _, e := range entries {
		who := e.Person
		if who == "" {
			who = e.Actor
		}
		if recorded[who]++; e.Event == approval.EventDecisionRefused {
			refusals[who]++
		}
	}
	decisions, deciderSentIt := 0, false
	for _, b := range j.ballots {
		name, heard, entitled := b.by.name, b.heard(), j.admits(b.by)
		stands := b.decides(r)
		deciderSentIt = deciderSentIt || (stands && entitled)
		sent[name]++
		if b.edits && b.decision.Approves() {
			sent[name]++
		}
		switch {
		case heard == unanswered:
		case heard == refused:
			if refusals[name]--; refusals[name] < 0 {
				breach(auditAgrees, "a refusal of %s is not on record", name)
			}
		case !entitled:
			breach(onlyTheEntitled, "%s was accepted", b)
		case heard == decided:
			if decisions++; decisions > 1 || !stands {
				breach(noAnswerLost, "%s was acknowledged", b)
			}
		case j.isVoteFor(b, amountIn(r.Args)) && !slices.ContainsFunc(r.Votes, func(v api.Vote) bool { return v.Person == name }):
			breach(noAnswerLost, "%s was acknowledged as a vote", b)
		}
	}
	if r.DecidedBy != "" && !deciderSentIt {
		breach(onlyTheEntitled, "%s is named as its decider", r.DecidedBy)
	}
	for name, ballots := range sent {
		if recorded[name] > ballots {
			breach(auditAgrees, "%s acted %d times, and is on record %d times", name, ballots, recorded[name])
		}
	}
}

// decides reports whether a request ended as the ballot meant it to, and in its person's name.
func (b *ballot) decides(r api.Request) bool {
	sameCall := !b.decision.Approves() || b.amount == amountIn(r.Args)
	return r.DecidedBy == b.by.name && r.Decision == b.decision && sameCall && b.colour == strings.Join(r.Answer, "\n")
}

func (b *ballot) String() string {
	return fmt.Sprintf("%s's ballot (decision %q, amount %d, edits %t, colour %q)", b.by.name, b.decision, b.amount, b.edits, b.colour)
}

func (e *ending) endings() map[string]int {
	counts := map[string]int{}
	for _, r := range e.requests {
		counts[strings.TrimSuffix(string(r.Status)+"/"+string(r.Outcome), "/")]++
	}
	return counts
}
