package gate_test

import (
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/policy"
	"github.com/assent/assent/test/check"
)

// The fake clock starts at 13:00 in Berlin.
const (
	byDay   = `now.getHours("Europe/Berlin") < 14`
	byNight = `now.getHours("Europe/Berlin") >= 14`
)

func TestWhatTheHourDoesBetweenAskingAndStarting(t *testing.T) {
	day := policy.Rule{Name: "day", When: byDay, Effect: policy.Ask, Approvers: []string{"Ana"}}
	night := policy.Rule{Name: "night", When: byNight, Effect: policy.Ask, Approvers: []string{"Ben"}}
	freeze := policy.Rule{Name: "freeze", When: byNight, Effect: policy.Deny}
	window := policy.Rule{Name: "window", When: byDay, Effect: policy.Allow}
	always := policy.Rule{Name: "always", Effect: policy.Allow}
	for name, c := range map[string]struct {
		rules []policy.Rule
		want  string
	}{
		"an approval by the day's rule stands": {[]policy.Rule{day, night}, "approved running person"},
		"a freeze stops an approval":           {[]policy.Rule{day, freeze}, "approved not_run rule"},
		"a freeze stops what was allowed":      {[]policy.Rule{always, freeze}, "approved not_run rule"},
		"a window that has closed allows none": {[]policy.Rule{window}, "approved not_run rules_changed"},
		"the night's rule stops an allowance":  {[]policy.Rule{always, night}, "approved not_run rules_changed"},
	} {
		t.Run(name, func(t *testing.T) {
			gatetest.Each(t, patient, func(t *testing.T, w *world) {
				w.SetRules(policy.Options{}, c.rules...)
				for _, meanwhile := range []func(){func() {}, func() { w.SetRules(policy.Options{}, c.rules...) }, w.Restart} {
					w.Clock.Advance(59 * time.Minute)
					r := w.Submit(w.Agent, shell("ls"))
					if r.Pending() {
						w.Decide(w.Ana, r.ID, api.ApproveOnce)
					}
					w.Clock.Advance(2 * time.Minute)
					meanwhile()
					claim(w, w.Agent, r, "")
					check.Equal(t, state(w, r.ID), c.want)
					w.Clock.Advance(23*time.Hour - time.Minute)
				}
			})
		})
	}
}

func TestWhoDecidesGoesByTheHourOfAskingOrOfTheLastEdit(t *testing.T) {
	gatetest.Each(t, patient, func(t *testing.T, w *world) {
		w.SetRules(policy.Options{},
			policy.Rule{Name: "day", When: byDay, Effect: policy.Ask, Approvers: []string{"Ana"}},
			policy.Rule{Name: "night", When: byNight, Effect: policy.Ask, Approvers: []string{"Ben"}})
		w.Clock.Advance(59 * time.Minute)
		kept, edited := w.Submit(w.Agent, refund(`{"amount":1}`)), w.Submit(w.Agent, refund(`{"amount":2}`))
		w.Advance(2 * time.Minute)
		check.Equal(t, decide(w, w.Ben.Who(), kept.ID, api.ApproveOnce), api.CodeNotYours)
		w.Decide(w.Ana, kept.ID, api.ApproveOnce)
		w.Must(approveEdit(w, w.Ana, edited.ID, 0, `{"amount":3}`))
		check.DeepEqual(t, w.Wire(w.Request(edited.ID)).Approvers, []string{"Ben"})
		w.Must(approveEdit(w, w.Ben, edited.ID, 1, ""))
		w.Restart()
		check.DeepEqual(t, []api.Code{claim(w, w.Agent, kept, ""), claim(w, w.Agent, edited, "")}, []api.Code{"", ""})
	})
}

func TestAProxyTakesOverAnApprovalFromAnEarlierHour(t *testing.T) {
	day := policy.Rule{Name: "day", When: byDay, Effect: policy.Ask, Approvers: []string{"Ana"}}
	night := policy.Rule{Name: "night", When: byNight, Effect: policy.Ask, Approvers: []string{"Ben"}}
	const destructive = " && has(annotations.destructiveHint)" // which only the proxy knows
	secondByDay := policy.Rule{Name: "second", When: byDay + destructive, Effect: policy.Ask, Approvers: []string{"Ben"}}
	freeze := policy.Rule{Name: "freeze", When: byNight + destructive, Effect: policy.Deny}
	gatetest.Each(t, patient, func(t *testing.T, w *world) {
		for _, c := range []struct {
			rules []policy.Rule
			want  api.Status
		}{
			{[]policy.Rule{day, night}, api.StatusApproved},
			{[]policy.Rule{day, night, secondByDay}, api.StatusPending},
			{[]policy.Rule{day, night, freeze}, api.StatusDenied},
		} {
			w.SetRules(policy.Options{}, c.rules...)
			w.Clock.Advance(59 * time.Minute)
			hooked := ask(w, hookedWrite(api.HookCall, "1"))
			w.Clock.Advance(2 * time.Minute)
			approveAndClaim(w, hooked, "")
			check.Equal(t, ask(w, relayedWrite()).Status, c.want)
			w.Clock.Advance(23*time.Hour - time.Minute)
		}
	})
}
