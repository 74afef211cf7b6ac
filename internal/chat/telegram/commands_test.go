package telegram_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate/gatetest"
)

func (s *scene) pairingCode(name string) string {
	s.t.Helper()
	code, err := s.Keeper.StartPairing(s.ctx, directory.Operator(), name)
	s.Must(err)
	return code
}

func TestPairingByLinkWorksOnceAndNeverForWhoeverWritesFirst(t *testing.T) {
	s := running(t)
	cai := s.tg.NewUser(333, "Cai", "cai")
	code := s.pairingCode("Cai")
	s.command(s.tg.Private(s.stranger), s.stranger, "/start", "not enrolled")
	s.command(s.tg.Private(cai), cai, "/start "+code, "enrolled as Cai")
	s.command(s.tg.Private(s.stranger), s.stranger, "/start "+code, "wrong, used or expired")
	s.command(s.tg.Private(cai), cai, "/start", "This chat is bound")

	card := s.cardOf(s.tg.Private(cai), s.submit(approval.Place{}, "Cai", "ls"))
	s.tap(cai, card, "Approve", "Decision recorded")
	if _, enrolled := s.directory().PersonByAccount(telegram.Account(s.stranger.ID)); enrolled || strings.Contains(s.Logged(), code) {
		t.Error("the stranger is enrolled, or the code was logged")
	}
}

func TestPairingInAGroupBindsIt(t *testing.T) {
	s := running(t)
	other := s.tg.NewGroup(otherID, "Other")
	s.command(other, s.stranger, "/bind@"+tt.BotUsername+"  "+strings.ToLower(s.pairingCode("Cai")), "in private too")
	if chat := s.directory().Binding(telegram.Place(otherID, 0)); !chat.Bound || chat.Title != "Other" {
		t.Errorf("the binding is %+v", chat)
	}
}

func TestGuessingCodesShutsAnAccountOut(t *testing.T) {
	s := running(t)
	chat, code := s.tg.Private(s.stranger), s.pairingCode("Cai")
	for i := range directory.MaxGuesses {
		s.command(chat, s.stranger, fmt.Sprint("/bind GUESS", i), "wrong")
	}
	s.command(chat, s.stranger, "/bind "+code, "Too many wrong codes")
}

func TestBindNeverWidensAScopeAndStatusShowsIt(t *testing.T) {
	s := running(t)
	s.Bind(groupID, "shop", "wiki")
	s.submit(telegram.Place(gatetest.AnaID, 0), "Ana", "not for the group")
	s.command(s.group, s.ben, "/unbind", "Unbound")
	s.command(s.group, s.ben, "/unbind", "not bound")
	s.command(s.group, s.ben, "/bind", "for shop, wiki.")
	s.command(s.group, s.ben, "/status", "Chat id -4001\nThis chat is bound, for shop, wiki.\nPending here: 0")
	s.command(s.anaChat, s.ana, "/status", "all projects.\nPending here: 1")
}

func TestPauseRefusesApprovalsUntilResume(t *testing.T) {
	s := running(t)
	_, card := s.ask(s.group, "ls")
	s.command(s.group, s.ben, "/PAUSE@"+strings.ToUpper(tt.BotUsername), "paused by Ben")
	s.tap(s.ana, card, "Approve", "The gate is paused; send /resume, then tap again")
	s.command(s.anaChat, s.ana, "/status", "paused by Ben")
	s.command(s.anaChat, s.ana, "/resume", "running")
	s.tap(s.ana, card, "Approve", "Decision recorded")
}

func TestDenyAsAReplyCarriesItsReasonToTheAgent(t *testing.T) {
	s := running(t)
	r, card := s.ask(s.group, "ls")
	usage := s.command(s.group, s.ana, "/deny too risky", "reply to its card")
	s.command(s.group, s.ana, "/deny too risky", "reply to its card", tt.ReplyTo(usage.ID))
	s.command(s.group, s.stranger, "/deny mine", "not enrolled", tt.ReplyTo(card.ID))
	s.command(s.group, s.ben, "/deny mine", "Not your confirmation", tt.ReplyTo(card.ID))
	s.tell(s.group, s.ana, "yes, go ahead", tt.ReplyTo(card.ID))
	s.expectStatus(r, api.StatusPending)

	s.command(s.group, s.ana, "/deny 😬 too risky\nask Ben", "Denied", tt.ReplyTo(card.ID))
	s.closed(card, "denied by @ana via telegram", "too risky")
	s.command(s.group, s.ana, "/deny again", "Already decided", tt.ReplyTo(card.ID))
	if denied := s.Wire(s.Request(r.ID)); denied.Comment != "😬 too risky\nask Ben" || !strings.Contains(denied.Message, "too risky") {
		t.Errorf("the agent gets %q and %q", denied.Comment, denied.Message)
	}
	if strings.Contains(s.Logged(), "risky") {
		t.Error("a message's text is in the log")
	}
}

func TestPendingWithNoneAndWithTen(t *testing.T) {
	s := running(t)
	s.command(s.group, s.ana, "/pending", "No approvals pending")
	s.command(s.group, s.ana, "/pending everything", "/pending all")
	s.Must(s.Keeper.RemoveChat(s.ctx, directory.Operator(), telegram.Place(groupID, 0)))
	s.Must(s.Keeper.RemoveChat(s.ctx, directory.Operator(), telegram.Place(gatetest.BenID, 0)))
	for i := range 10 {
		s.Clock.Advance(thinking)
		s.cardOf(s.anaChat, s.Submit(s.Agent, gatetest.Shell(fmt.Sprint("job-", i))))
	}
	late := s.tg.NewGroup(otherID, "Late")
	s.command(late, s.ana, "/pending", "not bound")
	s.command(late, s.ana, "/bind", "is bound")

	said := s.pendingInFull(late)
	if slices.ContainsFunc(said[:5], func(m tt.Message) bool { return len(m.Buttons) == 0 }) || !strings.HasPrefix(said[5].Text, "… and 5 more") {
		t.Fatalf("the chat got %v", said)
	}
	s.expectSaid(s.anaChat, 10)
	pointers := s.pendingInFull(s.anaChat)
	if slices.ContainsFunc(pointers[:5], func(m tt.Message) bool { return m.ReplyTo == 0 }) || !strings.HasPrefix(pointers[5].Text, "… and 5 more") {
		t.Errorf("the chat that has the cards got %v", pointers)
	}
	s.tap(s.ben, said[0], "Approve", "Decision recorded")
}

// pendingInFull sends /pending, and lets a second pass after each of six answers. The count of the rest
// is put last: on a busy machine those seconds can outrun a call, which the next then overtakes.
func (s *scene) pendingInFull(chat *tt.Chat) (answers []tt.Message) {
	s.t.Helper()
	asked := s.tell(chat, s.ana, "/pending")
	for i := range int64(6) {
		answers = append(answers, s.see(chat, func(m tt.Message) bool { return m.ID == asked.ID+1+i }))
		s.Clock.Advance(time.Second)
	}
	isCount := func(m tt.Message) bool { return strings.HasPrefix(m.Text, "… and") }
	if i := slices.IndexFunc(answers, isCount); i >= 0 {
		answers[i], answers[5] = answers[5], answers[i]
	}
	return answers
}

func TestPendingPointsToACardThatIsThereAndAllMovesIt(t *testing.T) {
	s := running(t)
	r, card := s.ask(s.group, "ls")
	if pointer := s.command(s.group, s.ben, "/pending", "Still pending"); pointer.ReplyTo != card.ID || len(pointer.Buttons) > 0 {
		t.Errorf("the pointer is %v", pointer)
	}
	s.command(s.anaChat, s.ana, "/pending", "No approvals pending")

	asked := s.tell(s.group, s.ana, "/pending all")
	moved := s.see(s.group, func(m tt.Message) bool { return m.ID > asked.ID && isCardOf(r)(m) })
	s.closed(card, "newer copy")
	s.tap(s.ana, moved, "Deny", "Decision recorded")
	s.closed(card, "denied")
	s.closed(moved, "denied")
}

func (s *scene) grant(project, command string) {
	s.t.Helper()
	in := gatetest.Shell(command)
	in.Project, in.Chat = project, telegram.Place(gatetest.BenID, 0).String()
	s.Decide(s.Ana, s.Submit(s.Host, in).ID, api.ApproveAlways)
}

func TestGrantsSurviveARestartAndAreRevokedFromTheirList(t *testing.T) {
	s := running(t)
	s.command(s.group, s.ana, "/grants", "No standing approvals")
	s.grant("shop", "ls /tmp")
	s.restart(thinking)
	list := s.command(s.group, s.ben, "/grants", "ls /tmp\nin /srv/shop\nGiven by Ana")
	s.tap(s.stranger, list, "Revoke 1", "Not authorized")
	s.tap(s.ben, list, "Revoke 1", "Grant revoked")
	s.closed(list, "No standing approvals")
	s.tap(s.ben, list, "Revoke 1", "Already revoked or expired")
	if grants, _ := s.View().Grants(s.ctx); len(grants) > 0 {
		t.Errorf("grants: %v", grants)
	}
}

func TestAChatSeesAndRevokesOnlyTheGrantsOfItsScope(t *testing.T) {
	s := running(t)
	s.grant("payroll", "cat salaries")
	s.grant("shop", "ls /tmp")
	wide := s.command(s.group, s.ana, "/grants", "cat salaries")
	grants, err := s.View().Grants(s.ctx)
	s.Must(err)
	payroll := grants[slices.IndexFunc(grants, func(g approval.Grant) bool { return g.Project == "payroll" })]

	s.Bind(groupID, "shop")
	s.forge(s.ana, wide, "grant:r:"+payroll.ID, "Expired or not allowed")
	s.see(s.group, func(m tt.Message) bool {
		return m.ID == wide.ID && m.Edits > 0 && !strings.Contains(m.Text, "salaries")
	})
	_, err = s.Keeper.AddChat(s.ctx, directory.Operator(), approval.Chat{Place: telegram.Place(groupID, 0), Brief: true})
	s.Must(err)
	s.command(s.group, s.ana, "/grants", "shown no grants")
	s.command(s.group, s.ana, "/unbind", "Unbound")
	s.command(s.group, s.ana, "/grants", "not bound")

	// Revoking by forged data from a card must not turn that card into a list.
	_, card := s.ask(s.anaChat, "uptime")
	s.forge(s.ana, card, "grant:r:"+payroll.ID, "Grant revoked")
	s.expectSaid(s.anaChat, 1)
	if edits := s.callsTo(gatetest.AnaID, "editMessageText"); len(edits) > 0 {
		t.Errorf("edits: %v", edits)
	}
}

func TestAListOfManyHostileGrantsFitsOneMessage(t *testing.T) {
	s := stopped(t, patientCallers(), tt.Options{})
	for i := range 10 {
		s.grant(strings.Repeat("😀", 256), fmt.Sprintf("/pause https://example.com/%d %s", i, strings.Repeat("\u202e😀", 200)))
	}
	s.start()
	if list := s.command(s.group, s.ana, "/grants", "… and 2 more"); len(list.Auto) > 0 || len(slices.Concat(list.Buttons...)) != 8 {
		t.Errorf("the list has %+v and the buttons %v", list.Auto, list.Buttons)
	}
}

func TestTheMenuListsEveryCommandThatHelpDoes(t *testing.T) {
	s := running(t)
	_, err := s.tg.WaitCall(s.ctx, func(c tt.Call) bool { return c.Method == "setMyCommands" })
	s.Must(err)
	help, menu := s.command(s.anaChat, s.ana, "/help", "Tap a button"), s.tg.Commands("default")
	if len(menu) == 0 || len(menu) != strings.Count(help.Text, "\n/") {
		t.Errorf("the menu is %v, and the help %q", menu, help.Text)
	}
}

func TestPlainWordsAreExplainedInPrivateAndIgnoredInAGroup(t *testing.T) {
	s := running(t)
	s.command(s.anaChat, s.ana, "approve", "I only ask for approvals")
	s.command(s.anaChat, s.ana, "/approve", "no such command")
	s.tell(s.group, s.ana, "approve")
	s.tell(s.group, s.ana, "/weather")
	s.expectSaid(s.group, 0)
}

func TestOnlyAPersonsOwnFreshCommandIsObeyed(t *testing.T) {
	s := running(t)
	s.tell(s.group, s.ana, "/pause", tt.ForwardedFrom(s.stranger))
	s.tell(s.group, s.ana, "/pause", tt.ViaBot(tt.User{ID: 555, IsBot: true, FirstName: "Inline"}))
	s.tell(s.group, s.ana, "/pause@another_bot")
	s.tell(s.group, s.ana, "please do not /pause")
	s.tell(s.group, tt.User{ID: gatetest.AnaID, IsBot: true}, "/pause")
	s.group.Edit(s.tell(s.group, s.ana, "hello").ID, "/pause")
	s.tg.Push("channel_post", `{"message_id":1,"date":1,"chat":{"id":-1000000000009,"type":"channel"},"text":"/pause"}`)
	s.tg.Push("message", `{"message_id":99,"date":1,"chat":{"id":-4001,"type":"group"},"text":"/pause",
		"entities":[{"type":"bot_command","offset":0,"length":6}]}`)
	s.expectSaid(s.group, 0)

	code := s.pairingCode("Cai")
	s.command(s.group, s.ana, "/bind "+code, "Send it as yourself", tt.Anonymously())
	s.command(s.group, s.ana, "/pause", "Send it as yourself", tt.AsChannel(-1000000000009, "News"))
	if dir := s.directory(); dir.Pause.On() || len(dir.People) != 2 {
		t.Errorf("pause: %+v; people: %+v", dir.Pause, dir.People)
	}
}

func TestAReplyThreadIsNoTopicAndBeingAddedBindsNothing(t *testing.T) {
	s := running(t)
	super := s.tg.NewSupergroup(forumID, "Super")
	super.RemoveBot(s.ana)
	super.AddBot(s.ana)
	root := s.command(super, s.ana, "/status", "not bound")
	s.command(super, s.ana, "/bind", "is bound", tt.ReplyTo(root.ID))
	if _, whole := s.directory().Chat(telegram.Place(forumID, 0)); !whole {
		t.Errorf("chats: %+v", s.directory().Chats)
	}
}

func TestAStrangerLearnsOnlyTheirIDAndHowToPair(t *testing.T) {
	s := running(t)
	s.ask(s.anaChat, "ls")
	chat, before := s.tg.Private(s.stranger), len(s.Events(""))
	const want = "You are not enrolled. Your Telegram id is 999. Ask the gate's administrator to run assent pair NAME, then use the link or the code that it prints."
	for _, text := range []string{"hello", "/start", "/help", "/status", "/pending", "/grants", "/pause", "/resume", "/bind", "/unbind", "/deny"} {
		s.Clock.Advance(2 * thinking)
		if got := s.command(chat, s.stranger, text, "").Text; got != want {
			t.Errorf("%s is answered with %q", text, got)
		}
	}
	if events := s.Events("")[before:]; len(events) > 0 {
		t.Errorf("a stranger caused %v", events)
	}
}

func TestAStrangerCannotFloodAGroupOrStarveItsCards(t *testing.T) {
	s := running(t)
	var last tt.Said
	for range 60 {
		last = s.group.Say(s.stranger, "/pending")
	}
	s.Must(s.tg.WaitConfirmed(s.ctx, last.Update))
	s.cardOf(s.group, s.submit(telegram.Place(groupID, 0), "Ana", "ls"))
	s.command(s.group, s.ana, "/status", "Chat id")
	if said := s.group.BotMessages(); len(said) > 4 {
		t.Errorf("the bot said %v", said)
	}
}
