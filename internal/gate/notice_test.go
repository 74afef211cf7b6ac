package gate_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

func notify(w *world, agent gatetest.Credential, text, key string) api.Code {
	return code(w.Gate.Notify(w.TB.Context(), agent.Token, api.Notice{Text: text}, key))
}

func TestANoticeIsMaskedAndSentOnceToItsOwner(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		for range 2 {
			receipt := check.Must(w.Gate.Notify(t.Context(), anas.Token, api.Notice{Text: "Rotated " + leakedKey}, "key"))
			check.Equal(t, receipt, api.NoticeReceipt{Person: "Ana", Chats: 1})
		}
		check.Equal(t, notify(w, anas, "another", "key"), api.CodeKeyReused)
		check.Equal(t, notify(w, anas, " \r\n", ""), api.CodeInvalid)
		check.Equal(t, notify(w, anas, strings.Repeat("é", api.MaxNotice+1), ""), api.CodeInvalid)
		check.Equal(t, notify(w, w.Ben, "a person is no agent", ""), api.CodeForbidden)
		check.Equal(t, code(w.Gate.Notify(t.Context(), anas.Token, api.Notice{Text: "hi", Initiator: "Ben"}, "")), api.CodeForbidden)

		check.DeepEqual(t, told(w, w.Ana), []string{"notice: Rotated [masked]"})
		check.DeepEqual(t, told(w, w.Ben), nil)
		check.Equal(t, len(outbox(w)), 1)
	})
}

func TestAFloodOfNoticesIsRefusedAndHidesNoFailure(t *testing.T) {
	eachOwned(t, func(t *testing.T, w *world, anas gatetest.Credential) {
		for i := range gate.NoticesPerWindow {
			check.Equal(t, notify(w, anas, strconv.Itoa(i), ""), "")
		}
		check.Equal(t, notify(w, anas, "one more", ""), api.CodeTooManyNotices)
		for range gate.NoticesPerWindow + 1 { // past their own rate, turns still pass
			passes(w, anas, turnEvent(api.HookTurnStart, ""))
			passes(w, anas, turnEvent(api.HookFailure, "overloaded"))
		}
		check.Equal(t, len(outbox(w)), 2*gate.NoticesPerWindow)
		w.Advance(gate.NoticeWindow)
		check.Equal(t, notify(w, anas, "one more", ""), "")
	})
}
