package audit_test

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

const day = 24 * time.Hour

// scene is a gate whose audit is verified.
type scene struct {
	*gatetest.World
	t *testing.T
}

func eachScene(t *testing.T, test func(*testing.T, scene)) {
	t.Helper()
	storetest.Each(t, func(t *testing.T, location string) { test(t, newScene(t, location)) })
}

func newScene(t *testing.T, location string) scene {
	t.Helper()
	w := gatetest.New(t, location, gate.Config{Queue: true})
	w.SetRules(policy.Options{}, policy.Rule{Command: []string{"rm *"}, Effect: policy.Deny},
		policy.Rule{Command: []string{"release *"}, Effect: policy.Ask, Approvers: []string{"anyone"}, Quorum: 2})
	return scene{w, t}
}

func (s scene) ask(command string) string { return s.Submit(s.Agent, gatetest.Shell(command)).ID }

func (s scene) byAna(id string) gate.Attempt { return gate.Attempt{RequestID: id, Who: s.Ana.Who()} }

// The words of a private request.
const privateWords, privateReply = "PRIVATE words", "PRIVATE reply"

// live gives the audit a request that ran, an edit, a quorum, a denial, a question and a private one.
func (s scene) live() {
	ctx := s.t.Context()
	call := api.Submission{Tool: "refund", Args: []byte(`{"amount":900}`), Editable: true, Project: "shop", Summary: "A refund\x00 👀"}
	refund := s.Submit(s.Agent, call).ID
	check.Must(s.Gate.Edit(ctx, s.byAna(refund), api.Edit{Edit: []byte(`{"amount":90}`)}))
	check.Must(s.Gate.Decide(ctx, gate.Ballot{RequestID: refund, Decision: api.ApproveOnce, Who: s.Ana.Who(), Change: api.Edit{Revision: 1}}))
	check.Must(s.Gate.Claim(ctx, s.Agent.Token, refund, call.Args, "", 0))
	check.Must(s.Gate.Report(ctx, s.Agent.Token, refund, api.Report{Outcome: api.OutcomeSucceeded, Result: "done"}))

	s.Decide(s.Ben, s.Decide(s.Ana, s.ask("release v1"), api.ApproveOnce).ID, api.ApproveOnce)
	check.Must(s.Gate.Decide(ctx, gate.Ballot{RequestID: s.ask("drop"), Decision: api.Deny, Comment: "Not <today>.", Who: s.Ben.Who()}))

	mine := s.Token(approval.Token{Agent: "mine", Owner: "Ana"}).Token
	question := check.Must(s.Gate.Ask(ctx, mine, api.Question{Question: "Which café?"}, ""))
	check.Must(s.Gate.Answer(ctx, s.byAna(question.ID), []string{"that one"}))

	s.Must(s.Keeper.SetHere(ctx, s.Ana.Who(), false))
	finished := api.HookEvent{Stage: api.HookTurnEnd, Text: privateWords, Call: api.Submission{Session: "main"}}
	private := check.Must(s.Gate.AnswerHook(ctx, mine, finished, "")).Request
	check.Must(s.Gate.Answer(ctx, s.byAna(private.ID), []string{privateReply}))
}

func (s scene) head() audit.Head { return check.Must(store.AuditHead(s.t.Context(), s.Location)) }

func (s scene) expected(heads ...audit.Head) audit.Expected {
	return audit.Expected{Heads: heads, Retention: day, Now: s.Clock.Now()}
}

func (s scene) verify(heads ...audit.Head) (audit.Report, error) {
	return audit.Verify(s.Store.AuditRecord(s.t.Context()), s.expected(heads...))
}

func (s scene) export() []byte {
	var file bytes.Buffer
	s.Must(audit.Export(&file, s.Store.AuditRecord(s.t.Context())))
	return file.Bytes()
}

// expectIntact verifies the database and its export, which must agree.
func (s scene) expectIntact(heads ...audit.Head) audit.Report {
	s.t.Helper()
	report, err := s.verify(heads...)
	check.NoError(s.t, err)
	ofExport, err := audit.Verify(audit.File(bytes.NewReader(s.export())), s.expected(heads...))
	check.NoError(s.t, err)
	check.DeepEqual(s.t, ofExport, report)
	return report
}

func (s scene) expectChange(says string, heads ...audit.Head) {
	s.t.Helper()
	_, err := s.verify(heads...)
	expectChange(s.t, err, says)
}

func expectChange(t *testing.T, err error, says string) {
	t.Helper()
	if _, ok := errors.AsType[*audit.Change](err); !ok {
		t.Fatalf("got %v, want a change that says %q", err, says)
	}
	check.Contains(t, err.Error(), says)
}

func (s scene) sql(statement string, args ...any) {
	s.t.Helper()
	db := storetest.Connect(s.t, s.Location)
	_, err := db.ExecContext(s.t.Context(), statement, args...)
	check.NoError(s.t, err)
}

func (s scene) count(rows string) (n int64) {
	s.t.Helper()
	check.NoError(s.t, storetest.Connect(s.t, s.Location).QueryRowContext(s.t.Context(), `SELECT count(*) FROM `+rows).Scan(&n))
	return n
}

func (s scene) prune(retention time.Duration) {
	s.t.Helper()
	s.Must(s.Store.Prune(s.t.Context(), s.Clock.Now().Add(-retention)))
}

// lines is the record in memory, for a test to change.
type lines []audit.Line

func (s scene) lines() (all lines) {
	s.Must(s.Store.AuditRecord(s.t.Context())(func(line audit.Line) error {
		all = append(all, line)
		return nil
	}))
	return all
}

func (all lines) source(use func(audit.Line) error) error {
	for _, line := range all {
		if err := use(line); err != nil {
			return err
		}
	}
	return nil
}

// rehashed gives every entry, and the end, the hashes that suit the lines as they now stand.
func (all lines) rehashed() lines {
	var chain audit.Chain
	for i, line := range all {
		switch {
		case line.Entry != nil:
			line.Entry.Hash = chain.Add(line.Entry.Span())
		case line.Removed != nil:
			chain.Add(*line.Removed)
		case line.Head != nil:
			all[i].Head = new(chain.Head())
		}
	}
	return all
}
