package telegramtest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

func TestPrivacyMode(t *testing.T) {
	s := newScene(t, unlimited)
	ops := s.NewGroup(groupID, "Ops")
	heard := func(text string, options ...telegramtest.SayOption) bool {
		return ops.Say(s.ana, text, options...).Update != 0
	}
	check.DeepEqual(t, []bool{heard("hi"), heard("/bind"), heard("/bind@other_bot"), heard("/bind@Assent_Test_Bot")}, []bool{false, false, false, true})
	card := s.card(ops)
	check.DeepEqual(t, []bool{heard("hi"), heard("do /bind"), heard("/bind"), heard("no", telegramtest.ReplyTo(card.ID))}, []bool{false, false, true, true})
	ops.Say(telegramtest.User{ID: 5, IsBot: true}, "another bot")
	check.DeepEqual(t, heard("/bind"), false)
	ops.SetAdmin(s.ana)
	check.DeepEqual(t, heard("hi"), true)
	ops.RemoveBot(s.ana)
	check.DeepEqual(t, heard("/bind@assent_test_bot"), false)
}

func TestSendersThatAreNotWhatTheySeem(t *testing.T) {
	s := newScene(t, telegramtest.Options{NoRateLimits: true, NoPrivacy: true})
	ops := s.NewSupergroup(superID, "Ops")
	say := func(options ...telegramtest.SayOption) *gotgbot.Message {
		ops.Say(s.ana, "/pause now", options...)
		return s.next().Message
	}
	check.DeepEqual(t, say().Entities, []gotgbot.MessageEntity{{Type: "bot_command", Length: 6}})
	m := say(telegramtest.Anonymously())
	check.DeepEqual(t, []int64{m.From.Id, m.SenderChat.Id}, []int64{1087968824, superID})
	m = say(telegramtest.AsChannel(-7, "News"))
	check.DeepEqual(t, []int64{m.From.Id, m.SenderChat.Id}, []int64{136817688, -7})
	check.DeepEqual(t, say(telegramtest.ForwardedFrom(s.NewUser(222, "Ben", ""))).ForwardOrigin.MergeMessageOrigin().SenderUser.Id, 222)
	check.DeepEqual(t, say(telegramtest.ViaBot(telegramtest.User{ID: 5, IsBot: true})).ViaBot.Id, 5)
	m = say(telegramtest.ReplyTo(2))
	check.DeepEqual(t, []int64{m.MessageThreadId, m.ReplyToMessage.MessageId}, []int64{2, 2})
	check.DeepEqual(t, m.IsTopicMessage, false)
	ops.Edit(1, "/resume")
	check.DeepEqual(t, s.next().EditedMessage.Text, "/resume")
}

func TestForumTopics(t *testing.T) {
	s := newScene(t, telegramtest.Options{NoRateLimits: true, NoPrivacy: true})
	forum := s.NewForum(superID, "Forum", 2493)
	said := forum.Say(s.ana, "hi", telegramtest.InTopic(2493))
	m := s.next().Message
	check.DeepEqual(t, []int64{m.MessageThreadId, m.ReplyToMessage.MessageId}, []int64{2493, 2493})
	check.DeepEqual(t, m.IsTopicMessage && m.Chat.IsForum, true)
	forum.Say(s.ana, "general")
	check.DeepEqual(t, s.next().Message.MessageThreadId, 0)

	check.Must(s.bot.SendMessage(superID, "a", &gotgbot.SendMessageOpts{MessageThreadId: 2493}))
	check.Must(s.bot.SendMessage(superID, "b", &gotgbot.SendMessageOpts{ReplyParameters: &gotgbot.ReplyParameters{MessageId: said.ID}}))
	check.Must(s.bot.SendMessage(superID, "c", &gotgbot.SendMessageOpts{ReplyParameters: &gotgbot.ReplyParameters{MessageId: 9, AllowSendingWithoutReply: true}}))
	sent := forum.BotMessages()
	check.DeepEqual(t, []int64{sent[0].Topic, sent[1].Topic, sent[1].ReplyTo, sent[2].Topic}, []int64{2493, 2493, said.ID, 0})

	s.NewGroup(groupID, "Ops")
	check.DeepEqual(t, check.Must(s.bot.SendMessage(groupID, "a", &gotgbot.SendMessageOpts{MessageThreadId: 2493})).MessageThreadId, 0)
}

func TestRemovedBot(t *testing.T) {
	s := newScene(t, unlimited)
	for chat, want := range map[*telegramtest.Chat]string{
		s.Private(s.ana):                "bot was blocked by the user",
		s.NewGroup(groupID, "Ops"):      "bot was kicked from the group chat",
		s.NewSupergroup(superID, "Ops"): "bot was kicked from the supergroup chat",
	} {
		chat.RemoveBot(s.ana)
		check.DeepEqual(t, s.next().MyChatMember.NewChatMember.GetStatus(), "kicked")
		refused(t, s.send(chat.ID()), 403, want)
		chat.AddBot(s.ana)
		check.DeepEqual(t, s.next().MyChatMember.NewChatMember.GetStatus(), "member")
		check.NoError(t, s.send(chat.ID()))
	}
}

func TestUpgrade(t *testing.T) {
	s := newScene(t, unlimited)
	next, last := s.NewGroup(groupID, "Ops").Upgrade(s.ana, superID)
	updates := s.poll()
	check.DeepEqual(t, []int64{updates[0].Message.MigrateToChatId, updates[1].Message.MigrateFromChatId, updates[1].UpdateId}, []int64{superID, groupID, int64(last)})
	check.DeepEqual(t, refused(t, s.send(groupID), 400, "upgraded to a supergroup").MigrateToChatId, superID)
	check.NoError(t, s.send(superID))
	check.DeepEqual(t, s.Chat(superID) == next && len(next.Messages()) == 1, true)
}

func TestTapIsAnsweredOnceAndInTime(t *testing.T) {
	s := newScene(t, unlimited)
	card := s.card(s.dm)
	_, err := s.Tap(s.ana, card, "Deny")
	failsWith(t, err, "[✅ Approve]")
	answer := func(query *gotgbot.CallbackQuery, text string) error {
		_, err := query.Answer(s.bot, &gotgbot.AnswerCallbackQueryOpts{Text: text, ShowAlert: true})
		return err
	}

	tap := check.Must(s.Tap(s.ana, card, "Approve"))
	query := s.next().CallbackQuery
	check.DeepEqual(t, query.Message.(gotgbot.Message).From.Id, telegramtest.BotID)
	s.clock.Advance(15 * time.Second)
	refused(t, answer(query, strings.Repeat("a", 201)), 400, "MESSAGE_TOO_LONG")
	check.NoError(t, answer(query, "Done"))
	refused(t, answer(query, "Again"), 400, "query is too old")
	check.DeepEqual(t, check.Must(tap.Wait(s.ctx)), telegramtest.Toast{Text: "Done", Alert: true})

	late := s.TapData(s.ana, card, "forged")
	query = s.next().CallbackQuery
	check.DeepEqual(t, query.Data, "forged")
	s.clock.Advance(16 * time.Second)
	refused(t, answer(query, "Done"), 400, "query is too old")
	_, answered := late.Toast()
	check.DeepEqual(t, answered, false)
}

func TestInaccessibleMessages(t *testing.T) {
	s := newScene(t, unlimited)
	card := s.card(s.dm)
	s.TapInaccessible(s.ana, card, "yes")
	check.DeepEqual(t, s.next().CallbackQuery.Message.(gotgbot.InaccessibleMessage).MessageId, card.ID)
	s.dm.Delete(card.ID)
	check.Must(s.Tap(s.ana, card, "Approve"))
	check.DeepEqual(t, s.next().CallbackQuery.Message.(gotgbot.InaccessibleMessage).Chat.Id, 111)
}

func TestImpossibleScenesPanicAndLeaveTheServerUsable(t *testing.T) {
	s := newScene(t, unlimited)
	for name, set := range map[string]func(){
		"unknown reply":     func() { s.dm.Say(s.ana, "a", telegramtest.ReplyTo(9)) },
		"unknown topic":     func() { s.dm.Say(s.ana, "a", telegramtest.InTopic(9)) },
		"stranger":          func() { s.dm.Say(telegramtest.User{ID: 999}, "a") },
		"positive group id": func() { s.NewGroup(5, "Ops") },
		"unknown update":    func() { s.Redeliver(0) },
		"broken update":     func() { s.Push("message", "{") },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() { check.DeepEqual(t, recover() != nil, true) }()
			set()
		})
	}
	check.DeepEqual(t, len(s.poll()), 0)
}
