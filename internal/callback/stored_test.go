package callback

import (
	"encoding/json"
	"errors"
	"flag"
	"math"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/audit"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestEveryDecisionAndEndingIsCalledBack(t *testing.T) {
	onEach(t, func(t *testing.T, s *scene) {
		ctx, app := t.Context(), newSite(t, "app")
		early := s.Submit(s.Agent, detached("early")).ID // from before there was a callback
		s.configure(app.section)
		s.SetRules(policy.Options{},
			policy.Rule{Name: "look", Command: []string{"ls"}, Effect: policy.Allow},
			policy.Rule{Name: "never", Command: []string{"wipe"}, Effect: policy.Deny},
			policy.Rule{Name: "bens", Command: []string{"sign"}, Effect: policy.Ask, Approvers: []string{"Ben"}})
		want := map[string]string{}
		pending := func(command string) string { return s.Submit(s.Agent, detached(command)).ID }

		want[s.Decide(s.Ana, early, api.Deny).ID] = "denied"
		want[pending("ls")] = "approved not_run"
		want[pending("wipe")] = "denied"
		want[pending("ignored")] = "expired"
		want[check.Must(s.Gate.Cancel(ctx, s.Agent.Token, pending("withdrawn"))).ID] = "cancelled"
		want[check.Must(s.Gate.Cancel(ctx, s.Agent.Token, s.approved("unused"))).ID] = "approved not_run"

		for _, outcome := range []api.Outcome{api.OutcomeSucceeded, api.OutcomeFailed} {
			id := s.approved("deploy")
			s.claim(id)
			s.report(id, outcome)
			want[id] = "approved " + string(outcome)
		}
		late := s.approved("slow")
		s.claim(late)
		want[late] = "approved unknown succeeded"

		tapped, covered := pending("git push"), pending("git push")
		s.Decide(s.Ana, tapped, api.ApproveAlways)
		for _, id := range []string{tapped, covered, pending("git push")} {
			want[id] = "approved not_run"
		}

		for _, isDetached := range []bool{true, false} {
			question := check.Must(s.Gate.Ask(ctx, s.Agent.Token, api.Question{Question: "Which?", Detached: isDetached}, ""))
			check.Must(s.Gate.Answer(ctx, gate.Attempt{RequestID: question.ID, Who: s.Ana.Who()}, []string{"that"}))
			want[question.ID] = "answered"
		}
		task := api.Proposal{Action: "create_task", Args: []byte(`{"title":"Mend it"}`), Project: "shop"}
		proposal := check.Must(s.Gate.Propose(ctx, s.Agent.Token, task, ""))
		want[s.Decide(s.Ana, proposal.ID, api.ApproveOnce).ID] = "approved succeeded"

		runaway := detached("loop")
		runaway.Session = "runaway"
		first, second := s.Submit(s.Agent, runaway).ID, s.Submit(s.Agent, runaway).ID
		check.Must(s.Gate.Decide(ctx, gate.Ballot{RequestID: first, Decision: api.Deny, Stop: true, Who: s.Ana.Who()}))
		want[first], want[second] = "denied", "denied"

		// A command in another process knows nothing of the gate's configuration.
		command := directory.New(storetest.Open(t, s.Location, store.Options{Clock: s.Clock}))
		want[pending("sign")] = "undeliverable"
		s.Must(command.RemovePerson(ctx, directory.Operator(), "Ben"))
		want[s.Submit(s.Host, detached("revoked")).ID] = "cancelled"
		s.Must(command.RevokeToken(ctx, directory.Operator(), s.Host.ID))

		want[s.Decide(s.Ana, s.Submit(s.Agent, gatetest.Shell("not detached")).ID, api.ApproveOnce).ID] = ""

		s.Advance(time.Second)
		s.Advance(25 * time.Hour)
		s.report(late, api.OutcomeSucceeded)
		s.sendDue()
		for id, story := range want {
			if got := app.story(id); got != story {
				t.Errorf("%s was called back as %q, want %q", s.Request(id).Args, got, story)
			}
			check.Equal(t, len(s.audited(id)), len(strings.Fields(story)))
		}
		check.Equal(t, s.owed(), 0)
		check.Must(audit.Verify(s.Store.AuditRecord(ctx), audit.Expected{Retention: math.MaxInt64}))
	})
}

func TestAMessageIsTheMaskedRequestAsItStoodThen(t *testing.T) {
	onEach(t, func(t *testing.T, s *scene) {
		const secret = "tok_4f9c2b7d1e8a6053"
		app := newSite(t, "app")
		s.configure(app.section)
		call := detached("deploy --token=" + secret)
		call.Summary, call.Project = "A look\x00 \"around\" 👀", "shop"
		r := s.Decide(s.Ana, s.Submit(s.Agent, call).ID, api.ApproveOnce)
		then := string(check.Must(json.Marshal(api.Callback{Type: "request.approved", Timestamp: s.Clock.Now(), Data: s.Wire(r)})))
		s.Clock.Advance(time.Second)
		check.Must(s.Gate.Claim(t.Context(), s.Agent.Token, r.ID, call.Args, "", 0))
		check.Must(s.Gate.Report(t.Context(), s.Agent.Token, r.ID, api.Report{Outcome: api.OutcomeSucceeded, Result: "used --token=" + secret}))
		proposal := api.Proposal{Action: "create_task", Args: []byte(`{"title":"Run it with --token=` + secret + `"}`), Project: "shop"}
		s.Decide(s.Ana, check.Must(s.Gate.Propose(t.Context(), s.Agent.Token, proposal, "")).ID, api.ApproveOnce)

		s.sendDue()
		ids := map[string]bool{}
		for _, m := range app.messages() {
			ids[m.id] = true
			if strings.Contains(m.body, secret) {
				t.Errorf("a message holds the secret: %s", m.body)
			}
			if m.Data.ID == r.ID && m.Type == "request.approved" {
				check.Equal(t, m.body, then)
			}
		}
		check.Equal(t, len(ids), 4)
		check.DeepEqual(t, s.audited(r.ID), []string{"delivered request.approved to app", "delivered request.succeeded to app"})
		entries := s.Entries(r.ID)
		check.Equal(t, entries[len(entries)-1].Project, "shop")
	})
}

func TestAPrivateRequestIsNeverCalledBack(t *testing.T) {
	s := onSQLite(t)
	s.configure(newSite(t, "app").section)
	s.Must(s.Keeper.SetHere(t.Context(), s.Ana.Who(), false))
	mine := s.Token(approval.Token{Agent: "mine", Owner: "Ana"})
	end := api.HookEvent{Stage: api.HookTurnEnd, Call: api.Submission{Session: "s1"}, Text: "The report is for your eyes."}
	check.Must(s.Gate.AnswerHook(t.Context(), mine.Token, end, ""))
	question := s.Request(check.Must(s.Store.Read(t.Context()).PendingIDs())[0])
	check.Equal(t, question.PrivateTo, "Ana")
	check.Must(s.Gate.Answer(t.Context(), gate.Attempt{RequestID: question.ID, Who: s.Ana.Who()}, []string{"Thanks"}))
	check.Equal(t, s.owed(), 0)
}

func TestADecisionAndItsCallbackAreStoredTogetherOrNotAtAll(t *testing.T) {
	onEach(t, func(t *testing.T, s *scene) {
		s.configure(newSite(t, "app").section)
		r := s.Submit(s.Agent, detached("deploy"))
		for _, failing := range []string{"INSERT INTO callbacks", "COMMIT"} {
			broken := errors.New("broken")
			s.SetFault(func(statement string, _ bool) error {
				if strings.HasPrefix(statement, failing) {
					return broken
				}
				return nil
			})
			_, err := s.Gate.Decide(t.Context(), gate.Ballot{RequestID: r.ID, Decision: api.ApproveOnce, Who: s.Ana.Who()})
			check.ErrorIs(t, err, broken)
			check.Equal(t, s.Request(r.ID).Status, api.StatusPending)
			check.Equal(t, s.owed(), 0)
		}
	})
}

func TestWhatIsNotCalledBackCostsNoStatement(t *testing.T) {
	s := onSQLite(t)
	app := newSite(t, "app")
	app.section.Agents = []string{"bot"}
	s.configure(app.section)
	s.SetFault(func(statement string, _ bool) error {
		if strings.Contains(statement, "callbacks") || strings.Contains(statement, "receivers") {
			return errors.New("a needless statement: " + statement)
		}
		return nil
	})
	parked := s.Decide(s.Ana, s.Submit(s.Agent, gatetest.Shell("ls")).ID, api.ApproveOnce).ID
	s.claim(parked)
	s.report(parked, api.OutcomeSucceeded)
	s.Decide(s.Ana, s.Submit(s.Host, detached("ls")).ID, api.Deny)
}

func TestEachReceiverGetsOnlyWhatItCovers(t *testing.T) {
	s := onSQLite(t)
	all, hosts, shops := newSite(t, "all"), newSite(t, "hosts"), newSite(t, "shops")
	hosts.section.Agents = []string{"nobody", "h?s*"}
	shops.section.Agents, shops.section.Projects = []string{"bot"}, []string{"shop*"}
	s.configure(all.section, hosts.section, shops.section)
	for _, agent := range []gatetest.Credential{s.Agent, s.Host} {
		for _, project := range []string{"", "shop/web", "Shop", "billing"} {
			call := detached("ls")
			call.Project = project
			s.Decide(s.Ana, s.Submit(agent, call).ID, api.ApproveOnce)
		}
	}
	s.sendDue()
	check.Equal(t, len(all.messages()), 8)
	check.Equal(t, len(hosts.messages()), 4)
	check.Equal(t, len(shops.messages()), 1)
	check.Equal(t, shops.messages()[0].Data.Agent+" "+shops.messages()[0].Data.Project, "bot shop/web")
}

func TestAPatternMatchesAsInARuleThatAllows(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		check.NoError(t, flag.Set(name, value))
	}
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringOfN(rapid.RuneFrom([]rune(`ab**?/\[] é-`)), 1, 5, -1).Draw(t, "pattern")
		if policy.CheckNamePattern(pattern) != nil {
			return
		}
		// Names that are near the pattern, since few others would match.
		names := []string{"", pattern, strings.ReplaceAll(pattern, `\`, ""), strings.NewReplacer("*", "a/b", "?", "é").Replace(pattern)}
		for _, name := range append(names, strings.ReplaceAll(pattern, "?", "/"), strings.ToUpper(pattern)) {
			covered := approval.Receiver{Projects: []string{pattern}}.Covers("bot", name)
			if covered != policy.MatchesName(policy.Allow, pattern, name) {
				t.Fatalf("%q covers %q: %v, unlike a rule", pattern, name, covered)
			}
		}
	})
}

func TestARestoredGateTellsOfWhatItEndedAndWhatWasOwed(t *testing.T) {
	onEach(t, func(t *testing.T, s *scene) {
		ctx, app := t.Context(), newSite(t, "app")
		s.configure(app.section)
		pending, approved := s.Submit(s.Agent, detached("first")).ID, s.approved("second")
		app.hang()
		stop := s.run()
		app.await(t, 1) // so the copy has a callback that a node is sending

		file := filepath.Join(t.TempDir(), "copy.db")
		s.Must(store.Copy(ctx, s.Location, file))
		stop()
		copied := storetest.Open(t, file, store.Options{Clock: s.Clock})
		s.Must(gate.EndOpenWork(ctx, copied, approval.EventRestored))

		app.answerWith(http.StatusOK)
		s.Location = file
		s.restartWith(app.section)
		s.sendDue()
		check.Equal(t, app.story(pending), "cancelled")
		check.Equal(t, app.story(approved), "approved approved unknown")
	})
}

func TestRetentionKeepsARequestWhileACallbackIsOwed(t *testing.T) {
	onEach(t, func(t *testing.T, s *scene) {
		app := newSite(t, "app")
		s.configure(app.section)
		id := s.Decide(s.Ana, s.Submit(s.Agent, detached("deploy")).ID, api.Deny).ID
		prune := func() error {
			s.Clock.Advance(48 * time.Hour)
			s.Must(s.Store.Prune(t.Context(), s.Clock.Now().Add(-24*time.Hour)))
			_, err := s.Store.Read(t.Context()).Request(id)
			return err
		}
		check.NoError(t, prune())
		s.sendDue()
		check.Equal(t, app.story(id), "denied")
		check.ErrorIs(t, prune(), store.ErrNotFound)
	})
}

func TestAMessageIsNoLargerThanItsRequest(t *testing.T) {
	s, app := onSQLite(t), newSite(t, "app")
	s.configure(app.section)
	args := `{"html":"` + strings.Repeat("<&>", 100) + `"}`
	s.Decide(s.Ana, s.Submit(s.Agent, api.Submission{Tool: "publish", Args: []byte(args), Detached: true}).ID, api.Deny)
	s.sendDue()
	check.Contains(t, app.messages()[0].body, args)
}
