package gate_test

import (
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

func TestARefusedSubmissionStoresNothing(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		limited := w.Token(approval.Token{Agent: "limited", Projects: []string{"shop", "blog"}})
		owned := w.Token(approval.Token{Agent: "owned", Owner: "ana", Host: true})
		before := len(w.Entries(""))
		for name, c := range map[string]struct {
			agent  gatetest.Credential
			change func(*api.Submission)
			want   api.Code
		}{
			"a person asks":            {w.Ana, func(*api.Submission) {}, api.CodeForbidden},
			"no tool":                  {w.Agent, func(in *api.Submission) { in.Tool = " " }, api.CodeInvalid},
			"a line break in the tool": {w.Agent, func(in *api.Submission) { in.Tool = "a\nb" }, api.CodeInvalid},
			"a NUL in cwd":             {w.Agent, func(in *api.Submission) { in.Cwd = "\x00" }, api.CodeInvalid},
			"a session not in UTF-8":   {w.Agent, func(in *api.Submission) { in.Session = "\xff" }, api.CodeInvalid},
			"a long summary":           {w.Agent, func(in *api.Submission) { in.Summary = strings.Repeat("x", 4001) }, api.CodeInvalid},
			"a negative expiry":        {w.Agent, func(in *api.Submission) { in.ExpiresIn = -1 }, api.CodeInvalid},
			"no arguments":             {w.Agent, func(in *api.Submission) { in.Args = nil }, api.CodeInvalid},
			"arguments in a list":      {w.Agent, func(in *api.Submission) { in.Args = []byte(`[]`) }, api.CodeInvalid},
			"a duplicate key":          {w.Agent, func(in *api.Submission) { in.Args = []byte(`{"a":1,"a":2}`) }, api.CodeDuplicateKey},
			"half a surrogate":         {w.Agent, func(in *api.Submission) { in.Args = []byte(`{"a":"\ud800"}`) }, api.CodeMalformed},
			"deep arguments":           {w.Agent, func(in *api.Submission) { in.Args = []byte(strings.Repeat("[", 99)) }, api.CodeTooDeep},
			"an agent names a person":  {w.Agent, func(in *api.Submission) { in.Initiator = "Ana" }, api.CodeForbidden},
			"an agent names a chat":    {w.Agent, func(in *api.Submission) { in.Chat = "telegram:111" }, api.CodeForbidden},
			"a username as initiator":  {w.Host, func(in *api.Submission) { in.Initiator = "@ana" }, api.CodeInvalid},
			"a group as initiator":     {w.Host, func(in *api.Submission) { in.Initiator = "telegram:-5" }, api.CodeInvalid},
			"a bare chat id":           {w.Host, func(in *api.Submission) { in.Chat = "111" }, api.CodeInvalid},
			"not the token's owner":    {owned, func(in *api.Submission) { in.Initiator = "telegram:222" }, api.CodeForbidden},
			"which project":            {limited, func(*api.Submission) {}, api.CodeInvalid},
			"another project":          {limited, func(in *api.Submission) { in.Project = "bank" }, api.CodeForbidden},
		} {
			in := shell("ls")
			c.change(&in)
			if got := code(w.Gate.Submit(t.Context(), c.agent.Token, in, "")); got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
		check.DeepEqual(t, len(w.Entries("")), before)
	})
}

func TestATokenSetsInitiatorAndProjectAndSeesOnlyItsOwn(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		anas := w.Token(approval.Token{Agent: "bot", Owner: "ana", Projects: []string{"shop"}})
		own, foreign := w.Submit(anas, shell("a")), w.Submit(w.Agent, shell("b"))
		check.DeepEqual(t, []string{own.Initiator, own.Project}, []string{"Ana", "shop"})
		check.DeepEqual(t, w.Submit(w.Host, from("telegram:222", "", shell("c"))).Initiator, "Ben")
		check.DeepEqual(t, decide(w, w.Ben.Who(), own.ID, api.Deny), api.CodeNotYours)
		check.DeepEqual(t, claim(w, anas, foreign, ""), api.CodeNotFound)
		for credential, want := range map[*gatetest.Credential]int{&anas: 1, &w.Agent: 1, &w.Ben: 3} {
			page, _, err := w.Views.For(credential.Token).Requests(t.Context(), store.RequestFilter{})
			w.Must(err)
			check.DeepEqual(t, len(page), want)
		}
		_, _, err := w.Views.For(w.Agent.Token).Audit(t.Context(), store.AuditFilter{})
		check.DeepEqual(t, approval.CodeOf(err), api.CodeForbidden)
	})
}

func TestWithNobodyToAskItIsUndeliverableAtOnce(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *world) {
		verify := func(r *approval.Request, want, fix string) {
			t.Helper()
			check.DeepEqual(t, state(w, r.ID), want)
			check.Contains(t, w.Wire(r).Message, "no request was sent")
			check.Contains(t, w.Wire(r).Message, fix)
			check.DeepEqual(t, len(cardsOf(w, r.ID)), 0)
		}
		verify(w.Submit(w.Agent, shell("ls")), "undeliverable no_surface", "assent watch --as Ana")

		stop, err := w.Gate.Watch(t.Context(), w.Ben.Token)
		w.Must(err)
		check.DeepEqual(t, w.Submit(w.Agent, shell("ls")).Status, api.StatusPending)
		verify(w.Submit(w.Host, from("Ana", "", shell("ls"))), "undeliverable no_surface", "assent watch --as Ana")
		verify(w.Submit(w.Host, from("telegram:999", "", shell("ls"))), "undeliverable unknown_initiator", "assent pair")
		verify(w.Submit(w.Host, from("", "telegram:-5:7", shell("ls"))), "undeliverable chat_not_allowed", "chats add --id=telegram:-5:7")
		w.Bind(group, "shop")
		verify(w.Submit(w.Host, from("", "telegram:-1001", shell("ls"))), "undeliverable chat_not_allowed", "--project")
		stop()
		verify(w.Submit(w.Agent, shell("ls")), "undeliverable no_surface", "assent watch")
		check.DeepEqual(t, code(w.Gate.Watch(t.Context(), w.Agent.Token)), api.CodeForbidden)
	})
}

func TestPendingIsLimitedPerAgent(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true, PendingPerAgent: 2}, func(t *testing.T, w *world) {
		first, _ := w.Submit(w.Agent, shell("a")), w.Submit(w.Agent, shell("b"))
		check.DeepEqual(t, code(w.Gate.Submit(t.Context(), w.Agent.Token, shell("c"), "")), api.CodeTooMany)
		w.Submit(w.Host, shell("c"))
		w.Decide(w.Ana, first.ID, api.Deny)
		w.Submit(w.Agent, shell("c"))
	})
}

func TestRemovalsEndWhatDependedOnThem(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		anas, pending, approved := w.Submit(w.Host, from("Ana", "", shell("a"))), w.Submit(w.Agent, shell("b")), w.Submit(w.Agent, shell("c"))
		w.Decide(w.Ben, approved.ID, api.ApproveOnce)
		w.Advance(0)
		w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "ana"))
		check.DeepEqual(t, decide(w, w.Ana.Who(), pending.ID, api.ApproveOnce), api.CodeUnauthorized)
		check.DeepEqual(t, code(w.Keeper.Authenticate(t.Context(), w.Ana.Secret)), api.CodeUnauthorized)
		w.Must(w.Keeper.RevokeToken(t.Context(), directory.Operator(), w.Agent.ID))
		check.DeepEqual(t, claim(w, w.Token(approval.Token{Agent: "bot"}), approved, ""), api.CodeNotApproved)
		w.Advance(0)
		check.DeepEqual(t, state(w, anas.ID), "undeliverable unknown_initiator")
		check.DeepEqual(t, state(w, pending.ID), "cancelled token_revoked")
		check.DeepEqual(t, state(w, approved.ID), "approved not_run token_revoked")
	})
}
