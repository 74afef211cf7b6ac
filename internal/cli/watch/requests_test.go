package watch

import (
	"strings"
	"testing"

	"github.com/assent/assent/test/check"

	"github.com/assent/assent/api"
)

func TestComplete(t *testing.T) {
	requests := []api.Request{{ID: "abcd1111"}, {ID: "abcd2222"}}
	for typed, want := range map[string]string{"ABCD1": "abcd1111", "abcd": "abcd1111 or abcd2222", "a": "too short", "zzzz": "no pending"} {
		got, err := CompleteID(typed, requests)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (err == nil) != (typed == "ABCD1") {
			t.Errorf("%q gave %q, want %q", typed, got, want)
		}
	}
}

func TestAnApproverIsToldWhenTheCallWillNotRun(t *testing.T) {
	for _, kind := range []api.Kind{api.KindParked, api.KindStaged} {
		r := api.Request{ID: "one", Kind: kind, Status: api.StatusApproved, Outcome: api.OutcomeNotRun, Reason: api.ReasonRulesChanged}
		_, ending, _ := strings.Cut(DescribeDecision(r), " · ")
		check.Equal(t, ending, "not run: the rules have changed, and now need another approval")
	}
}
