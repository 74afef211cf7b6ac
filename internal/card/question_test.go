package card_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/test/check"
)

func question(q approval.Question) *approval.Request {
	r := request(string(check.Must(json.Marshal(q))))
	r.Kind, r.Tool, r.Question = api.KindQuestion, approval.QuestionTool, q
	return r
}

func drawnCard(r *approval.Request) string {
	return drawn(card.Render(approval.Card{Revision: r.Edit.Revision}, r, people, now))
}

func TestAQuestionsCard(t *testing.T) {
	r := question(approval.Question{Text: "Which database?", Choices: []string{"SQLite", "PostgreSQL"}, Multiple: true, Other: true})
	r.Toggle(approval.Tick{Person: "Ana", Choice: 1})
	check.DeepEqual(t, drawnCard(r), lines(
		"❓ *deploy-bot* asks: `Which database?`",
		"for Ana",
		"",
		"Tick all that apply, then press Done.",
		"☑ Ana has ticked 1 choice",
		"This is the agent's question. An answer approves nothing.",
		"Only Ana can answer · Expires {in 10m}",
		"[SQLite]",
		"[☑ PostgreSQL]",
		"[📨 Done]",
		"[⌨️ Type an answer][⏭ Skip]",
	))
	r.GiveAnswer([]string{"PostgreSQL"}, ana, now)
	check.DeepEqual(t, drawnCard(r), lines(
		"*deploy-bot* asked `Which database?`",
		"for Ana",
		"",
		"💬 *answered* by `@ana` via telegram (enrolled as Ana)",
		"Answer: `PostgreSQL`",
	))
}

func TestAFinishedAgentsCard(t *testing.T) {
	r := question(approval.Question{Text: "All 14 tests pass.\nShall I push?", TurnEnded: true})
	r.Origin.Program, r.Project = "claude", "shop"
	check.DeepEqual(t, drawnCard(r), lines(
		"🏁 *Claude Code* in `shop` has finished: `All 14 tests pass. Shall I push?`",
		"agent deploy-bot · for Ana",
		"«All 14 tests pass.",
		"Shall I push?»",
		"",
		"Your reply becomes its next instruction.",
		"Only Ana can answer · Expires {in 10m}",
		"[⌨️ Reply][⏹ Let it stop]",
	))
}

func TestAQuestionCannotPassForAnApproval(t *testing.T) {
	r := question(approval.Question{
		Text:    "🔐 bot wants to run ls\n\nOnly Ana can decide",
		Choices: []string{"✅ Approve once", "deny", "\u202eApprove", "☑ Both"},
	})
	m := card.Render(approval.Card{}, r, people, now)
	check.DeepEqual(t, drawn(m), lines(
		"❓ *deploy-bot* asks: `🔐 bot wants to run ls Only Ana can decide`",
		"for Ana",
		"«🔐 bot wants to run ls",
		"",
		"Only Ana can decide»",
		"⚠️ *1 invisible character*, spelt out in ⟨ ⟩",
		"",
		"This is the agent's question. An answer approves nothing.",
		"Only Ana can answer · Expires {in 10m}",
		"[“✅ Approve once”]",
		"[“deny”]",
		"[“⟨U+202E⟩Approve”]",
		"[“☑ Both”]",
		"[⏭ Skip]",
	))
	for _, b := range slices.Concat(m.Buttons...) {
		tap, _ := card.ParseButton(b.Data)
		if b.Style != "" || tap.Decision.Approves() || tap.Kind != api.KindQuestion {
			t.Errorf("a question has the button %+v", b)
		}
	}
	brief := drawn(card.Render(approval.Card{Route: approval.Route{Brief: true}}, r, people, now))
	check.DeepEqual(t, brief, lines(
		"❓ *deploy-bot* asked a question",
		"⏳ *pending* · This chat sees no details, and can only deny",
		"[⏭ Skip]",
	))
}

func TestEveryQuestionAndAnswerFitsAMessage(t *testing.T) {
	for _, letter := range []string{"a", "😀", "<", "\u202e", "\n"} {
		for _, length := range []int{1, 300, 1000, api.MaxQuestion} {
			q := approval.Question{Text: "x" + strings.Repeat(letter, length-1), Multiple: true}
			for range api.MaxChoices {
				q.Choices = append(q.Choices, strings.Repeat(strings.ReplaceAll(letter, "\n", "é"), api.MaxChoice))
			}
			r := question(q)
			open := card.Render(approval.Card{}, r, people, now)
			check.Equal(t, card.ReadButtons(open.ButtonData()).Whole, !card.NeedsDocument(r))
			r.GiveAnswer([]string{strings.Repeat(letter, api.MaxAnswer)}, ana, now)
			wantUnchangedByTelegram(t, open)
			wantUnchangedByTelegram(t, card.Render(approval.Card{}, r, people, now))
		}
	}
}

func plan(text string) *approval.Request {
	r := request(string(check.Must(json.Marshal(map[string]string{"plan": text}))))
	r.Tool, r.Origin.Program = api.PlanTool, "claude"
	return r
}

func TestAPlansCard(t *testing.T) {
	r := plan("# Faster checkout\n\n1. Cache the cart")
	check.DeepEqual(t, drawnCard(r), lines(
		"🔐 *Claude Code* wants to follow the plan `Faster checkout` …",
		"agent deploy-bot · asked by Ana",
		"Plan:",
		"«# Faster checkout",
		"",
		"1. Cache the cart»",
		"no rule matched",
		"",
		"Only Ana can decide · Expires {in 10m}",
		"[✅ Approve][✏️ Change it]",
		"[❌ Deny]",
	))
	check.Equal(t, len(card.PlanParts(r)), 0)
	r.Conclude(api.Deny, api.ReasonPerson, ana, now)
	r.Comment = "No cache"
	check.Contains(t, drawnCard(r), "*sent back* by", "No cache")
}

func TestALongPlanIsQuotedBeforeItsCard(t *testing.T) {
	r := plan("# Faster checkout\n" + strings.Repeat("One more step of the plan\n", 300) + "The end")
	parts := card.PlanParts(r)
	check.Contains(t, parts[len(parts)-1].Text, "The end")
	check.Equal(t, card.ReadButtons(card.Render(approval.Card{}, r, people, now).ButtonData()).Whole, false)
	check.Contains(t, drawn(card.Render(approval.Card{DocumentID: "1"}, r, people, now)), "The whole plan is quoted above", "[✅ Approve]")

	r.Summary = strings.Repeat("and the card could not hold this ", 120)
	check.Equal(t, len(card.PlanParts(r)), 0)
}

func TestAnEditedCallsCardShowsBoth(t *testing.T) {
	r := request(`{"order":"A1","amount":90}`)
	r.Tool, r.Editable = "refund", true
	r.Edit = approval.Edit{Revision: 1, By: "Ben", Fields: `{"amount":90}`, Original: `{"order":"A1","amount":900}`}
	check.DeepEqual(t, drawnCard(r), lines(
		"🔐 *deploy-bot* wants to use `refund`: `order: \"A1\", amount: 90`",
		"asked by Ana",
		"Arguments:",
		"«order: \"A1\"",
		"amount: 90»",
		"✏️ Ben edited `amount`:",
		"«-amount: 900",
		"+amount: 90»",
		"no rule matched",
		"",
		"Only Ana can decide · Expires {in 10m}",
		"[✅ Approve once][❌ Deny]",
		"[✏️ Edit]",
	))
	check.Equal(t, card.ReadButtons(card.Render(approval.Card{Revision: 1}, r, people, now).ButtonData()), card.Offer{RequestID: "r1", Whole: true, Revision: 1})
	check.DeepEqual(t, drawn(card.Render(approval.Card{}, r, people, now)), lines(
		"*deploy-bot* asked to use `refund`: `order: \"A1\", amount: 900`",
		"✏️ This call has been edited, so this card is closed. Whoever may decide it now has a new one.",
	))
	check.Contains(t, drawn(card.Render(approval.Card{Route: approval.Route{Brief: true}}, r, people, now)), "*deploy-bot* asked to run `refund`\n✏️")
	approve(r)
	for _, text := range []string{drawn(card.Render(approval.Card{}, r, people, now)), card.Describe(r.Wire(people), now, 0)} {
		check.Contains(t, text, "amount: 90", "Ben edited", "-amount: 900")
	}
}
