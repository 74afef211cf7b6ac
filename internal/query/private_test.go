package query_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

// readsOf gives, by name, each way in which a person might come to read some requests.
func readsOf(w *gatetest.World, person gatetest.Credential, requests ...*approval.Request) map[string]string {
	ctx, view := w.TB.Context(), w.Views.For(person.Token)
	reads := map[string]string{}
	add := func(name string, values ...any) { reads[name] += string(check.Must(json.Marshal(values))) }
	each := func(name string) func(*approval.Request) error {
		return func(r *approval.Request) error {
			add(name, r.Question, r.Answer)
			return nil
		}
	}
	for _, r := range requests {
		if found, err := view.Request(ctx, r.ID); err == nil {
			add("by id", w.Wire(found))
		}
		if found, err := view.RequestAt(ctx, r.Seq); err == nil {
			add("by place", w.Wire(found))
		}
	}
	_, _, err := w.Gate.Authorise(ctx, gate.Attempt{RequestID: requests[0].ID, Who: person.Who()})
	add("refusal", err.Error())
	w.Must(view.EachPending(ctx, each("pending")))
	w.Must(view.EachRecentDecision(ctx, 10, each("recent")))
	var export bytes.Buffer
	w.Must(view.ExportCSV(ctx, store.RequestFilter{}, &export))
	add("export", export.String())

	w.Submit(w.Agent, gatetest.Shell("ls")) // so that everyone is shown the last event
	last := check.Must(view.LastEventID(ctx))
	err = view.Follow(ctx, 0, func(event api.Event) error {
		add("events", event)
		if event.ID == last {
			return context.Canceled
		}
		return nil
	})
	check.Equal(w.TB, errors.Is(err, context.Canceled), true)
	return reads
}

func TestAFinishedAgentsWordsAndTheirReplyAreItsOwnersAlone(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true}, func(t *testing.T, w *gatetest.World) {
		anas := w.Token(approval.Token{Agent: "mine", Owner: "Ana"})
		w.Must(w.Keeper.SetHere(t.Context(), w.Ana.Who(), false))
		finish := func() *approval.Request {
			event := api.HookEvent{Stage: api.HookTurnEnd, Text: "MARKER", Call: api.Submission{Session: "main"}}
			return w.Request(check.Must(w.Gate.AnswerHook(t.Context(), anas.Token, event, "")).Request.ID)
		}
		answered := finish()
		check.Must(w.Gate.Answer(t.Context(), gate.Attempt{RequestID: answered.ID, Who: w.Ana.Who()}, []string{"MARKER back"}))
		pending := finish()

		shownTo := func(person gatetest.Credential) (ways int) {
			for _, text := range readsOf(w, person, answered, pending) {
				if strings.Contains(text, "MARKER") {
					ways++
				}
			}
			return ways
		}
		check.Equal(t, shownTo(w.Ana), 7)
		check.Equal(t, shownTo(w.Ben), 0)

		bens := w.Views.For(w.Ben.Token)
		_, next, err := bens.Requests(t.Context(), store.RequestFilter{Words: "marker", Page: store.Page{Limit: 1}})
		w.Must(err)
		check.Equal(t, next, 0) // more to come would confirm the word
		entries, _, err := bens.Audit(t.Context(), store.AuditFilter{})
		w.Must(err)
		check.Equal(t, bytes.Contains(check.Must(json.Marshal(entries)), []byte("MARKER")), false)

		w.Must(w.Keeper.RemovePerson(t.Context(), directory.Operator(), "Ana"))
		w.Advance(time.Second)
		namesake := w.Enrol("Ana", 0)
		namesake.Token = check.Must(w.Keeper.Authenticate(t.Context(), namesake.Secret))
		check.Equal(t, shownTo(namesake), 0)
	})
}

func TestAnotherTokenWithTheAgentsNameReadsNoFinishedAgentsWords(t *testing.T) {
	gatetest.Each(t, gate.Config{Queue: true}, func(t *testing.T, w *gatetest.World) {
		anas := w.Token(approval.Token{Agent: "mine", Owner: "Ana"})
		w.Must(w.Keeper.SetHere(t.Context(), w.Ana.Who(), false))
		var id string
		for _, session := range []string{"first", "second"} {
			event := api.HookEvent{Stage: api.HookTurnEnd, Text: "MARKER", Call: api.Submission{Session: session}}
			id = check.Must(w.Gate.AnswerHook(t.Context(), anas.Token, event, "")).Request.ID
		}
		for _, c := range []struct {
			token approval.Token
			reads bool
		}{
			{approval.Token{Agent: "mine", Owner: "Ana"}, true},
			{approval.Token{Agent: "mine", Owner: "Ben"}, false},
			{approval.Token{Agent: "mine", Host: true}, false},
			{approval.Token{Agent: "mine"}, false},
		} {
			token := w.Token(c.token).Token
			_, err := w.Gate.Get(t.Context(), token, id, gate.Wait{})
			check.Equal(t, err == nil, c.reads)
			page, next, err := w.Views.For(token).Requests(t.Context(), store.RequestFilter{Words: "marker", Page: store.Page{Limit: 1}})
			w.Must(err)
			check.Equal(t, len(page) > 0, c.reads)
			check.Equal(t, next != 0, c.reads) // more to come would confirm the word
		}
	})
}
