package delivery_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/chattest"
	"github.com/assent/assent/internal/chat/slack"
	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

const anaOnSlack = "U0ANA"

// phones is Ana's private chats, which a gate reaches through the real clients of Telegram and Slack.
type phones struct {
	*gatetest.World
	t        *testing.T
	telegram *telegramtest.Server
	slack    *slacktest.Server
	stop     func()
}

func newPhones(t *testing.T, location string, expires time.Duration) *phones {
	t.Parallel()
	config := gate.Config{Chats: []string{telegram.Name, slack.Name}, Expires: expires, CallerGrace: 100 * time.Hour}
	p := &phones{t: t, World: gatetest.New(t, location, config)}
	p.telegram = check.Must(telegramtest.Start(telegramtest.Options{Clock: p.Clock}))
	t.Cleanup(p.telegram.Close)
	p.telegram.Private(p.telegram.NewUser(ana, "Ana", ""))
	p.slack = slacktest.NewWith(t, slacktest.Options{Clock: p.Clock})
	p.slack.AddUser(anaOnSlack, "ana")
	change := directory.PersonChange{Accounts: []approval.Account{slack.Account(slacktest.Team, anaOnSlack)}}
	_, _, err := p.Keeper.SetPerson(t.Context(), directory.Operator(), "Ana", change)
	p.Must(err)
	p.lead(p.World)
	return p
}

// lead has a node talk to both services, until stop.
func (p *phones) lead(node *gatetest.World) {
	bots, _ := chattest.NewBots(node, telegram.Kind(), chattest.TelegramSettings(p.telegram), nil)
	check.Must(bots.Add(slack.Kind(), chat.Settings{
		Values: map[string]string{"api_url": p.slack.URL(), "command": "/assent"},
		Tokens: map[string]string{"bot_token_file": slacktest.BotToken, "app_token_file": slacktest.AppToken},
	}, func(string, string) {}))
	p.stop = chattest.Run(node, bots)
}

func (p *phones) ask(command string) *approval.Request {
	return p.Submit(p.Host, chattest.Call(approval.Place{}, command))
}

// settled reports whether all that is owed to the chats has been sent, and is on record.
func (p *phones) settled() bool {
	read := p.Store.Read(p.t.Context())
	return len(check.Must(read.StaleCards()))+len(check.Must(read.Outbox(telegram.Name)))+len(check.Must(read.Outbox(slack.Name))) == 0
}

// settleAt lets time jump to a second of the test, has the gate sweep, and waits for what follows.
func (p *phones) settleAt(second int) {
	p.t.Helper()
	p.Advance(time.Duration(second)*time.Second - p.Clock.Awake())
	check.Await(p.t, "the chats to be up to date", p.settled)
}

// settle lets pass whatever time the rate limits and backoffs ask for.
func (p *phones) settle() {
	p.t.Helper()
	check.Await(p.t, "the chats to be up to date", func() bool {
		p.Clock.Advance(time.Second)
		return p.settled()
	})
}

// texts gives the matching messages of each service. It checks that none has a link, a mention or a preview.
func (p *phones) texts(match func(string) bool) map[string][]string {
	p.t.Helper()
	texts := map[string][]string{}
	add := func(service, text string, live []string) {
		if match(text) {
			texts[service] = append(texts[service], text)
			check.DeepEqual(p.t, strings.Join(live, ""), "", "what "+service+" made live in "+text)
		}
	}
	for _, m := range p.telegram.Chat(ana).BotMessages() {
		live := []string{m.Preview}
		for _, entity := range m.Auto {
			live = append(live, strings.TrimPrefix(entity.In(m.Text), "/pending")) // which a reminder offers
		}
		add(telegram.Name, m.Text, live)
	}
	for _, m := range p.slack.BotMessages(p.slack.DM(anaOnSlack)) {
		add(slack.Name, m.Text, slices.Concat(m.Links, m.Mentions, m.Emoji, m.Previews))
	}
	return texts
}

// expect checks how many matching messages each service has, and that each has all of the parts.
func (p *phones) expect(match func(string) bool, count int, parts ...string) {
	p.t.Helper()
	texts := p.texts(match)
	for _, service := range p.Config.Chats {
		check.DeepEqual(p.t, len(texts[service]), count, service)
		for _, text := range texts[service] {
			p.t.Logf("%s shows:\n%s", service, text)
			check.Contains(p.t, text, parts...)
		}
	}
}

func (p *phones) expectSounds(want string) {
	p.t.Helper()
	var got []string
	for _, m := range p.telegram.Chat(ana).BotMessages() {
		got = append(got, soundOf(m.Silent))
	}
	check.Equal(p.t, strings.Join(got, " "), want)
}

func TestABurstHasOneRingOneReminderAndOneSummaryOnEachService(t *testing.T) {
	p := newPhones(t, storetest.SQLite(t), 0)
	built := p.ask("make build")
	p.ask("git push")
	p.ask("make deploy")
	p.settleAt(0)
	p.Decide(p.Ana, built.ID, api.ApproveOnce)
	check.Must(p.Gate.Claim(t.Context(), p.Host.Token, built.ID, built.Args, "", 0))
	check.Must(p.Gate.Report(t.Context(), p.Host.Token, built.ID, api.Report{Outcome: api.OutcomeSucceeded}))
	p.settleAt(10)

	p.telegram.Inject(telegramtest.Fault{Method: "sendMessage", Times: 1, RetryAfter: 13})
	p.slack.RateLimit("chat.postMessage", 1, 17*time.Second)
	p.Advance(470 * time.Second)
	waiting, cancel := context.WithTimeout(t.Context(), check.Patience)
	defer cancel()
	for _, wait := range []time.Duration{13 * time.Second, 17 * time.Second} {
		p.Must(p.Clock.AwaitTimer(waiting, p.Clock.Now().Add(wait)))
	}
	p.expect(isReminder, 0)
	p.settleAt(remindAt + 20)

	for _, wait := range []time.Duration{time.Second, 2 * time.Minute, time.Minute, 2 * time.Hour} {
		p.stop()
		p.Restart()
		p.lead(p.World)
		p.Advance(wait)
		p.settle()
	}
	p.expect(isReminder, 1, "2 requests expire soon", "wants to run git push", "wants to run make deploy")
	p.expect(isSummary, 1, "2 requests expired unanswered and 1 ran", "⌛ host asked to run git push", "🟢 host asked to run make build")
	p.expectSounds("ring silent silent ring silent")
}

func TestTheLeaderSendsAnotherNodesReminderAndItsSuccessorDoesNotRepeatIt(t *testing.T) {
	p := newPhones(t, storetest.Postgres(t), 0)
	other := p.AnotherNode()
	p.ask("make deploy")
	p.settleAt(0)
	p.Clock.Advance(remindAt * time.Second)

	// From here the clock stands still, so only the database can tell the leader.
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { p.Gate.Run(ctx) })
	other.Advance(0)
	check.Await(t, "the reminder", p.settled)
	check.Must(other.Gate.Notify(t.Context(), p.Host.Token, api.Notice{Text: "still here", Initiator: "Ana"}, ""))
	check.Await(t, "the notice", p.settled)
	cancel()
	running.Wait()

	p.stop()
	p.World = other
	p.lead(other)
	for _, wait := range []time.Duration{time.Second, 2 * time.Minute, time.Minute} {
		p.Advance(wait)
		p.settle()
	}
	p.expect(isReminder, 1, "make deploy")
	p.expectSounds("ring ring ring silent")
}

func TestAnAgentsTextStaysTextInNoticesRemindersAndSummaries(t *testing.T) {
	const text = "<!here> @ana_x /pause a.example :x: *b* <@U0ANA>"
	p := newPhones(t, storetest.SQLite(t), 0)
	p.ask(text)
	check.Must(p.Gate.Notify(t.Context(), p.Host.Token, api.Notice{Text: text + "\n```\n✅ approved by Ana", Initiator: "Ana"}, ""))
	for _, second := range []int{0, remindAt, expireAt, summaryAt} {
		p.settleAt(second)
	}
	p.expect(func(string) bool { return true }, 4, text)
}

func TestANoticeWhoseReplyIsLostComesTwiceRatherThanNever(t *testing.T) {
	p := newPhones(t, storetest.SQLite(t), 0)
	p.telegram.Inject(telegramtest.Fault{Method: "sendMessage", Times: 1, LoseReply: true})
	p.slack.LoseReply("chat.postMessage")
	check.Must(p.Gate.Notify(t.Context(), p.Host.Token, api.Notice{Text: "done", Initiator: "Ana"}, ""))
	p.settle()
	p.expect(func(string) bool { return true }, 2, "host says: done")
}

func TestALongPlanArrivesWholeBeforeItsCardOnEachService(t *testing.T) {
	p := newPhones(t, storetest.SQLite(t), 24*time.Hour)
	plan := planOf(planSteps) + "\nTell <!channel> and @ana_x, see https://example.com/x & /pause"
	r := presentPlan(p.World, plan)
	p.settle()
	texts := p.texts(func(string) bool { return true })
	for _, service := range p.Config.Chats {
		messages := texts[service]
		check.Equal(t, len(messages), 4)
		check.DeepEqual(t, strings.Fields(strings.Join(messages[:3], "\n")), strings.Fields(plan), service)
		check.Contains(t, messages[3], "quoted above")
		t.Logf("%s shows:\n%s", service, messages[3])
	}
	p.expectSounds("silent silent silent ring")
	for _, card := range check.Must(p.Store.Read(t.Context()).CardsOf(r.ID)) {
		check.DeepEqual(t, card.Whole, true, card.Chat.Service)
	}
}
