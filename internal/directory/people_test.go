package directory_test

import (
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

func works(w *gatetest.World, token gatetest.Credential) bool {
	_, err := w.Keeper.Authenticate(w.TB.Context(), token.Secret)
	return err == nil
}

func askedByBen(w *gatetest.World, command string) *approval.Request {
	in := gatetest.Shell(command)
	in.Initiator = "Ben"
	return w.Submit(w.Host, in)
}

func limitPrivateChat(w *gatetest.World, account int64, brief bool, projects ...string) {
	_, err := w.Keeper.AddChat(w.TB.Context(), directory.Operator(), approval.Chat{Place: telegram.Place(account, 0), Private: true, Projects: projects, Brief: brief})
	w.Must(err)
}

func privateChat(w *gatetest.World, account int64) approval.Chat {
	return w.Store.LastDirectory().Binding(telegram.Place(account, 0))
}

// deleteOnlyThePerson removes someone and leaves their tokens and grants, as the first release did.
func deleteOnlyThePerson(w *gatetest.World, name string) {
	w.Must(w.Store.Write(w.TB.Context(), func(tx *store.Tx) error { return tx.DeletePerson(name) }))
}

func TestNothingPassesToTheNextPersonOfAName(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true}, func(t *testing.T, w *gatetest.World) {
		ctx := t.Context()
		w.SetRules(policy.Options{}, policy.Rule{Effect: policy.Ask, Approvers: []string{"anyone"}})
		owned := w.Token(approval.Token{Agent: "laptop", Owner: "ben"})
		anas := w.Token(approval.Token{Agent: "laptop", Owner: "ana"})
		w.Decide(w.Ana, askedByBen(w, "granted for him").ID, api.ApproveAlways)
		w.Decide(w.Ben, w.Submit(w.Agent, gatetest.Shell("granted by him")).ID, api.ApproveAlways)
		pending := askedByBen(w, "pending")
		approved := w.Decide(w.Ana, askedByBen(w, "approved").ID, api.ApproveOnce)
		others := w.Submit(anas, gatetest.Shell("not his"))
		limitPrivateChat(w, gatetest.BenID, true, "shop")
		pairing := pairingCode(w, "Ben")
		login, err := w.Keeper.StartLogin(ctx, directory.Operator(), "Ben")
		w.Must(err)
		conversation := store.Conversation{Chat: telegram.Place(-100, 0), Speaker: telegram.Account(gatetest.BenID)}
		w.Must(w.Store.Write(ctx, func(tx *store.Tx) error {
			_, err := tx.AddChatSession(conversation, "his session")
			return err
		}))

		// No sweep runs between the two, and no time passes.
		w.Must(w.Keeper.RemovePerson(ctx, directory.Operator(), "ben"))
		w.Enrol("Ben", 333)

		check.DeepEqual(t, []bool{works(w, owned), works(w, w.Ben), works(w, anas)}, []bool{false, false, true})
		grants, err := w.View().Grants(ctx)
		w.Must(err)
		check.DeepEqual(t, len(grants), 0)
		check.DeepEqual(t, w.Request(pending.ID).Status, api.StatusUndeliverable)
		check.DeepEqual(t, w.Request(approved.ID).Outcome, api.OutcomeNotRun)
		check.DeepEqual(t, w.Request(others.ID).Status, api.StatusPending)
		check.DeepEqual(t, privateChat(w, 333), approval.Chat{Place: telegram.Place(333, 0), Private: true, Bound: true})
		check.DeepEqual(t, privateChat(w, gatetest.BenID).Bound, false)
		check.DeepEqual(t, pair(w, 444, pairing), "bad_pairing_code")
		_, err = w.Keeper.SignIn(ctx, login)
		check.DeepEqual(t, approval.CodeOf(err), api.CodeForbidden)
		sessions, err := w.Store.Read(ctx).ChatSessions(conversation, 10)
		w.Must(err)
		check.DeepEqual(t, len(sessions), 0)
	})
}

func TestATokenLeftByAnEarlierRemovalDoesNotPassOn(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		owned := w.Token(approval.Token{Agent: "laptop", Owner: "Ben"})
		deleteOnlyThePerson(w, "Ben")
		check.DeepEqual(t, pair(w, 333, pairingCode(w, "ben")), "ben")
		check.DeepEqual(t, works(w, owned), false)
	})
}

func TestALimitFollowsItsPersonToAnotherAccount(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		limited := func(account int64, bound bool, projects ...string) approval.Chat {
			return approval.Chat{Place: telegram.Place(account, 0), Private: true, Bound: bound, Brief: true, Projects: projects}
		}
		limitPrivateChat(w, gatetest.BenID, true, "blog", "shop")

		check.DeepEqual(t, pair(w, 333, pairingCode(w, "ben")), "Ben")
		check.DeepEqual(t, privateChat(w, 333), limited(333, true, "blog", "shop"))

		_, _, err := w.Keeper.SetPerson(t.Context(), directory.Operator(), "ben", directory.PersonChange{Accounts: gatetest.Accounts(444)})
		w.Must(err)
		check.DeepEqual(t, privateChat(w, 444), limited(444, true, "blog", "shop"))

		// A code that is sent in a group binds no private chat, but a later /bind there finds the limit.
		inGroup := private(555)
		inGroup.Chat = telegram.Place(-100, 0)
		_, err = w.Keeper.Pair(t.Context(), inGroup, pairingCode(w, "ben"), "")
		w.Must(err)
		check.DeepEqual(t, privateChat(w, 555), limited(555, false, "blog", "shop"))

		// A chat with limits of its own keeps those too.
		limitPrivateChat(w, 666, false, "payroll", "shop")
		check.DeepEqual(t, pair(w, 666, pairingCode(w, "ben")), "Ben")
		check.DeepEqual(t, privateChat(w, 666), limited(666, true, "shop"))
	})
}

func TestAStartEndsTokensThatHadAlreadyPassedOn(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		w.Enrol("Cy", 0)
		orphaned := w.Token(approval.Token{Agent: "laptop", Owner: "Cy"})
		inherited := w.Token(approval.Token{Agent: "laptop", Owner: "Ben"})
		anas := w.Token(approval.Token{Agent: "laptop", Owner: "Ana"})
		deleteOnlyThePerson(w, "Cy")
		w.Advance(time.Second)
		w.Must(w.Store.Write(t.Context(), func(tx *store.Tx) error {
			return tx.PutPerson(approval.Person{Name: "Ben", CreatedAt: tx.Now})
		}))
		own := w.Token(approval.Token{Agent: "laptop", Owner: "Ben"})

		w.Must(w.Keeper.EndLeftovers(t.Context()))
		check.DeepEqual(t, []bool{works(w, orphaned), works(w, inherited)}, []bool{false, false})
		check.DeepEqual(t, []bool{works(w, own), works(w, anas), works(w, w.Agent)}, []bool{true, true, true})
	})
}

func TestACodeFromBeforeAnEnrolmentEndsWithIt(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		code := pairingCode(w, "CY")
		w.Enrol("cy", 0)
		w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "cy"))
		check.DeepEqual(t, pair(w, 333, code), "bad_pairing_code")
	})
}

func TestALimitOutlastsUnpairing(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		limitPrivateChat(w, gatetest.BenID, false, "shop")
		_, ben, err := w.Keeper.SetPerson(t.Context(), directory.Operator(), "ben", directory.PersonChange{Unpair: gatetest.Telegram})
		w.Must(err)
		check.DeepEqual(t, len(ben.Accounts), 0)
		check.DeepEqual(t, privateChat(w, gatetest.BenID).Bound, false)
		check.DeepEqual(t, works(w, w.Ben), true)

		w.Restart()
		check.DeepEqual(t, pair(w, 333, pairingCode(w, "ben")), "Ben")
		check.DeepEqual(t, privateChat(w, 333).Projects, []string{"shop"})
	})
}
