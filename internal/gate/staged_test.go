package gate_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/cluster"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

type named string

func (n named) Describe() api.Action                                 { return api.Action{Name: string(n)} }
func (named) Prepare(store.Reader, gate.Proposed) (gate.Plan, error) { return gate.Plan{}, nil }

// tallyAction adds a mark to a note.
type tallyAction struct{ named }

func (tallyAction) Apply(tx *store.Tx, _ *approval.Request) (string, error) {
	marks, err := tx.Note("tally")
	return "marked", errors.Join(err, tx.SetNote("tally", marks+"|"))
}

// sendAction hands its arguments to the test, and ends when the test says.
type sendAction struct {
	named
	started chan string
	finish  chan struct{}
}

func (a sendAction) Run(_ context.Context, _ *approval.Request, args []byte) api.Report {
	a.started <- string(args)
	<-a.finish
	return api.Report{Outcome: api.OutcomeSucceeded, Result: "sent"}
}

func eachStagedWorld(t *testing.T, test func(*testing.T, *world, sendAction)) {
	storetest.Each(t, func(t *testing.T, location string) {
		send := sendAction{"send", make(chan string, 9), make(chan struct{})}
		test(t, gatetest.New(t, location, gate.Config{Chats: gatetest.Telegram, Actions: []gate.Action{tallyAction{"tally"}, send}}), send)
	})
}

const realArgs = `{"password":"right-horse"}`

func propose(w *world, agent gatetest.Credential, action string) *approval.Request {
	r, err := w.Gate.Propose(w.TB.Context(), agent.Token, api.Proposal{Action: action, Args: []byte(realArgs)}, "")
	w.Must(err)
	return r
}

func marks(w *world) string {
	note, err := w.Store.Read(w.TB.Context()).Note("tally")
	w.Must(err)
	return note
}

// background runs work until stop is called or the test ends.
func background(t *testing.T, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func outcome(w *world, id string) string {
	_, err := w.Gate.Get(w.TB.Context(), w.Ana.Token, id, gate.Wait{For: time.Hour, UntilOutcome: true})
	w.Must(err)
	return state(w, id)
}

func TestALocalActionCommitsWithItsConfirmationOrNotAtAll(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, _ sendAction) {
		r := propose(w, w.Agent, "tally")
		check.DeepEqual(t, r.ExpiresAt.Sub(r.CreatedAt), time.Hour)
		w.Restart()
		w.Advance(30 * time.Minute) // with no caller
		w.SetFault(func(statement string, _ bool) error {
			if strings.Contains(statement, "INTO notes") {
				return errors.New("disk full")
			}
			return nil
		})
		check.Contains(t, string(decide(w, w.Ana.Who(), r.ID, api.ApproveOnce)), "disk full")
		w.SetFault(nil)
		check.DeepEqual(t, state(w, r.ID)+marks(w), "pending")
		check.DeepEqual(t, w.Decide(w.Ana, r.ID, api.ApproveOnce).Result, "marked")
		check.DeepEqual(t, decide(w, w.Ana.Who(), r.ID, api.ApproveOnce), api.CodeEnded)
		check.DeepEqual(t, marks(w), "|")
		check.DeepEqual(t, w.Events(r.ID), []string{"requested", "approved", "claimed", "succeeded", "decision_refused"})
	})
}

func TestOnlyAPersonConfirmsAndOnlyTheGateRuns(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, _ sendAction) {
		always(w, w.Ana, w.Agent, call("send", `{}`))
		w.SetRules(policy.Options{Effect: policy.Allow}, policy.Rule{Name: "free", Tool: []string{"send"}, Effect: policy.Allow})
		r := propose(w, w.Agent, "send")
		check.DeepEqual(t, r.Status, api.StatusPending)
		card := show(w, r.ID)
		card.Kind = api.KindParked
		check.DeepEqual(t, tap(w, ana, r.ID, api.ApproveOnce, card), api.CodeNotOffered)
		check.DeepEqual(t, decide(w, w.Ana.Who(), r.ID, api.ApproveAlways), api.CodeNotOffered)
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		check.DeepEqual(t, code(w.Gate.Claim(t.Context(), w.Agent.Token, r.ID, []byte(realArgs), "", 0)), api.CodeNotApproved)
		check.DeepEqual(t, code(w.Gate.Report(t.Context(), w.Agent.Token, r.ID, api.Report{Outcome: api.OutcomeSucceeded})), api.CodeNotRunning)
		check.DeepEqual(t, code(w.Gate.Propose(t.Context(), w.Agent.Token, api.Proposal{Action: "other"}, "")), api.CodeInvalid)
		w.SetRules(policy.Options{}, policy.Rule{Name: "never", Tool: []string{"send"}, Effect: policy.Deny})
		denied := propose(w, w.Agent, "send")
		check.DeepEqual(t, state(w, denied.ID)+string(w.Request(denied.ID).Payload), "denied rule")
	})
}

func TestAConfirmedActionStartsAfterARestartAndAPause(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, send sendAction) {
		r := propose(w, w.Agent, "send")
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		setPaused(w, w.Ana.Who(), true)
		w.Restart()
		background(t, w.Run)
		w.Must(w.Clock.AwaitTimers(t.Context(), w.Clock.Now().Add(time.Second), 2))
		check.DeepEqual(t, state(w, r.ID), "approved person")
		setPaused(w, w.Ana.Who(), false)
		w.Clock.Advance(time.Second)
		check.DeepEqual(t, <-send.started, realArgs)
		check.DeepEqual(t, state(w, r.ID)+string(w.Request(r.ID).Payload), "approved running person")
		close(send.finish)
		check.DeepEqual(t, outcome(w, r.ID), "approved succeeded person")
	})
}

func TestTheStartChecksTokenAndRulesAgain(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, send sendAction) {
		revoked, ruled := propose(w, w.Agent, "send"), propose(w, w.Host, "send")
		w.Decide(w.Ana, revoked.ID, api.ApproveOnce)
		w.Decide(w.Ana, ruled.ID, api.ApproveOnce)
		w.Must(w.Keeper.RevokeToken(t.Context(), directory.Operator(), w.Agent.ID))
		w.SetRules(policy.Options{}, policy.Rule{Name: "new", When: `args.password == "right-horse"`, Effect: policy.Deny})
		stop := background(t, w.Run)
		check.DeepEqual(t, []string{outcome(w, revoked.ID), outcome(w, ruled.ID)}, []string{"approved not_run token_revoked", "approved not_run rule"})
		stop()
		check.DeepEqual(t, len(send.started)+len(w.Request(ruled.ID).Payload), 0)
	})
}

func TestARunIsCutOffOnlyByALapsedLeaseAndIsNeverRepeated(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, send sendAction) {
		r := propose(w, w.Agent, "send")
		background(t, w.Run)
		defer close(send.finish)
		w.Decide(w.Ana, r.ID, api.ApproveOnce)
		<-send.started
		w.Restart()
		if w.Store.Shared() {
			w.Advance(0)
			check.DeepEqual(t, state(w, r.ID), "approved running person")
			w.Clock.Advance(cluster.LeaseLife)
			w.Must(w.Node.Renew(t.Context()))
		}
		stop := background(t, w.Run)
		check.DeepEqual(t, outcome(w, r.ID), "approved unknown cut_off")
		stop()
		check.DeepEqual(t, len(send.started), 0)
	})
}

func beginTurn(w *world, person int64, chat approval.Place) gatetest.Credential {
	token, secret, err := w.Gate.BeginTurn(w.TB.Context(), store.Guard{}, gate.Turn{Speaker: telegram.Account(person), Chat: chat, Session: "s", Life: time.Hour})
	w.Must(err)
	return gatetest.Credential{Token: token, Secret: secret}
}

func TestATurnsTokenIsOnePersonsInOneChat(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, _ sendAction) {
		chat := w.Bind(group, "shop")
		chat.Topic = "7"
		anas, bens, private := beginTurn(w, ana, chat), beginTurn(w, ben, chat), beginTurn(w, ana, telegram.Place(ana, 0))
		parked, staged := w.Submit(anas, shell("ls")), propose(w, anas, "tally")
		check.DeepEqual(t, []string{parked.Agent, parked.Initiator, parked.Chat.String(), parked.Project, parked.Session},
			[]string{"chat", "Ana", "telegram:-1001:7", "shop", "s"})
		check.DeepEqual(t, code(w.Gate.Submit(t.Context(), anas.Token, from("Ben", "", shell("ls")), "")), api.CodeForbidden)
		for _, other := range []gatetest.Credential{bens, private} {
			check.DeepEqual(t, code(w.Gate.Get(t.Context(), other.Token, parked.ID, gate.Wait{})), api.CodeNotFound)
			page, _, err := w.Views.For(other.Token).Requests(t.Context(), store.RequestFilter{})
			w.Must(err)
			check.DeepEqual(t, len(page), 0)
		}
		w.Must(w.Gate.EndTurn(t.Context(), store.Guard{}, anas.ID))
		w.Advance(time.Second)
		check.DeepEqual(t, code(w.Keeper.Authenticate(t.Context(), anas.Secret)), api.CodeUnauthorized)
		check.DeepEqual(t, state(w, parked.ID), "cancelled caller_cancelled")
		check.DeepEqual(t, []int{len(cardsOf(w, parked.ID)), len(cardsOf(w, staged.ID))}, []int{1, 0})
		w.Must(w.Gate.ReleaseTurn(t.Context(), store.Guard{}, anas.ID))
		card := show(w, staged.ID)
		check.DeepEqual(t, tap(w, ben, staged.ID, api.ApproveOnce, card), api.CodeNotYours)
		w.Bind(group, "blog")
		check.DeepEqual(t, decide(w, w.Ana.Who(), staged.ID, api.ApproveOnce), api.CodeNotOffered)
		w.Bind(group, "shop")
		check.DeepEqual(t, tap(w, ana, staged.ID, api.ApproveOnce, card), "")
		check.DeepEqual(t, marks(w), "|")
	})
}

func TestAProposalsCardStillComesIfItsTurnIsLost(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, _ sendAction) {
		forgotten, crashed := beginTurn(w, ana, telegram.Place(ana, 0)), beginTurn(w, ben, telegram.Place(ben, 0))
		first, second := propose(w, forgotten, "tally"), propose(w, crashed, "tally")
		w.Must(w.Gate.EndTurn(t.Context(), store.Guard{}, forgotten.ID))
		w.Advance(time.Minute)
		check.DeepEqual(t, []int{len(cardsOf(w, first.ID)), len(cardsOf(w, second.ID))}, []int{1, 0})
		w.Restart()
		check.DeepEqual(t, code(w.Keeper.Authenticate(t.Context(), crashed.Secret)), api.CodeUnauthorized)
		w.Advance(0)
		check.DeepEqual(t, len(cardsOf(w, second.ID)), 1)
	})
}

func TestAGuestDecidesOnlyTheirOwn(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		app := w.Token(approval.Token{Agent: "app", Host: true, Guests: true})
		guests := func(command string) *approval.Request {
			return w.Submit(app, from("telegram:999", "telegram:999", shell(command)))
		}
		open := commandRule("open", policy.Ask, "open")
		open.Approvers = []string{"anyone"}
		w.SetRules(policy.Options{}, open)
		own, anyones, unowned := guests("ls"), guests("open"), w.Submit(app, shell("ls"))
		card := show(w, own.ID)
		check.DeepEqual(t, tap(w, 888, own.ID, api.ApproveOnce, card), approval.CodeNotEnrolled)
		check.DeepEqual(t, decide(w, w.Ana.Who(), own.ID, api.ApproveOnce), api.CodeNotYours)
		check.DeepEqual(t, tap(w, stranger, own.ID, api.ApproveAlways, card), api.CodeNotOffered)
		check.DeepEqual(t, tap(w, stranger, anyones.ID, api.ApproveOnce, show(w, anyones.ID)), api.CodeNotYours)
		check.DeepEqual(t, tap(w, stranger, unowned.ID, api.ApproveOnce, show(w, unowned.ID)), approval.CodeNotEnrolled)
		check.DeepEqual(t, tap(w, stranger, own.ID, api.ApproveOnce, card), "")
		check.DeepEqual(t, claim(w, app, own, ""), "")
		check.DeepEqual(t, w.Submit(app, from("telegram:999", "telegram:888", shell("ls"))).Reason, api.ReasonChatNotAllowed)
		check.DeepEqual(t, w.Submit(app, from("telegram:1087968824", "", shell("ls"))).Reason, api.ReasonUnknownInitiator)
		check.DeepEqual(t, w.Submit(w.Host, from("telegram:999", "telegram:999", shell("ls"))).Reason, api.ReasonUnknownInitiator)
	})
}

func TestATurnCannotChooseItsSessionOrBeImitated(t *testing.T) {
	eachStagedWorld(t, func(t *testing.T, w *world, _ sendAction) {
		in := shell("ls")
		in.Session = "someone else's"
		check.DeepEqual(t, w.Submit(beginTurn(w, ana, telegram.Place(ana, 0)), in).Session, "s")
		_, _, err := w.Keeper.CreateToken(t.Context(), directory.Operator(), approval.Token{Agent: "chat"})
		check.DeepEqual(t, approval.CodeOf(err), api.CodeInvalid)
	})
}

func TestATurnEndsWithItsPersonsOrItsChatsStanding(t *testing.T) {
	for name, change := range map[string]func(*world){
		"removed": func(w *world) { w.Must(w.Keeper.RemovePerson(w.TB.Context(), directory.Operator(), "Ana")) },
		"unbound": func(w *world) {
			w.Must(w.Keeper.RemoveChat(w.TB.Context(), directory.Operator(), telegram.Place(group, 0)))
		},
		"narrowed": func(w *world) { w.Bind(group, "shop") },
	} {
		t.Run(name, func(t *testing.T) {
			eachStagedWorld(t, func(t *testing.T, w *world, _ sendAction) {
				turn, other := beginTurn(w, ana, w.Bind(group)), beginTurn(w, ben, telegram.Place(ben, 0))
				r := w.Submit(turn, shell("ls"))
				w.Decide(w.Ana, r.ID, api.ApproveOnce)
				check.DeepEqual(t, claim(w, turn, r, ""), "")
				change(w)
				w.Advance(0)
				check.DeepEqual(t, code(w.Keeper.Authenticate(t.Context(), turn.Secret)), api.CodeUnauthorized)
				check.DeepEqual(t, code(w.Keeper.Authenticate(t.Context(), other.Secret)), "")
				check.DeepEqual(t, state(w, r.ID), "approved unknown no_report")
			})
		})
	}
}
