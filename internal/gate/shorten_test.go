package gate_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

var fileBody = strings.Repeat("a line of the file\n", 1600)

func writeOf(content string) api.Submission {
	return api.Submission{Tool: "Write", Cwd: "/srv/shop", Args: check.Must(json.Marshal(map[string]string{"file_path": "notes.txt", "content": content}))}
}

func allowWrites(w *gatetest.World) {
	w.SetRules(policy.Options{}, policy.Rule{Name: "writes", Tool: []string{"Write"}, Effect: policy.Allow})
}

func TestAnUnaskedWriteIsStoredShortAndStillRunsAsAsked(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true}, func(t *testing.T, w *gatetest.World) {
		allowWrites(w)
		ctx, in := t.Context(), writeOf(fileBody)
		id := check.Must(w.Gate.Submit(ctx, w.Agent.Token, in, "key")).ID
		stored := w.Request(id)
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(fileBody)))
		check.DeepEqual(t, stored.Shortened, []api.Shortened{{Arg: "content", Bytes: len(fileBody), SHA256: digest}})
		check.Equal(t, len(stored.Args) < 700, true)
		check.Equal(t, strings.Contains(card.Warnings(w.Wire(stored))[0], digest), true)
		check.Equal(t, check.Must(w.Gate.Submit(ctx, w.Agent.Token, in, "key")).ID, id)

		w.Restart() // so that the claim is judged again
		for _, other := range [][]byte{stored.Args, writeOf(fileBody + "and more").Args} {
			_, err := w.Gate.Claim(ctx, w.Agent.Token, id, other, "", 0)
			check.Equal(t, approval.CodeOf(err), api.CodeArgsMismatch)
		}
		check.Equal(t, check.Must(w.Gate.Claim(ctx, w.Agent.Token, id, in.Args, "", 0)).Outcome, api.OutcomeRunning)
		ended := check.Must(w.Gate.Report(ctx, w.Agent.Token, id, api.Report{Outcome: api.OutcomeSucceeded, Result: fileBody}))
		check.Equal(t, ended.Result, approval.Shorten(fileBody, 1000))
	})
}

func TestAHooksResultFindsItsShortenedCall(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		allowWrites(w)
		event := api.HookEvent{Stage: api.HookCall, Call: writeOf(fileBody)}
		called := check.Must(w.Gate.AnswerHook(t.Context(), w.Agent.Token, event, "")).Request
		check.Equal(t, len(called.Shortened), 1)
		event.Stage, event.Report = api.HookResult, &api.Report{Outcome: api.OutcomeSucceeded}
		check.Must(w.Gate.AnswerHook(t.Context(), w.Agent.Token, event, ""))
		check.Equal(t, w.Request(called.ID).Outcome, api.OutcomeSucceeded)
	})
}

func TestAWriteStaysWholeIfAPersonIsAskedOrTheSettingSaysSo(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true}, func(t *testing.T, w *gatetest.World) {
		in := writeOf(fileBody + "…[shortened]") // which proves nothing
		asked := w.Decide(w.Ana, w.Submit(w.Agent, in).ID, api.ApproveAlways)
		check.Equal(t, string(asked.Args), string(in.Args))
		check.Equal(t, len(asked.Shortened), 0)
		granted := w.Submit(w.Agent, in)
		check.Equal(t, granted.Reason, api.ReasonGrant)
		check.Equal(t, len(granted.Shortened), 1)

		w.Config.WholeFiles = true
		w.Restart()
		check.Equal(t, string(w.Submit(w.Agent, in).Args), string(in.Args))
	})
}

func TestADigestTellsNothingOfAMaskedSecret(t *testing.T) {
	gatetest.Each(t, gate.Config{}, func(t *testing.T, w *gatetest.World) {
		allowWrites(w)
		one := w.Submit(w.Agent, writeOf(fileBody+"DB_PASSWORD=hunter2hunter2\n"))
		other := w.Submit(w.Agent, writeOf(fileBody+"DB_PASSWORD=Tr0ub4dor3xyzzy9\n"))
		check.Equal(t, one.Masked, 1)
		check.Equal(t, one.Shortened[0], other.Shortened[0])
	})
}
