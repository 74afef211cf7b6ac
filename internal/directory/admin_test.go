package directory_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func private(id int64) directory.Caller {
	return directory.Caller{Account: telegram.Account(id), Chat: telegram.Place(id, 0)}
}

func pairingCode(w *gatetest.World, name string) string {
	code, err := w.Keeper.StartPairing(w.TB.Context(), directory.Operator(), name)
	w.Must(err)
	return code
}

// pair returns who the account became, or the refusal.
func pair(w *gatetest.World, id int64, code string) string {
	person, err := w.Keeper.Pair(w.TB.Context(), private(id), code, "")
	if err != nil {
		return string(approval.CodeOf(err))
	}
	return person.Name
}

func bound(w *gatetest.World, ref approval.Place) bool {
	return w.Store.LastDirectory().Binding(ref).Bound
}

func TestAPairingCodeWorksOnceAndBriefly(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		replaced, code := pairingCode(w, "Cy"), pairingCode(w, "Cy")
		check.DeepEqual(t, len(w.Store.LastDirectory().People), 2)
		check.DeepEqual(t, pair(w, 333, replaced), "bad_pairing_code")
		check.DeepEqual(t, pair(w, 333, " "+strings.ToLower(code)), "Cy")
		check.DeepEqual(t, bound(w, telegram.Place(333, 0)), true)
		check.DeepEqual(t, pair(w, 444, code), "bad_pairing_code")

		code = pairingCode(w, "Dee")
		w.Advance(directory.PairingLife)
		check.DeepEqual(t, pair(w, 444, code), "bad_pairing_code")

		code = pairingCode(w, "cy")
		w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "Cy"))
		check.DeepEqual(t, pair(w, 444, code), "bad_pairing_code")
		check.DeepEqual(t, bound(w, telegram.Place(333, 0)), false)
	})
}

func TestGuessesShutOutOnlyTheGuesser(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		code := pairingCode(w, "Cy")
		for range directory.MaxGuesses {
			check.DeepEqual(t, pair(w, 999, "WRONG"), "bad_pairing_code")
		}
		w.Restart()
		check.DeepEqual(t, pair(w, 999, code), "too_many_guesses")
		check.DeepEqual(t, pair(w, 333, code), "Cy")
		w.Advance(directory.GuessMemory)
		check.DeepEqual(t, pair(w, 999, pairingCode(w, "Dee")), "Dee")
	})
}

func TestOneAccountIsOnePerson(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		check.DeepEqual(t, pair(w, gatetest.AnaID, pairingCode(w, "Cy")), "invalid")
		check.DeepEqual(t, pair(w, 333, pairingCode(w, "ana")), "Ana")
		_, stillAna := w.Store.LastDirectory().PersonByAccount(telegram.Account(gatetest.AnaID))
		check.DeepEqual(t, stillAna || bound(w, telegram.Place(gatetest.AnaID, 0)), false)

		for name, id := range map[string]int64{
			"Cy": gatetest.BenID, "anyone": 0, "Initiator": 0, "@ana": 0, "a b": 0, "": 0, "-x": 0, "\u3164": 0,
		} {
			if _, _, err := w.Keeper.SetPerson(t.Context(), directory.Operator(), name, directory.PersonChange{Accounts: gatetest.Accounts(id)}); approval.CodeOf(err) != api.CodeInvalid {
				t.Errorf("%q with %d: %v", name, id, err)
			}
		}
		_, person, err := w.Keeper.SetPerson(t.Context(), directory.Operator(), "BEN", directory.PersonChange{Groups: []string{"ops", "ops"}})
		w.Must(err)
		check.DeepEqual(t, person, approval.Person{Name: "Ben", Accounts: gatetest.Accounts(gatetest.BenID), Groups: []string{"ops"}, Role: api.RoleApprover, CreatedAt: w.Clock.Now()})
	})
}

func TestBindNeedsEnrolmentAndKeepsTheScope(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		group, topic := w.Bind(-100, "shop"), telegram.Place(-100, 7)
		in := func(id int64, chat approval.Place) directory.Caller {
			return directory.Caller{Account: telegram.Account(id), Chat: chat}
		}
		check.DeepEqual(t, approval.CodeOf(w.Keeper.Unbind(t.Context(), in(999, group))), approval.CodeNotEnrolled)
		w.Must(w.Keeper.Unbind(t.Context(), in(gatetest.BenID, topic)))
		check.DeepEqual(t, []bool{bound(w, group), bound(w, topic)}, []bool{true, false})
		_, err := w.Keeper.Bind(t.Context(), in(999, topic), "")
		check.DeepEqual(t, approval.CodeOf(err), approval.CodeNotEnrolled)
		for _, ref := range []approval.Place{topic, group} {
			chat, err := w.Keeper.Bind(t.Context(), in(gatetest.BenID, ref), "")
			w.Must(err)
			check.DeepEqual(t, chat.Projects, []string{"shop"})
			w.Must(w.Keeper.RemoveChat(t.Context(), directory.Operator(), group))
			check.DeepEqual(t, bound(w, group) || bound(w, topic), false)
		}
		check.DeepEqual(t, approval.CodeOf(w.Keeper.RemoveChat(t.Context(), directory.Operator(), group)), api.CodeNotFound)
	})
}

func TestTokens(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		for _, spec := range []approval.Token{
			{}, {Agent: "a", Person: "Ana"}, {Person: "Ana", Host: true}, {Person: "Cy"}, {Agent: "a", Owner: "Cy"},
			{Agent: "a\n"}, {Agent: "a", Projects: []string{""}},
		} {
			if _, _, err := w.Keeper.CreateToken(t.Context(), directory.Operator(), spec); approval.CodeOf(err) == "" {
				t.Errorf("%+v: %v", spec, err)
			}
		}
		valid := func(credential string) bool {
			_, err := w.Keeper.Authenticate(t.Context(), credential)
			return err == nil
		}
		returned, first, err := w.Keeper.BorrowToken(t.Context(), directory.Operator(), "ana", time.Minute)
		w.Must(err)
		_, second, err := w.Keeper.BorrowToken(t.Context(), directory.Operator(), "ana", time.Minute)
		w.Must(err)
		w.Must(w.Keeper.ReturnToken(t.Context(), directory.Operator(), returned.ID))
		check.DeepEqual(t, []bool{valid(first), valid(second), valid(returned.Hash), valid("")}, []bool{false, true, false, false})
		w.Advance(time.Minute)
		check.DeepEqual(t, valid(second), false)
	})
}
