package inbox_test

import (
	"context"
	"testing"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/slack"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/test/check"
)

// withServices makes the inbox believe that every chat service runs, and that Slack has this problem.
func withServices(slackProblem string) func(*scene) {
	return func(s *scene) {
		s.config.Bots = func(context.Context) ([]bot.Standing, error) {
			return []bot.Standing{
				{Kind: telegram.Kind(), Started: true, Status: chat.Status{Username: "shop_gate_bot"}},
				{
					Kind: slack.Kind(), Started: true, Settings: chat.Settings{Values: map[string]string{"command": "/gate"}},
					Status: chat.Status{Username: "assent", Problem: slackProblem, ProblemAt: s.Clock.Now()},
				},
			}, nil
		}
	}
}

func TestStatusPairsAnAccountOnEachService(t *testing.T) {
	s := newScene(t, gate.Config{}, withServices(""))
	page := s.page(s.Ana)
	visit(page, "status", "Remote approvals on Slack: enabled")
	page.Click(`[data-post="pair/slack"]`)
	page.WaitText("#pairing-slack", "/gate bind ")
	check.Equal(t, page.Count("#pairing-slack svg"), 0)
	page.Click(`[data-post="pair/telegram"]`)
	page.WaitFor("#pairing-telegram svg")
	check.Equal(t, page.Count("#pairing-slack pre"), 0) // whose code has ended
	look(t, page, "status-two-services")
}

func TestStatusNamesOneServicesTroubleBesideTheOther(t *testing.T) {
	s := newScene(t, gate.Config{}, withServices("The Slack app lacks the scope files:read."))
	channel := check.Must(s.Keeper.AddChat(t.Context(), directory.Operator(), approval.Chat{Place: slack.Place("C0OPS", "")}))
	s.Must(s.Keeper.SetChatProblem(t.Context(), store.Guard{}, channel.Place, "The bot is not in the Slack channel C0OPS."))
	page := s.page(s.Ana)
	visit(page, "status", "Remote approvals on Slack: not working")
	check.Contains(t, page.Text("#page"),
		"Remote approvals on Telegram: enabled", "lacks the scope files:read", "Chat C0OPS on Slack", "not in the Slack channel")
	look(t, page, "status-slack-trouble")
}
