package gate_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func refund(args string) api.Submission {
	return api.Submission{Tool: "refund", Args: []byte(args), Editable: true}
}

func setRefundTiers(w *world) {
	tier := func(name, when string, effect policy.Effect) policy.Rule {
		return policy.Rule{Name: name, Tool: []string{"refund"}, When: when, Effect: effect}
	}
	pair, chief := tier("pair", "args.amount > 500", policy.Ask), tier("chief", "args.amount > 5000", policy.Ask)
	pair.Quorum, pair.Approvers = 2, []string{approval.Anyone}
	chief.Approvers, chief.Expires = []string{"Cy"}, time.Minute
	w.SetRules(policy.Options{}, tier("small", "args.amount < 10", policy.Allow), pair, chief, tier("never", "args.amount > 50000", policy.Deny))
}

func approveEdit(w *world, person gatetest.Credential, id string, revision int, edit string) error {
	_, err := w.Gate.Decide(w.TB.Context(), gate.Ballot{
		RequestID: id, Decision: api.ApproveOnce, Who: person.Who(), Change: api.Edit{Edit: []byte(edit), Revision: revision},
	})
	return err
}

func TestAnApprovalIsBoundToTheEditedCall(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		asked := refund(`{"order":"A1","amount":900}`)
		r := w.Submit(w.Agent, asked)
		w.Must(approveEdit(w, w.Ana, r.ID, 0, `{"amount": 90, "order": "A1"}`))

		edited := w.Request(r.ID)
		check.Equal(t, claim(w, w.Agent, edited, ""), api.CodeArgsMismatch) // a claim is with the caller's own
		claimed := w.Wire(check.Must(w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, asked.Args, "key", 0)))
		again := w.Wire(check.Must(w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, asked.Args, "key", 0)))
		for _, got := range []api.Request{claimed, again} {
			check.DeepEqual(t, []string{string(got.Edit), string(got.Args), string(got.OriginalArgs)},
				[]string{`{"amount":90}`, `{"order":"A1","amount":90}`, string(asked.Args)})
			check.Contains(t, got.Message, "Ana edited this call", `{"amount":90}`)
		}
		entry := w.Entries(r.ID)[1]
		check.DeepEqual(t, []string{entry.Event, entry.Person, entry.Detail}, []string{"edited", "Ana", "amount: 900 → 90"})
	})
}

func TestAnEditedCallIsJudgedFromTheStart(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		cy := w.Enrol("Cy", 0)
		setRefundTiers(w)
		r := w.Submit(w.Agent, refund(`{"amount":900}`))
		w.Decide(w.Ana, r.ID, api.ApproveOnce)

		check.Contains(t, approveEdit(w, w.Ben, r.ID, 0, `{"amount":90000}`).Error(), "denied by rule never")
		check.Equal(t, len(w.Request(r.ID).Votes), 1)

		w.Must(approveEdit(w, w.Ben, r.ID, 0, `{"amount":9000}`))
		now := w.Wire(w.Request(r.ID))
		check.DeepEqual(t, []string{string(now.Status), now.Needed, now.Votes[0].Person}, []string{"pending", "Cy", "Ben"})
		check.Equal(t, len(now.Votes), 1) // Ana's has lapsed
		check.Equal(t, now.ExpiresAt.Sub(now.CreatedAt), time.Minute)

		for _, stale := range []string{"", `{"amount":800}`} {
			check.Equal(t, approval.CodeOf(approveEdit(w, cy, r.ID, 0, stale)), api.CodeEdited)
		}
		w.Must(approveEdit(w, cy, r.ID, 0, `{"amount":9000}`)) // which names the same call
		check.Equal(t, claim(w, w.Agent, r, ""), "")

		// What the rules would allow needs one confirmation, and no more.
		r = w.Submit(w.Agent, refund(`{"amount":900}`))
		check.Must(w.Gate.Edit(t.Context(), gate.Attempt{RequestID: r.ID, Who: w.Ana.Who()}, api.Edit{Edit: []byte(`{"amount":9}`)}))
		check.Equal(t, state(w, r.ID), "pending")
		w.Must(approveEdit(w, w.Ben, r.ID, 1, ""))
		check.Equal(t, claim(w, w.Agent, r, ""), "")
	})
}

func TestAnEditorWhomAStricterRuleLeavesOutCastsNoVote(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, policy.Rule{Name: "large", When: "args.amount > 500", Effect: policy.Ask, Approvers: []string{"Ben"}},
			policy.Rule{Name: "huge", When: "args.amount > 5000", Effect: policy.Ask, Approvers: []string{"group:board"}})
		r := w.Submit(w.Agent, refund(`{"amount":90}`))
		check.Contains(t, approveEdit(w, w.Ana, r.ID, 0, `{"amount":9000}`).Error(), "Nobody could approve the edited call")
		w.Must(approveEdit(w, w.Ana, r.ID, 0, `{"amount":900}`))
		check.DeepEqual(t, w.Events(r.ID), []string{"requested", "decision_refused", "edited"})
		check.Equal(t, approval.CodeOf(approveEdit(w, w.Ana, r.ID, 1, `{"amount":90}`)), api.CodeNotYours)
	})
}

func TestAnInvalidEditSaysWhyAndChangesNothing(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, refund(`{"amount":900,"note":"hi","auth":{"password":"right-horse"}}`))
		before := w.Request(r.ID)
		for edit, cause := range map[string]string{
			`[90]`:                            "must be a JSON object",
			`{"amount":9,"amount":90}`:        "not valid JSON",
			`{"amout":90}`:                    `no argument "amout". Edit "amount", "note" or "auth"`,
			`{"amount":"90"}`:                 "is a number, and its new value is a text",
			`{"auth":{}}`:                     "holds a masked secret",
			`{"note":"[masked]"}`:             "has a mask in it",
			`{"note":"\u005bmasked]"}`:        "has a mask in it",
			`{"note":"DB_PASSWORD=hunter22"}`: `"note" would hold a secret`,
			`{"note":"` + strings.Repeat("x", api.MaxEdit) + `"}`: "larger than 256 KiB",
		} {
			err := approveEdit(w, w.Ana, r.ID, 0, edit)
			check.Equal(t, approval.CodeOf(err), api.CodeInvalid)
			check.Contains(t, err.Error(), cause)
			check.DeepEqual(t, w.Request(r.ID), before)
		}
		for _, decision := range []api.Decision{api.ApproveAlways, api.ApproveSession, api.Deny} {
			ballot := gate.Ballot{RequestID: r.ID, Decision: decision, Who: w.Ana.Who(), Change: api.Edit{Edit: []byte(`{"amount":90}`)}}
			check.Equal(t, code(w.Gate.Decide(t.Context(), ballot)), api.CodeInvalid)
		}
	})
}

func TestACallerThatCannotRunAnEditIsNeverGivenOne(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		plain := refund(`{"amount":900}`)
		plain.Editable = false
		check.Equal(t, approval.CodeOf(approveEdit(w, w.Ana, w.Submit(w.Agent, plain).ID, 0, `{"amount":90}`)), api.CodeNotOffered)

		check.Must(w.Gate.Submit(t.Context(), w.Agent.Token, refund(`{"amount":900}`), "key"))
		check.Equal(t, code(w.Gate.Submit(t.Context(), w.Agent.Token, plain, "key")), api.CodeKeyReused)
	})
}

func TestAnEditedCallTakesNoGrant(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r, other := w.Submit(w.Agent, refund(`{"amount":900}`)), w.Submit(w.Agent, refund(`{"amount":900}`))
		check.Must(w.Gate.Edit(t.Context(), gate.Attempt{RequestID: r.ID, Who: w.Ana.Who()}, api.Edit{Edit: []byte(`{"amount":90}`)}))
		always := gate.Ballot{RequestID: r.ID, Decision: api.ApproveAlways, Who: w.Ana.Who(), Change: api.Edit{Revision: 1}}
		check.Equal(t, code(w.Gate.Decide(t.Context(), always)), api.CodeNotOffered)
		w.Decide(w.Ana, other.ID, api.ApproveAlways)
		check.Equal(t, state(w, r.ID), "pending")
	})
}

func TestTheClaimJudgesAnEditWithTheRealSecrets(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, policy.Rule{Name: "live", When: `args.password.startsWith("live") && args.amount < 100`, Effect: policy.Deny})
		asked := refund(`{"amount":900,"password":"live-right-horse"}`)
		r := w.Submit(w.Agent, asked)
		w.Must(approveEdit(w, w.Ana, r.ID, 0, `{"amount":90}`))
		check.Equal(t, code(w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, asked.Args, "", 0)), api.CodeNotApproved)
		check.Equal(t, state(w, r.ID), "approved not_run rule")
	})
}

func TestACardFromBeforeAnEditCanOnlyDeny(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		w.Bind(group)
		r := w.Submit(w.Agent, refund(`{"amount":900}`))
		old := show(w, r.ID)
		check.Must(w.Gate.Edit(t.Context(), gate.Attempt{RequestID: r.ID, Who: account(gatetest.AnaID), Press: &old}, api.Edit{Edit: []byte(`{"amount":90}`)}))
		press := func(at gate.Press, revision int) api.Code {
			return code(w.Gate.Decide(t.Context(), gate.Ballot{
				RequestID: r.ID, Decision: api.ApproveOnce, Who: account(gatetest.BenID), Press: &at, Change: api.Edit{Revision: revision},
			}))
		}
		unrecorded := gate.Press{Chat: old.Chat, MessageID: "7", IsCard: true, Whole: true}
		for _, at := range []gate.Press{old, unrecorded} {
			check.Equal(t, press(at, 0), api.CodeEdited)
			check.Equal(t, press(at, 1), api.CodeEdited) // with forged data
		}
		var unsent int
		for _, card := range cardsOf(w, r.ID) {
			check.Equal(t, card.Moved, card.Revision == 0)
			if card.Chat == old.Chat && card.Revision == 1 && card.MessageID == "" {
				unsent++
			}
		}
		check.Equal(t, unsent, 1)
		check.Equal(t, press(gate.Press{Chat: old.Chat, MessageID: "8", IsCard: true, Whole: true, Revision: 1}, 1), "")
	})
}

// editHook has Ana edit and approve a hook's call, and claims it.
func editHook(w *world, event api.HookEvent, edit string) *approval.Request {
	event.Call.Editable = true
	_, r := hook(w, w.Agent, event)
	w.Must(approveEdit(w, w.Ana, r.ID, 0, edit))
	return check.Must(w.Gate.Claim(w.TB.Context(), w.Agent.Token, r.ID, event.Call.Args, "", 0))
}

func TestOnlyTheEditedCallUsesItsApprovalAtLaterStages(t *testing.T) {
	eachHookWorld(t, func(t *testing.T, w *world, expect func(api.HookEvent, string) *approval.Request) {
		r := editHook(w, hookEvent(api.HookCall, "push && make", "1"), `{"command":"push"}`)
		expect(hookEvent(api.HookPrompt, "push && make", ""), "pending")
		check.Equal(t, expect(hookEvent(api.HookPrompt, "push", ""), "approved running person").ID, r.ID)
		check.Equal(t, expect(hookEvent(api.HookResult, "push", ""), "approved succeeded person").ID, r.ID)

		r = editHook(w, hookedWrite(api.HookCall, "2"), `{"text":"bye"}`)
		expect(relayedWrite(), "pending")
		edited := relayedWrite()
		edited.Call.Args = r.Args
		check.Equal(t, expect(edited, "approved running person").ID, r.ID)
	})
}

func TestAnEditedCallIsJudgedWithWhatItsHookFinds(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{}, policy.Rule{Name: "secrets", Path: []string{"/etc/**"}, Effect: policy.Ask})
		write := api.HookEvent{Stage: api.HookCall, Protected: []string{"/opt/hook"}, Call: api.Submission{
			Tool: "Write", Args: []byte(`{"file_path":"/srv/shop/a","content":"x"}`), Cwd: "/srv/shop", Editable: true,
		}}
		_, r := hook(w, w.Agent, write)
		check.Contains(t, approveEdit(w, w.Ana, r.ID, 0, `{"file_path":"/opt/hook"}`).Error(), "denied")

		for leads, want := range map[string]string{"/srv/shop/c": "approved running person", "/etc/shadow": "approved not_run edit_needs_more"} {
			r = editHook(w, write, `{"file_path":"/srv/shop/b"}`)
			looked := write
			looked.Stage, looked.RequestID = api.HookEdited, r.ID
			check.Equal(t, code(w.Gate.AnswerHook(t.Context(), w.Agent.Token, looked, "")), api.CodeArgsMismatch)
			looked.Call.Args, looked.Disk.Files = r.Args, []api.DiskFile{{Path: "/srv/shop/b", Leads: []string{leads}}}
			got, _ := hook(w, w.Agent, looked)
			check.Equal(t, got, want)
		}
	})
}

func TestAnEditedProposalIsValidatedAndRunsWithItsSecrets(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		send := sendAction{"send", make(chan string, 1), make(chan struct{})}
		close(send.finish)
		w := gatetest.New(t, location, gate.Config{Queue: true, Actions: append(board.Actions(), send)})
		proposal := func(action, project, args string) *approval.Request {
			return check.Must(w.Gate.Propose(t.Context(), w.Agent.Token, api.Proposal{Action: action, Project: project, Args: []byte(args)}, ""))
		}
		elsewhere := w.Decide(w.Ana, proposal("create_task", "payroll", `{"title":"Raise"}`).ID, api.ApproveOnce)
		r := proposal("create_task", "shop", `{"title":"Fix","parent_id":""}`)
		check.Contains(t, approveEdit(w, w.Ana, r.ID, 0, `{"title":""}`).Error(), "title is missing")
		parent := strings.TrimPrefix(elsewhere.Result, "Created ")
		check.Equal(t, approval.CodeOf(approveEdit(w, w.Ana, r.ID, 0, `{"parent_id":"`+parent+`"}`)), api.CodeInvalid)
		w.Must(approveEdit(w, w.Ana, r.ID, 0, `{"title":"Fix the cart"}`))
		task := check.Must(w.View().Task(t.Context(), strings.TrimPrefix(w.Request(r.ID).Result, "Created ")))
		check.Equal(t, task.Title, "Fix the cart")

		r = proposal("send", "", `{"amount":900,"password":"right-horse"}`)
		w.Must(approveEdit(w, w.Ana, r.ID, 0, `{"amount":90}`))
		ctx, stop := context.WithCancel(t.Context())
		done := make(chan struct{})
		go func() {
			defer close(done)
			w.Gate.Run(ctx)
		}()
		check.Equal(t, <-send.started, `{"amount":90,"password":"right-horse"}`)
		stop()
		<-done
	})
}

func editAs(w *world, person gatetest.Credential, id string, revision int, edit string) {
	attempt := gate.Attempt{RequestID: id, Who: person.Who()}
	check.Must(w.Gate.Edit(w.TB.Context(), attempt, api.Edit{Edit: []byte(edit), Revision: revision}))
}

// An edit that is undone leaves the agent's own call, at which its hook does not look again.
func TestWhatAHookFoundOutlivesAnEdit(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		pair := policy.Rule{Name: "system", Path: []string{"/etc/**"}, Effect: policy.Ask, Quorum: 2, Approvers: []string{approval.Anyone}}
		w.SetRules(policy.Options{}, pair)
		write := api.HookEvent{Stage: api.HookCall, Call: api.Submission{
			Tool: "Write", Args: []byte(`{"file_path":"/srv/shop/link","content":"x"}`), Cwd: "/srv/shop", Editable: true,
		}}
		write.Disk.Files = []api.DiskFile{{Path: "/srv/shop/link", Leads: []string{"/etc/hosts"}}}
		_, r := hook(w, w.Agent, write)

		editAs(w, w.Ana, r.ID, 0, `{"file_path":"/srv/shop/plain"}`)
		elsewhere := w.Wire(w.Request(r.ID))
		check.Equal(t, len(elsewhere.Rules)+len(elsewhere.Files), 0)

		w.Must(approveEdit(w, w.Ana, r.ID, 1, `{"file_path":"/srv/shop/link"}`))
		check.Equal(t, state(w, r.ID), "pending")
		check.DeepEqual(t, w.Wire(w.Request(r.ID)).Files, write.Disk.Files)

		// A command can reach a path without spelling its name.
		search := hookEvent(api.HookCall, "grep -r a .", "")
		search.Call.Cwd, search.Call.Editable = "/srv/shop", true
		search.Disk.Files = []api.DiskFile{{Path: "/srv/shop", Leads: []string{"/etc/shop"}}}
		_, r = hook(w, w.Agent, search)
		editAs(w, w.Ana, r.ID, 0, `{"command":"grep -r b ."}`)
		edited := w.Wire(w.Request(r.ID))
		check.DeepEqual(t, edited.Rules, []string{"system"})
		check.DeepEqual(t, edited.Files, search.Disk.Files)
	})
}

func TestAnEditOfAnOlderEditApprovesNothing(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, refund(`{"order":"A1","amount":900}`))
		editAs(w, w.Ben, r.ID, 0, `{"amount":90}`)
		editAs(w, w.Ben, r.ID, 1, `{"order":"B2","amount":900}`)
		// Ana was shown 90, so she means 90 for B2.
		check.Equal(t, approval.CodeOf(approveEdit(w, w.Ana, r.ID, 1, `{"order":"B2"}`)), api.CodeEdited)
		check.Equal(t, state(w, r.ID), "pending")
	})
}

func TestAnArgumentBesideAnyMaskCanBeEdited(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		for _, secret := range []string{
			`"password":12345678`,
			`"url":"https://ana:right-horse@example.com/?token=battery-staple9"`,
			`"headers":{"Authorization":"Bearer right-horse-battery9","Cookie":"sid=battery-staple9"}`,
			`"command":"PGPASSWORD=right-horse psql; curl -u ana:battery-staple9 -H 'X-Api-Key: staple-horse77' example.com"`,
			`"command":"mysql -pright-horse","description":"Log in with right-horse"`,
			`"file_path":".env","content":"A=right-horse-9\nDB_PASSWORD=battery-staple9\n"`,
		} {
			r := w.Submit(w.Agent, refund(`{"amount":900,`+secret+`}`))
			check.Equal(t, r.Masked > 0, true)
			w.Must(approveEdit(w, w.Ana, r.ID, 0, `{"amount":90}`))
			check.Equal(t, w.Request(r.ID).Edit.Fields, `{"amount":90}`)
		}
	})
}

func TestTheDenialOfAnEditedCallAnswersARepeatOfEitherCall(t *testing.T) {
	gatetest.Each(t, queued, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, refund(`{"order":"A1","amount":900}`))
		editAs(w, w.Ana, r.ID, 0, `{"amount":90}`)
		check.Contains(t, w.Wire(w.Decide(w.Ben, r.ID, api.Deny)).Message, "Denied by Ben", "Ana had edited the call")
		for amount, want := range map[string]string{"900": "denied repeat", "90": "denied repeat", "9": "pending"} {
			again := w.Submit(w.Agent, refund(`{"order":"A1","amount":`+amount+`}`))
			check.Equal(t, state(w, again.ID), want)
		}
	})
}

func TestAnEditConfirmsNothingThatTheGateLookedUpAfterIt(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true, Actions: board.Actions()}, func(t *testing.T, w *world) {
		propose := func(action, args string) string {
			return check.Must(w.Gate.Propose(t.Context(), w.Agent.Token, api.Proposal{Action: action, Project: "shop", Args: []byte(args)}, "")).ID
		}
		task := strings.TrimPrefix(w.Decide(w.Ana, propose("create_task", `{"title":"Fix"}`), api.ApproveOnce).Result, "Created ")
		move := func(to string) string { return propose("set_task_lifecycle", `{"id":"`+task+`","lifecycle":"`+to+`"}`) }
		fromBacklog := move("ready")
		w.Decide(w.Ben, move("in_progress"), api.ApproveOnce)

		// Ana would cancel a task in the backlog, and does not know that it has been started.
		const cancel = `{"lifecycle":"cancelled"}`
		w.Must(approveEdit(w, w.Ana, fromBacklog, 0, cancel))
		check.Equal(t, state(w, fromBacklog), "pending")
		check.Equal(t, approval.CodeOf(approveEdit(w, w.Ana, fromBacklog, 0, cancel)), api.CodeEdited)
		w.Must(approveEdit(w, w.Ana, fromBacklog, 1, ""))
		check.Equal(t, state(w, fromBacklog), "approved succeeded person")
	})
}
