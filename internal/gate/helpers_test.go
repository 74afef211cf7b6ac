package gate_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

type world = gatetest.World

const group int64 = -1001

var (
	queued  = gate.Config{Queue: true}
	chatted = gate.Config{Chats: gatetest.Telegram}
	shell   = gatetest.Shell
)

// code is the refusal in a call's result, or "" for success.
func code[T any](_ T, err error) api.Code {
	if err != nil && approval.CodeOf(err) == "" {
		return api.Code("fault: " + err.Error())
	}
	return approval.CodeOf(err)
}

// state is a stored request as "status outcome reason".
func state(w *world, id string) string {
	r := w.Request(id)
	return strings.Join(strings.Fields(string(r.Status)+" "+string(r.Outcome)+" "+string(r.Reason)), " ")
}

func claim(w *world, agent gatetest.Credential, r *approval.Request, key string) api.Code {
	return code(w.Gate.Claim(w.TB.Context(), agent.Token, r.ID, r.Args, key, 0))
}

func decide(w *world, who directory.Caller, id string, decision api.Decision) api.Code {
	return code(w.Gate.Decide(w.TB.Context(), gate.Ballot{RequestID: id, Decision: decision, Who: who}))
}

func account(id int64) directory.Caller {
	return directory.Caller{Account: telegram.Account(id), Surface: "telegram"}
}

func tap(w *world, from int64, id string, decision api.Decision, at gate.Press) api.Code {
	return code(w.Gate.Decide(w.TB.Context(), gate.Ballot{RequestID: id, Decision: decision, Who: account(from), Press: &at}))
}

func from(initiator, chat string, in api.Submission) api.Submission {
	in.Initiator, in.Chat = initiator, chat
	return in
}

func cardsOf(w *world, id string) []approval.Card {
	cards, err := w.Store.Read(w.TB.Context()).CardsOf(id)
	w.Must(err)
	return cards
}

// show records a request's cards as sent, each as the message 100 + its id, and returns where
// the first can be tapped.
func show(w *world, id string) gate.Press {
	cards := cardsOf(w, id)
	for _, card := range cards {
		card.Whole = !card.Brief
		w.Must(w.Gate.CardShown(w.TB.Context(), store.Guard{}, card, messageOf(card)))
	}
	return gate.Press{Chat: cards[0].Chat, MessageID: messageOf(cards[0]), IsCard: true}
}

func setPaused(w *world, who directory.Caller, paused bool) {
	_, err := w.Keeper.SetPaused(w.TB.Context(), who, paused)
	w.Must(err)
}

func messageOf(card approval.Card) approval.MessageID {
	return approval.MessageID(strconv.FormatInt(100+card.ID, 10))
}
