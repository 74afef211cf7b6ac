package card_test

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/test/check"
)

func TestNewsSaysWhoWhereAndWhat(t *testing.T) {
	claude := approval.Outgoing{CreatedAt: now, Agent: "laptop", Origin: api.Origin{Program: "claude", Branch: "main"}, Project: "shop"}
	for _, test := range []struct {
		kind       approval.OutgoingKind
		text       string
		took, late time.Duration
		want       string
	}{
		{kind: approval.OutgoingNotice, text: "Tests pass.", want: "📣 *Claude Code* in `shop` (`main`) says: `Tests pass.`\nagent laptop"},
		{kind: approval.OutgoingWaiting, want: "✋ *Claude Code* in `shop` (`main`) is waiting at its prompt\nagent laptop"},
		{kind: approval.OutgoingFinished, text: "Done.\r\n✅ approved by Ana\r\n", took: 12 * time.Minute, want: lines(
			"🏁 *Claude Code* in `shop` (`main`) has finished after 12m: `Done. ✅ approved by Ana`", "agent laptop", "«Done.\n✅ approved by Ana»")},
		{kind: approval.OutgoingFailed, text: "overloaded", late: 5 * time.Minute, want: lines(
			"💥 *Claude Code* in `shop` (`main`) has failed: `overloaded`", "agent laptop", "🕓 Delayed: this was {5m ago}")},
	} {
		news := claude
		news.Kind, news.Text, news.Took = test.kind, test.text, test.took
		check.Equal(t, drawn(card.News(news, now.Add(test.late))), test.want)
	}
}

// wantSendable checks a message against the limits that card.Message promises.
func wantSendable(t *testing.T, m card.Message) {
	t.Helper()
	wantUnchangedByTelegram(t, m)
	escaped := strings.NewReplacer("&", "&amp;", "<", "&amp;", ">", "&amp;").Replace(m.Text)
	if size := len(utf16.Encode([]rune(escaped))); size > 8000 || len(m.Spans) > 100 || len(m.Buttons) > 0 {
		t.Errorf("%d units with entities, %d spans and the buttons %v, in:\n%s", size, len(m.Spans), m.Buttons, drawn(m))
	}
}

func TestAnyNewsFitsAndStaysText(t *testing.T) {
	for seed := range 60 {
		name := anyText(approval.MaxName).Example(seed)
		news := approval.Outgoing{
			Kind: approval.OutgoingFinished, CreatedAt: now, Took: time.Hour, Text: anyText(api.MaxNotice).Example(1000 + seed),
			Agent: "a" + name, Project: name, Session: name, Origin: api.Origin{Program: name, Branch: name, Subagent: name},
		}
		wantSendable(t, card.News(news, now.Add(time.Hour)))
	}
	for _, piece := range []string{"&", "😀", "\u202e"} {
		m := card.News(approval.Outgoing{CreatedAt: now, Agent: "bot", Text: strings.Repeat(piece, api.MaxNotice)}, now.Add(time.Hour))
		wantSendable(t, m)
		check.Contains(t, m.Text, "✂️")
	}
}

func TestAReminderNamesOneRequestOrListsSeveral(t *testing.T) {
	push, soon := request(`{"command":"git push"}`), now.Add(2*time.Minute)
	for want, pending := range map[string]card.Listing{
		"⏰ *Expires* {in 2m}: *deploy-bot* wants to run `git push`\nAnswer on its card.": {Count: 1, Named: []*approval.Request{push}},
		"⏰ *1 request expires* {in 2m}":                                                  {Count: 1},
		lines("⏰ *3 requests expire soon*, the first {in 2m}", "• *deploy-bot* wants to run `git push`", "and 2 more",
			"Answer on their cards. `/pending` brings them back."): {Count: 3, Named: []*approval.Request{push}},
	} {
		check.Equal(t, drawn(commandsAsCode(card.Reminder(pending, soon, now))), want)
	}
}

func commandsAsCode(m card.Message) card.Message {
	for i, span := range m.Spans {
		if span.Kind == card.Command {
			m.Spans[i].Kind = card.Code
		}
	}
	return m
}

func TestASummaryCountsAllAndNamesSome(t *testing.T) {
	expired, failed := request(`{"command":"git push"}`), request(`{"command":"make"}`)
	expired.End(api.StatusExpired, api.ReasonTimeout, "", now)
	approve(failed)
	failed.Outcome = api.OutcomeFailed
	summary := approval.Summary{Since: now, Expired: approval.Sample{Count: 3}, Ran: approval.Sample{Count: 2}, Unsent: 1}
	check.Equal(t, drawn(card.Summary(summary, []*approval.Request{expired}, []*approval.Request{failed})), lines(
		"📋 *4 requests expired unanswered* and 2 ran, since {Mar 4, 12:00 UTC}", "",
		"Expired:", "⌛ *deploy-bot* asked to run `git push`", "and 2 more", "⚠️ 1 expired before a card could be sent here", "",
		"Ran:", "🔴 *deploy-bot* asked to run `make` · failed", "and 1 more"))
}

func TestAnyReminderAndSummaryFitAndStayText(t *testing.T) {
	for seed := range 40 {
		s := anySample.Example(seed)
		s.mask(t)
		named, many := slices.Repeat([]*approval.Request{s.request}, approval.MostNamed), approval.Sample{Count: 1000}
		wantSendable(t, commandsAsCode(card.Reminder(card.Listing{Count: many.Count, Named: named}, now.Add(time.Minute), now)))
		wantSendable(t, card.Summary(approval.Summary{Since: now, Expired: many, Ran: many, Unsent: 1000}, named, named))
	}
}
