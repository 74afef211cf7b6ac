package card_test

import (
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/test/check"
)

func TestProposal(t *testing.T) {
	r := request(`{"command":"close"}`)
	r.Kind, r.Tool, r.Facts = api.KindStaged, "set_state", []api.Fact{{Label: "Task title", Value: "Fix /pause\n✅"}}
	const body = " `set_state`: `command: \"close\"`\nasked by Ana\nArguments:\n«command: \"close\"»\n🔎 Task title: `Fix /pause⟨LF⟩✅`\nno rule matched"
	m := card.Render(approval.Card{}, r, people, now)
	check.DeepEqual(t, drawn(m), "🔐 *deploy-bot* proposes"+body+anaDecides+"\n[✅ Confirm][❌ Cancel]")
	check.DeepEqual(t, m.Buttons[0][0].Data+" "+m.Buttons[0][1].Data, "act:confirm:r1 act:cancel:r1")

	approve(r)
	for _, c := range []struct {
		outcome      api.Outcome
		reason       api.Reason
		result, want string
	}{
		{api.OutcomeSucceeded, api.ReasonPerson, "Created SHOP-1", "🟢 *succeeded*\nResult: `Created SHOP-1`"},
		{api.OutcomeFailed, api.ReasonPerson, "exit status 1", "🔴 *failed*\nError: `exit status 1`"},
		{api.OutcomeUnknown, api.ReasonPerson, "", "❓ *outcome unknown*: it started, and the gate cannot tell how it ended"},
		{api.OutcomeUnknown, api.ReasonCutOff, "", "❓ *outcome unknown*: it started, and the gate stopped while it ran"},
		{api.OutcomeNotRun, api.ReasonActionRemoved, "", "⚪ *not run*: the action is no longer configured"},
	} {
		r.Outcome, r.Reason, r.Result = c.outcome, c.reason, c.result
		check.DeepEqual(t, drawn(card.Render(approval.Card{}, r, people, now)),
			"*deploy-bot* proposed"+body+"\n\n✅ *approved* by `@ana` via telegram (enrolled as Ana)\n"+c.want)
	}
}

func TestWhoOrWhatDecided(t *testing.T) {
	for _, c := range []struct {
		decision api.Decision
		reason   api.Reason
		by       approval.Actor
		want     string
	}{
		{api.Deny, api.ReasonRule, approval.Actor{Surface: "rule"}, "❌ *denied* by rule `no-rm`"},
		{api.ApproveOnce, api.ReasonNotClaimed, approval.Actor{Surface: "rule"}, "✅ *approved* by rule `no-rm`\n⏳ not started yet"},
		{api.Deny, api.ReasonDefault, approval.Actor{Surface: "default"}, "❌ *denied* by default"},
		{api.ApproveOnce, api.ReasonSandbox, approval.Actor{Surface: "sandbox"}, "✅ *approved* to run inside the sandbox\n⏳ not started yet"},
		{api.Deny, api.ReasonRepeat, approval.Actor{Person: "Ana", Surface: "repeat"}, "❌ *denied*: Ana denied the same call a moment ago"},
		{api.Deny, api.ReasonSessionStopped, ana, "❌ *denied*: Ana stopped the agent's session"},
		{api.Deny, api.ReasonPerson, approval.Actor{Person: "telegram:999", Label: "Ana", Surface: "telegram"}, "❌ *denied* by `Ana` via telegram (a guest)"},
	} {
		r := request(`{"command":"ls"}`)
		r.DecidingRules, r.Notes = []string{"no-rm"}, []string{"its name is a variable"}
		r.Conclude(c.decision, c.reason, c.by, now)
		check.DeepEqual(t, drawn(card.Render(approval.Card{}, r, people, now)), closedTop+"«ls»\ntool `Bash` · rule `no-rm`\nWhy: `its name is a variable`\n\n"+c.want)
	}
}
