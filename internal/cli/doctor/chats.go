package doctor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/cli/local"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/server"
	"github.com/assent/assent/internal/util/console"
)

// checkServices checks every chat service, and lists those that are set up.
func (d *doctor) checkServices(ctx context.Context) (setUp []chat.Kind) {
	// On PostgreSQL, the node that talks to the services may be any of them.
	running := d.GateAnswers(ctx, d.config.URL()) || (d.store.Shared() && d.nodeAnswered)
	bots, err := server.ReadBots(ctx, d.config, d.store)
	if err != nil {
		d.fail("bot", "%v", err)
		return nil
	}
	for _, b := range bots {
		if d.checkBot(ctx, b, running) {
			setUp = append(setUp, b.Kind)
		}
	}
	if len(setUp) == 0 && !slices.ContainsFunc(bots, func(b bot.Standing) bool { return b.Started }) {
		d.note("bot token", "none, so people can be asked only in a terminal.\n%s", local.HowToSetUpChats(d.Invocation()))
	}
	d.checkChatAgent(len(setUp) > 0)
	return setUp
}

// checkBot reports whether a service is set up. The running gate may have tokens that this command
// lacks, so what the gate last recorded counts too.
func (d *doctor) checkBot(ctx context.Context, b bot.Standing, running bool) (setUp bool) {
	settings, err := d.config.ChatService(b.Kind)
	if err != nil {
		d.fail("bot token", "%v", err)
		return true
	}
	hasTokens := len(settings.Tokens) > 0
	if hasTokens {
		_, healthy := Examine(ctx, b.Kind, chat.Checkup{
			Settings: settings, Running: running, Status: b.Status, Chats: d.store.LastDirectory().BoundOn(b.Service),
			OK: d.ok, Note: d.note, Fail: d.fail,
		})
		if !healthy {
			return true
		}
	}
	switch subject := b.Subject(settings); {
	case running && b.Problem != "":
		d.fail(subject, "as of %s: %s", console.LocalTime(b.ProblemAt), b.Problem)
	case running && b.Started && b.Username == "":
		d.note(subject, "the gate is still connecting to %s; run this again in a moment", b.Title)
	case running && b.Started:
		d.ok(subject, "the gate is connected as @%s", b.Username)
	case running && hasTokens:
		d.fail(subject, "the running gate was started without this bot token; stop it, and start it again with `assent serve`")
	case !hasTokens && b.Started:
		d.note("bot token", "none is set here; start the gate with %s, or no card is sent", config.TokenSources(b.Kind))
	}
	return hasTokens || running && b.Started
}

// Examine is a service's own checks, within a time limit.
func Examine(ctx context.Context, kind chat.Kind, checkup chat.Checkup) (username string, healthy bool) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	return kind.Examine(ctx, checkup)
}

func (d *doctor) checkChatAgent(hasBot bool) {
	agent := server.ChatConfig(d.config)
	if len(agent.Command) == 0 {
		return
	}
	switch err := cmp.Or(agent.Check(), agent.CheckSandbox()); {
	case err != nil:
		d.fail("chat", "%v", err)
	case !hasBot:
		d.note("chat", "without a bot token, no message reaches chat.command")
	case agent.Unconfined:
		d.note("chat", "%s can be run, but with chat.sandbox = false a turn can reach the gate's files and other people's conversations", agent.Command[0])
	default:
		d.ok("chat", "%s can be run, in the sandbox", agent.Command[0])
	}
}
