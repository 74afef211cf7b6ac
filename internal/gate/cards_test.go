package gate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

const ana, ben, stranger = gatetest.AnaID, gatetest.BenID, gatetest.StrangerID

func staleCount(w *world) int {
	cards, err := w.Store.Read(w.TB.Context()).StaleCards()
	w.Must(err)
	return len(cards)
}

func TestATapIsCheckedInOrder(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		chat := w.Bind(group)
		r, other := w.Submit(w.Host, from("Ana", chat.String(), shell("a"))), w.Submit(w.Host, from("Ana", chat.String(), shell("b")))
		card, othersCard := show(w, r.ID), show(w, other.ID)
		cut := cardsOf(w, r.ID)[0]
		cut.Whole = false
		w.Must(w.Store.Write(t.Context(), func(tx *store.Tx) error { return tx.SaveCard(cut) }))

		check.DeepEqual(t, tap(w, stranger, "unknown", api.Deny, card), approval.CodeNotEnrolled)
		check.DeepEqual(t, tap(w, ana, "unknown", api.Deny, card), api.CodeNotFound)
		check.DeepEqual(t, tap(w, ana, r.ID, api.Deny, gate.Press{Chat: telegram.Place(ana, 0), MessageID: card.MessageID}), approval.CodeWrongChat)
		check.DeepEqual(t, tap(w, ana, r.ID, api.Deny, gate.Press{Chat: telegram.Place(group, 9), MessageID: "5"}), approval.CodeWrongChat)
		check.DeepEqual(t, tap(w, ana, r.ID, api.ApproveOnce, othersCard), api.CodeNotOffered)
		check.DeepEqual(t, tap(w, ben, r.ID, api.Deny, card), api.CodeNotYours)
		check.DeepEqual(t, tap(w, ana, r.ID, api.ApproveOnce, card), api.CodeNotOffered)
		whole := cardsOf(w, r.ID)[0]
		whole.Whole = true
		w.Must(w.Store.Write(t.Context(), func(tx *store.Tx) error { return tx.SaveCard(whole) }))
		w.Bind(group, "bank")
		check.DeepEqual(t, tap(w, ben, r.ID, api.Deny, card), approval.CodeWrongChat)
		check.DeepEqual(t, code(w.Keeper.AddChat(t.Context(), directory.Operator(), approval.Chat{Place: chat, Brief: true})), "")
		check.DeepEqual(t, tap(w, ana, r.ID, api.ApproveOnce, card), api.CodeNotOffered)
		check.DeepEqual(t, tap(w, ana, other.ID, api.Deny, othersCard), "")
		check.DeepEqual(t, state(w, r.ID), "pending")
		w.Bind(group)
		check.DeepEqual(t, tap(w, ana, r.ID, api.ApproveOnce, card), "")
		check.DeepEqual(t, tap(w, ben, r.ID, api.Deny, card), api.CodeEnded)

		refusals := 0
		for _, entry := range w.Entries("") {
			if entry.Event == approval.EventDecisionRefused && entry.Actor != "" && entry.Chat != "" && entry.Surface == "telegram" {
				refusals++
			}
		}
		check.DeepEqual(t, refusals, 10)
	})
}

func TestADecisionDuringASendLeavesTheCardStale(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		r := w.Submit(w.Host, from("Ana", "", shell("ls")))
		sending := cardsOf(w, r.ID)[0]
		changed := w.Store.ChatWork.Next()
		w.Decide(w.Ana, r.ID, api.Deny)
		<-changed
		w.Must(w.Gate.CardShown(t.Context(), store.Guard{}, sending, "50"))
		check.DeepEqual(t, staleCount(w), 1)
		w.Must(w.Gate.CardShown(t.Context(), store.Guard{}, cardsOf(w, r.ID)[0], "50"))
		check.DeepEqual(t, staleCount(w), 0)
	})
}

func TestEveryTappedCopyBecomesKnownOnce(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		r := w.Submit(w.Host, from("Ana", "", shell("ls")))
		sending := cardsOf(w, r.ID)[0]
		copyAt := func(message approval.MessageID) gate.Press {
			return gate.Press{Chat: sending.Chat, MessageID: message, IsCard: true}
		}
		check.DeepEqual(t, tap(w, ana, r.ID, api.Deny, copyAt("50")), "")
		w.Must(w.Gate.CardShown(t.Context(), store.Guard{}, sending, "50"))
		w.Must(w.Gate.CardShown(t.Context(), store.Guard{}, sending, "51"))
		for _, at := range []gate.Press{copyAt("51"), copyAt("52"), copyAt("52"), {Chat: sending.Chat, MessageID: "53"}} {
			check.DeepEqual(t, tap(w, ana, r.ID, api.ApproveOnce, at), api.CodeEnded)
		}
		var messages []approval.MessageID
		for _, card := range cardsOf(w, r.ID) {
			messages = append(messages, card.MessageID)
		}
		check.DeepEqual(t, messages, []approval.MessageID{"50", "51", "52"})
		check.DeepEqual(t, staleCount(w), 3)
	})
}

func TestARequestThatNoSurfaceShowedIsUndeliverable(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		failed, late := w.Submit(w.Agent, shell("a")), w.Submit(w.Agent, shell("b"))
		w.Hold(w.Agent, late.ID)
		for _, card := range cardsOf(w, failed.ID) {
			check.DeepEqual(t, state(w, failed.ID), "pending")
			w.Must(w.Gate.CardFailed(t.Context(), store.Guard{}, card.ID, "The bot is blocked."))
		}
		check.DeepEqual(t, state(w, failed.ID), "undeliverable delivery_failed")
		w.Advance(gate.DefaultExpires)
		check.DeepEqual(t, state(w, late.ID), "undeliverable delivery_failed")

		watched := w.Submit(w.Host, from("Ana", "", shell("c")))
		check.DeepEqual(t, code(w.Gate.Watch(t.Context(), w.Ana.Token)), "")
		w.Must(w.Gate.CardFailed(t.Context(), store.Guard{}, cardsOf(w, watched.ID)[0].ID, "The bot is blocked."))
		check.DeepEqual(t, state(w, watched.ID), "pending")
	})
}

func TestFetch(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		w.Submit(w.Host, from("Ana", "", shell("for her private chat")))
		for range 7 {
			w.Submit(w.Agent, shell("ls"))
			w.Advance(time.Second)
		}
		chat := w.Bind(group)
		fetch := func(all bool) string {
			got, err := w.Gate.Fetch(t.Context(), account(ben), approval.Reach{Place: chat}, all)
			w.Must(err)
			return fmt.Sprint(got.Sent, got.More, len(got.Existing))
		}
		check.DeepEqual(t, code(w.Gate.Fetch(t.Context(), account(stranger), approval.Reach{Place: chat}, false)), approval.CodeNotEnrolled)
		check.DeepEqual(t, []string{fetch(false), fetch(false), fetch(false), fetch(true)}, []string{"5 2 0", "2 0 5", "0 0 7", "5 2 0"})
	})
}

func TestCardsFollowAGroupThatBecomesASupergroup(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		in := from("Ana", w.Bind(-5, "shop").String(), shell("ls"))
		in.Project = "shop"
		r := w.Submit(w.Host, in)
		old := show(w, r.ID)
		w.Must(w.Gate.MoveChat(t.Context(), store.Guard{}, telegram.Place(-5, 0), telegram.Place(group, 0)))
		w.Must(w.Gate.MoveChat(t.Context(), store.Guard{}, telegram.Place(-5, 0), telegram.Place(group, 0)))
		check.DeepEqual(t, len(cardsOf(w, r.ID)), 2)
		check.DeepEqual(t, tap(w, ana, r.ID, api.ApproveOnce, old), approval.CodeWrongChat)
		check.DeepEqual(t, tap(w, ana, r.ID, api.ApproveOnce, gate.Press{Chat: telegram.Place(group, 0), MessageID: "1", IsCard: true, Whole: true}), "")
		check.DeepEqual(t, cardsOf(w, w.Submit(w.Host, in).ID)[0].Chat, telegram.Place(group, 0))
		in.Project = "bank"
		check.DeepEqual(t, w.Submit(w.Host, in).Reason, api.ReasonChatNotAllowed)
	})
}

func TestCardsAreRefreshedWhenWhatTheySayChanges(t *testing.T) {
	gatetest.Each(t, chatted, func(t *testing.T, w *world) {
		r := w.Submit(w.Agent, shell("ls"))
		show(w, r.ID)
		w.Advance(0)
		w.Token(approval.Token{Agent: "unrelated"})
		w.Advance(0)
		check.DeepEqual(t, staleCount(w), 0)
		w.Enrol("Cy", 0)
		w.Advance(0)
		check.DeepEqual(t, staleCount(w), 2)
		show(w, r.ID)
		w.Must(w.Gate.AskToTapAgain(t.Context(), store.Guard{}, telegram.Name))
		check.DeepEqual(t, staleCount(w), 2)
	})
}
