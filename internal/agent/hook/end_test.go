package hook_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/assent/assent/api"
)

func TestTheEndOfASessionIsToldToTheGateAndNeverBlocked(t *testing.T) {
	for _, agent := range []string{"claude", "gemini"} {
		gate := &fakeGate{err: errors.New("down")}
		output := hookOf(agent, gate).Answer(t.Context(), strings.NewReader(`{"hook_event_name":"SessionEnd","session_id":"s1"}`))
		if output != "" || len(gate.events) != 1 {
			t.Fatalf("%s: printed %q, and sent %+v", agent, output, gate.events)
		}
		if e := gate.events[0]; e.Stage != api.HookEnd || e.Call.Session != "s1" || e.Origin.Program != agent {
			t.Errorf("%s: sent %+v", agent, e)
		}
	}
}
