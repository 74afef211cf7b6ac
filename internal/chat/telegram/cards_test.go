package telegram_test

import (
	"bytes"
	"net/http"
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
	"github.com/assent/assent/internal/store"
)

func longCommand() string { return strings.Repeat("echo fine ", 400) + "; rm -rf data" }

func TestACommandIsShownAsTypedWithNothingTappable(t *testing.T) {
	for name, command := range map[string]string{
		"markup and links": "echo 😀 a_b[0] <x> & `id` https://example.com/x @ben /pause",
		"expanded secret":  "TOKEN=rm; $TOKEN -rf data",
	} {
		t.Run(name, func(t *testing.T) {
			s := running(t)
			r, card := s.ask(s.group, command)
			expiry := slices.IndexFunc(card.Entities, func(e tt.Entity) bool { return e.Type == "date_time" })
			if expiry < 0 || card.Entities[expiry].UnixTime != r.ExpiresAt.Unix() || card.Entities[expiry].DateTimeFormat != "r" {
				t.Errorf("no relative expiry among %+v", card.Entities)
			}
			s.tap(s.ana, card, "Deny", "Decision recorded")
			for _, m := range []tt.Message{card, s.closed(card, "denied")} {
				verbatim := slices.ContainsFunc(m.Entities, func(e tt.Entity) bool { return e.Type == "pre" && e.In(m.Text) == command })
				if !verbatim || len(m.Auto) > 0 || m.Preview != "" {
					t.Errorf("%q has the entities %+v, %+v and the preview %q", m.Text, m.Entities, m.Auto, m.Preview)
				}
			}
			for _, call := range s.tg.Calls("sendMessage", "editMessageText") {
				if call.Params["link_preview_options"] != `{"is_disabled":true}` {
					t.Errorf("previews are on in %v", call)
				}
			}
		})
	}
}

func TestABearerTokenNeverReachesTelegramOrTheLog(t *testing.T) {
	s := running(t)
	const bearer = "q8Zr2LxT7vNw4KpB9sYd1HcF"
	command := `curl -H "Authorization: Bearer ` + bearer + `" https://api.example.com/pay`
	r, card := s.ask(s.anaChat, command)
	s.tap(s.ana, card, "Always", "Decision recorded")
	s.closed(card, "https://api.example.com/pay", "approved")
	s.command(s.anaChat, s.ana, "/grants", "curl")
	for _, call := range s.tg.Calls() {
		if strings.Contains(call.Params["text"], bearer) {
			t.Errorf("the secret is in %v", call)
		}
	}
	if strings.Contains(s.Logged(), "api.example.com") || !s.claim(r, command) {
		t.Error("the arguments were logged, or the real command may not run")
	}
}

func TestTheWholeTextArrivesBeforeApproveIsOffered(t *testing.T) {
	s := running(t)
	_, card := s.ask(s.anaChat, longCommand())
	document := s.anaChat.BotMessages()[0]
	if document.Document == nil || !bytes.Contains(document.Document.Data, []byte(longCommand())) || card.ReplyTo != document.ID {
		t.Fatalf("before the card %v came %v", card, document)
	}
	s.tap(s.ana, card, "Approve", "Decision recorded")
}

func TestWhileTheDocumentFailsOnlyDenyWorks(t *testing.T) {
	s := running(t)
	fault := s.tg.Inject(tt.Fault{Method: "sendDocument", Status: http.StatusBadGateway, HTML: true})
	r, card := s.ask(s.anaChat, longCommand())
	if _, offered := card.Button("Approve"); offered {
		t.Errorf("Approve is on offer in %v", card)
	}
	s.toasted(s.tg.TapData(s.ana, card, "appr:o:"+r.ID), "Invalid action")
	fault.Clear()
	s.Clock.Advance(time.Second)
	if whole := s.see(s.anaChat, tt.HasButton("Approve")); whole.ID != card.ID {
		t.Errorf("Approve is on another message: %v", whole)
	}
	s.forge(s.ana, card, "appr:o:"+r.ID, "Decision recorded")
}

func TestWithNoBoundChatTelegramIsNotCalled(t *testing.T) {
	s := running(t)
	for _, chat := range s.directory().Chats {
		s.Must(s.Keeper.RemoveChat(s.ctx, directory.Operator(), chat.Place))
	}
	s.expectStatus(s.Submit(s.Agent, gatetest.Shell("ls")), api.StatusUndeliverable)
	s.expectSaid(s.anaChat, 0)
	if sends := s.tg.Calls("sendMessage"); len(sends) != 1 {
		t.Errorf("sends: %v", sends)
	}
}

func TestA500IsRetriedA403IsNotAndNeitherHoldsUpAWorkingChat(t *testing.T) {
	s := running(t)
	s.tg.Inject(tt.Fault{Chat: groupID, Times: 1, Status: http.StatusInternalServerError})
	s.tg.Inject(tt.Fault{Chat: gatetest.BenID, Status: http.StatusForbidden, Description: "Forbidden: user is deactivated"})
	r := s.Submit(s.Agent, gatetest.Shell("ls"))
	s.cardOf(s.anaChat, r)
	s.await(r.ID, named(approval.EventDeliveryFailed))
	s.waitOut(time.Second)
	s.cardOf(s.group, r)
	s.Clock.Advance(time.Minute)
	s.expectSaid(s.group, 1)
	if sends := s.callsTo(gatetest.BenID, "sendMessage"); len(sends) != 1 {
		t.Errorf("sends to the chat that answers 403: %v", sends)
	}
	s.expectStatus(r, api.StatusPending)
}

func TestWhenEverySendFailsForGoodTheCallerHearsTheFix(t *testing.T) {
	for _, test := range []struct {
		chat             int64
		status           int
		description, fix string
	}{
		{gatetest.AnaID, 403, "Forbidden: bot can't initiate conversation with a user", "send /start"},
		{groupID, 403, "Forbidden: bot was kicked from the group chat", "Add the bot"},
		{groupID, 400, "Bad Request: chat not found", "assent chats remove --id=-4001"},
		{groupID, 400, "Bad Request: not enough rights to send text messages to the chat", "let it send messages"},
		{groupID, 400, "Bad Request: TOPIC_CLOSED", "Open that topic"},
		{groupID, 400, "Bad Request: something new", "assent doctor"},
		{groupID, 401, "Unauthorized", "@BotFather"},
	} {
		t.Run(test.description, func(t *testing.T) {
			s := running(t)
			s.tg.Inject(tt.Fault{Method: "sendMessage", Status: test.status, Description: test.description})
			r := s.submit(telegram.Place(test.chat, 0), "Ana", "ls")
			s.await(r.ID, named(string(api.StatusUndeliverable)))
			if detail := s.Request(r.ID).Detail; !strings.Contains(detail, test.fix) {
				t.Errorf("the caller hears %q", detail)
			}
		})
	}
}

func TestA429GivesOneCardAfterTheWait(t *testing.T) {
	s := running(t)
	s.tg.Inject(tt.Fault{Method: "sendMessage", Times: 1, RetryAfter: 3})
	r := s.submit(telegram.Place(groupID, 0), "Ana", "ls")
	s.waitOut(3 * time.Second)
	s.cardOf(s.group, r)
	if sends := s.tg.Calls("sendMessage"); len(sends) != 2 || sends[1].At.Sub(sends[0].At) != 3*time.Second {
		t.Errorf("sends: %v", sends)
	}
	s.expectSaid(s.group, 1)
}

func TestWhenOneEditFailsTheOthersGoOnAndItIsRetried(t *testing.T) {
	for name, fault := range map[string]tt.Fault{
		"server error":   {Status: http.StatusInternalServerError},
		"rejected token": {Status: http.StatusUnauthorized},
	} {
		t.Run(name, func(t *testing.T) {
			s := running(t)
			r := s.Submit(s.Agent, gatetest.Shell("ls"))
			failing, working := s.cardOf(s.group, r), s.cardOf(s.anaChat, r)
			fault.Chat, fault.Times = groupID, 1
			s.tg.Inject(fault)
			s.Decide(s.Ana, r.ID, api.Deny)
			s.closed(working, "denied")
			s.waitOut(time.Second)
			s.closed(failing, "denied")
		})
	}
}

func TestACardStillInFlightAtTheDecisionClosesToo(t *testing.T) {
	s := running(t)
	held := s.tg.Inject(tt.Fault{Chat: groupID, Method: "sendMessage", Hold: true})
	r := s.Submit(s.Agent, gatetest.Shell("ls"))
	s.Must(held.Wait(s.ctx, 1))
	s.tap(s.ana, s.cardOf(s.anaChat, r), "Approve", "Decision recorded")
	held.Clear()
	s.closed(s.see(s.group, tt.BotSaid("ls")), "approved by @ana")
	s.expectSaid(s.group, 1)
}

func TestAfterALostReplyEitherCopyDecidesAndBothClose(t *testing.T) {
	s := running(t)
	s.tg.Inject(tt.Fault{Method: "sendMessage", Times: 1, LoseReply: true})
	r := s.submit(telegram.Place(groupID, 0), "Ana", "ls")
	unrecorded := s.see(s.group, isCardOf(r))
	s.waitOut(time.Second)
	recorded := s.see(s.group, func(m tt.Message) bool { return m.ID > unrecorded.ID })
	s.tap(s.ana, unrecorded, "Approve", "Decision recorded")
	s.closed(unrecorded, "approved")
	s.closed(recorded, "approved")
}

func TestADeletedCardIsGivenUpAndPendingBringsANewOne(t *testing.T) {
	s := running(t)
	r, card := s.ask(s.group, "ls")
	s.group.Delete(card.ID)
	s.Must(s.Gate.AskToTapAgain(s.ctx, store.Guard{}, telegram.Name))
	s.await(r.ID, named(approval.EventDeliveryFailed))
	s.tap(s.ana, s.command(s.group, s.ana, "/pending", "wants to run"), "Approve", "Decision recorded")
}

func TestACardAndItsFollowUpsStayInTheirTopic(t *testing.T) {
	s := running(t)
	forum := s.tg.NewForum(forumID, "Forum", 2493)
	s.command(forum, s.ana, "/bind", "This chat is bound", tt.InTopic(2493))
	s.Clock.Advance(thinking)
	r := s.submit(telegram.Place(forumID, 2493), "Ana", longCommand())
	card := s.cardOf(forum, r)
	s.command(forum, s.ana, "/status", "topic 2493", tt.InTopic(2493))
	s.command(forum, s.ana, "/pending", "Still pending", tt.InTopic(2493))
	s.command(forum, s.ana, "/deny", "reply to its card", tt.InTopic(2493))
	s.command(forum, s.ana, "/deny no", "Denied", tt.ReplyTo(card.ID))
	s.closed(card, "denied")
	for _, m := range forum.BotMessages() {
		if m.Topic != 2493 {
			t.Errorf("outside the topic: %v", m)
		}
	}
	s.command(forum, s.ana, "/pending", "not bound")
}

func TestAGroupBecomesASupergroup(t *testing.T) {
	const superID = -1000000004001
	t.Run("told by a service message", func(t *testing.T) {
		s := running(t)
		r, _ := s.ask(s.group, "ls")
		super, _ := s.group.Upgrade(s.ana, superID)
		card := s.cardOf(super, r)
		s.tap(s.ana, card, "Approve", "Decision recorded")
		s.closed(card, "approved")
		if migrations := count(s.Events(""), approval.EventChatMigrated); migrations != 1 {
			t.Errorf("%d migrations", migrations)
		}
	})
	t.Run("told by an error", func(t *testing.T) {
		s := stopped(t, patientCallers(), tt.Options{})
		s.tg.Inject(tt.Fault{Method: "getUpdates", Status: http.StatusBadGateway})
		super, _ := s.group.Upgrade(s.ana, superID)
		s.launch(s.config())
		r := s.submit(telegram.Place(groupID, 0), "Ana", "ls")
		s.cardOf(super, r)
		s.stop()
		if events := s.Events(r.ID); slices.Contains(events, approval.EventDeliveryFailed) || !s.Request(r.ID).Pending() {
			t.Errorf("events: %v", events)
		}
	})
}

func TestACardThatCouldNotCloseWhileTheBotWasBlockedClosesOnUnblocking(t *testing.T) {
	s := running(t)
	problem := func() string { return s.directory().Binding(telegram.Place(gatetest.AnaID, 0)).Problem }
	r, card := s.ask(s.anaChat, "ls")
	s.Must(s.tg.WaitConfirmed(s.ctx, s.anaChat.RemoveBot(s.ana)))
	if !strings.Contains(problem(), "unblock") {
		t.Errorf("the chat's problem is %q", problem())
	}
	s.Decide(s.Ana, r.ID, api.Deny)
	s.await(r.ID, named(approval.EventDeliveryFailed))
	s.anaChat.AddBot(s.ana)
	s.closed(card, "denied")
	if problem() != "" {
		t.Errorf("the chat's problem is still %q", problem())
	}
}
