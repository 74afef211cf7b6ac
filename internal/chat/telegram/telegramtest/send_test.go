package telegramtest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

func TestEveryEncodingSendsTheSameMessage(t *testing.T) {
	s := newScene(t, unlimited)
	path := "/bot" + s.Token() + "/SENDMESSAGE"
	s.raw(path+"?chat_id=111&text=hello", "", "")
	s.raw(path, "application/x-www-form-urlencoded", "chat_id=111&text=hello")
	s.call("sendMessage", `{"chat_id":"111","text":"hello","entities":"{broken","unknown":1}`)
	check.NoError(t, s.send(111))
	check.DeepEqual(t, len(s.dm.BotMessages()), 4)
	for _, m := range s.dm.Messages() {
		check.DeepEqual(t, m.Text, "hello")
	}
	check.DeepEqual(t, len(s.Calls("sendMessage")), 4)
}

func TestTransportRefusals(t *testing.T) {
	s := newScene(t, unlimited)
	for path, want := range map[string]string{
		"/":                            "Not Found",
		"/bot" + s.Token() + "/launch": "Not Found: method not found",
		"/bot5:wrong/getMe":            "Unauthorized",
		"/bot05:x/getMe":               "Unauthorized: invalid token specified",
		"/bot/getMe":                   "Unauthorized: invalid token specified",
	} {
		check.DeepEqual(t, s.raw(path, "", "").Description, want)
	}
	check.DeepEqual(t, s.call("getMe", "{").Code, 400)
	me := check.Must(s.bot.GetMe(nil))
	check.DeepEqual(t, fmt.Sprint(me.Id, me.Username, me.IsBot, me.CanReadAllGroupMessages), fmt.Sprint(telegramtest.BotID, telegramtest.BotUsername, true, false))
}

func TestRefusalsUseTelegramsWords(t *testing.T) {
	s := newScene(t, unlimited)
	s.NewUser(222, "Ben", "")
	s.NewForum(superID, "Forum", 7)
	s.card(s.dm)
	s.dm.Say(s.ana, "mine")
	s.call("sendMessage", `{"chat_id":111,"text":"Why?","reply_markup":{"force_reply":true}}`)
	const hi = `"chat_id":111,"text":"hi",`
	button := func(fields string) string {
		return hi + `"reply_markup":{"inline_keyboard":[[{"text":"b"` + fields + `}]]}`
	}
	for _, c := range [][3]string{
		{"sendMessage", `"chat_id":5`, "message text is empty"},
		{"sendMessage", `"text":"hi"`, "chat_id is empty"},
		{"sendMessage", `"chat_id":"@ana","text":"hi"`, "chat not found"},
		{"sendMessage", `"chat_id":222,"text":"hi"`, "Forbidden: bot can't initiate conversation with a user"},
		{"sendMessage", `"chat_id":111,"text":" "`, "text must be non-empty"},
		{"sendMessage", hi + `"parse_mode":"HTML"`, "the emulator does not support parse_mode"},
		{"sendMessage", hi + `"entities":[5]`, "can't parse MessageEntity"},
		{"sendMessage", hi + `"reply_markup":null`, "object expected as reply markup"},
		{"sendMessage", hi + `"reply_markup":"{"`, "can't parse reply keyboard markup JSON object"},
		{"sendMessage", hi + `"reply_parameters":"{"`, "can't parse reply parameters JSON object"},
		{"sendMessage", hi + `"reply_parameters":{"message_id":99}`, "message to be replied not found"},
		{"sendMessage", hi + `"message_thread_id":7`, "message thread not found"},
		{"sendMessage", `"chat_id":-1000000004001,"text":"hi","message_thread_id":1`, "message thread not found"},
		{"sendMessage", button(``), "Text buttons are unallowed"},
		{"sendMessage", button(`,"callback_data":"x","style":"pink"`), "invalid button style"},
		{"sendMessage", button(`,"callback_data":"` + strings.Repeat("é", 33) + `"`), "BUTTON_DATA_INVALID"},
		{"sendMessage", button(`,"copy_text":{"text":"` + strings.Repeat("a", 257) + `"}`), "BUTTON_COPY_TEXT_INVALID"},
		{"sendMessage", button(`,"url":"https://example.com/` + strings.Repeat("a", 11000) + `"`), "reply markup is too long"},
		{"editMessageText", hi + `"message_id":99`, "message to edit not found"},
		{"editMessageText", hi + `"message_id":2`, "message can't be edited"},
		{"editMessageText", hi + `"message_id":3`, "message can't be edited"},
		{"editMessageText", hi + `"message_id":1,"reply_markup":{"force_reply":true}`, "inline keyboard expected"},
		{"editMessageText", `"chat_id":111,"message_id":1,"text":"` + strings.Repeat("a", 4097) + `"`, "MESSAGE_TOO_LONG"},
		{"sendDocument", `"chat_id":111`, "there is no document in the request"},
		{"sendDocument", `"chat_id":111,"document":"some-id"`, "the emulator does not support a file_id"},
		{"sendChatAction", `"chat_id":111,"action":"dance"`, "wrong parameter action"},
		{"sendChatAction", `"chat_id":5,"action":"typing"`, "chat not found"},
		{"answerCallbackQuery", `"callback_query_id":"1"`, "query is too old"},
		{"setMyCommands", `"commands":[{"command":"Help","description":"d"}]`, "BOT_COMMAND_INVALID"},
		{"setMyCommands", `"commands":[{"command":"help"}]`, "BOT_COMMAND_DESCRIPTION_INVALID"},
		{"setWebhook", `"url":"http://example.com"`, "An HTTPS URL must be provided"},
		{"setWebhook", `"url":"https://example.com:9"`, "only on ports"},
		{"setWebhook", `"url":"https://example.com","secret_token":"a b"`, "unallowed characters"},
	} {
		if got := s.call(c[0], "{"+c[1]+"}"); got.OK || !strings.Contains(got.Description, c[2]) {
			t.Errorf("%s %.80s: got %q, want %q", c[0], c[1], got.Description, c[2])
		}
	}
	check.DeepEqual(t, len(s.dm.Messages()), 3)
	check.DeepEqual(t, s.dm.Messages()[0].Edits, 0)
}

func TestEditsReplaceButtonsAndPreview(t *testing.T) {
	s := newScene(t, unlimited)
	check.Must(s.bot.SendMessage(111, "see example.com", &gotgbot.SendMessageOpts{
		ReplyMarkup: approveButton(), LinkPreviewOptions: &gotgbot.LinkPreviewOptions{IsDisabled: true},
	}))
	before := s.dm.Messages()[0]
	check.DeepEqual(t, before.Preview, "")

	check.NoError(t, s.edit(before, "see example.org"))
	after := s.dm.Messages()[0]
	check.DeepEqual(t, fmt.Sprint(after.Preview, " ", after.Edits, len(after.Buttons), len(before.Buttons)), "example.org 1 0 1")
	refused(t, s.edit(before, "see example.org\n"), 400, "message is not modified")

	edited, _, err := s.bot.EditMessageReplyMarkup(&gotgbot.EditMessageReplyMarkupOpts{ChatId: 111, MessageId: 1, ReplyMarkup: approveButton()})
	check.NoError(t, err)
	check.DeepEqual(t, *edited.ReplyMarkup, approveButton())
	check.DeepEqual(t, edited.EditDate, s.clock.Now().Unix())

	s.dm.Delete(1)
	refused(t, s.edit(before, "gone"), 400, "message to edit not found")
	check.DeepEqual(t, s.dm.Messages(), nil)
}

func TestExcessButtonsVanishSilently(t *testing.T) {
	s := newScene(t, unlimited)
	row := `[{"text":"","callback_data":"x"}` + strings.Repeat(`,{"text":"b","callback_data":"x"}`, 9) + `]`
	s.call("sendMessage", `{"chat_id":111,"text":"hi","reply_markup":{"inline_keyboard":[`+strings.Repeat(row+",", 14)+`[]]}}`)
	rows := s.dm.Messages()[0].Buttons
	check.DeepEqual(t, []int{len(rows), len(rows[0]), len(rows[12])}, []int{13, 8, 4})
}

func TestDocuments(t *testing.T) {
	s := newScene(t, unlimited)
	upload := func(data, caption string) (*gotgbot.Message, error) {
		return s.bot.SendDocument(111, gotgbot.InputFileByReader("args.txt", strings.NewReader(data)), &gotgbot.SendDocumentOpts{Caption: caption})
	}
	sent := check.Must(upload("a\r\n\x00", "Arguments"))
	check.DeepEqual(t, sent.Caption+" "+sent.Document.FileName, "Arguments args.txt")
	m := s.dm.Messages()[0]
	check.DeepEqual(t, *m.Document, telegramtest.Document{Name: "args.txt", Data: []byte("a\r\n\x00")})
	refused(t, s.edit(m, "text"), 400, "there is no text in the message to edit")
	_, err := upload("a", strings.Repeat("a", 1025))
	refused(t, err, 400, "message caption is too long")
	_, err = upload("", "")
	refused(t, err, 400, "file must be non-empty")
}

func TestMenuAndChatAction(t *testing.T) {
	s := newScene(t, unlimited)
	check.Must(s.bot.SetMyCommands([]gotgbot.BotCommand{{Command: "help", Description: "Help"}}, &gotgbot.SetMyCommandsOpts{Scope: gotgbot.BotCommandScopeAllGroupChats{}}))
	check.DeepEqual(t, s.Commands("all_group_chats"), []telegramtest.Command{{Command: "help", Description: "Help"}})
	check.DeepEqual(t, s.Commands("default"), nil)
	check.DeepEqual(t, check.Must(s.bot.SendChatAction(111, "typing", nil)), true)
}

func TestRateLimits(t *testing.T) {
	t.Run("in a chat", func(t *testing.T) {
		s := newScene(t, telegramtest.Options{})
		for range 5 {
			check.NoError(t, s.send(111))
		}
		check.DeepEqual(t, refused(t, s.edit(s.dm.Messages()[0], "new"), 429, "Too Many Requests: retry after 1").RetryAfter, 1)
		s.clock.Advance(time.Second)
		check.NoError(t, s.send(111))
		check.DeepEqual(t, s.call("sendMessage", `{"chat_id":111,"text":"hi"}`).header.Get("Retry-After"), "1")
		check.DeepEqual(t, len(s.dm.Messages()), 6)
	})
	t.Run("in a group", func(t *testing.T) {
		s := newScene(t, telegramtest.Options{})
		s.NewGroup(groupID, "Ops")
		for range 20 {
			check.NoError(t, s.send(groupID))
			check.NoError(t, s.send(111))
			s.clock.Advance(time.Second)
		}
		check.NoError(t, s.send(111))
		refused(t, s.send(groupID), 429, "retry after 40")
		s.clock.Advance(40 * time.Second)
		check.NoError(t, s.send(groupID))
	})
	t.Run("overall", func(t *testing.T) {
		s := newScene(t, telegramtest.Options{})
		for i := range int64(30) {
			check.NoError(t, s.send(s.NewGroup(-1-i, "Ops").ID()))
		}
		refused(t, s.send(111), 429, "retry after 1")
		s.clock.Advance(time.Second)
		check.NoError(t, s.send(111))
	})
}
