package telegramtest_test

import (
	"testing"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/test/check"
)

func (s *scene) texts(opts gotgbot.GetUpdatesOpts) string {
	all := ""
	for _, u := range check.Must(s.bot.GetUpdates(&opts)) {
		all += u.Message.Text
	}
	return all
}

func TestOffsets(t *testing.T) {
	s := newScene(t, unlimited)
	first := s.dm.Say(s.ana, "a").Update
	for _, text := range []string{"b", "c", "d"} {
		s.dm.Say(s.ana, text)
	}
	id := int64(first)
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{Limit: 2}), "ab")
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{Offset: id + 15}), "abcd")
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{Offset: id + 1}), "bcd")
	check.NoError(t, s.WaitConfirmed(s.ctx, first))
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{}), "bcd")
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{Offset: -1}), "d")
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{Offset: id + 14}), "")

	s.Redeliver(first)
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{Offset: id + 4}), "a")
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{Offset: id + 4}), "")
}

func TestLongPollEndsOnAnUpdateOrAfterFiftySeconds(t *testing.T) {
	s := newScene(t, unlimited)
	done := s.startPoll(gotgbot.GetUpdatesOpts{Timeout: 600})
	check.NoError(t, s.WaitPoll(s.ctx))
	check.NoError(t, s.clock.AwaitTimer(s.ctx, s.clock.Now().Add(50*time.Second)))
	s.clock.Advance(50 * time.Second)
	check.DeepEqual(t, <-done, polled{updates: []gotgbot.Update{}})

	done = s.startPoll(gotgbot.GetUpdatesOpts{Timeout: 30})
	check.NoError(t, s.WaitPoll(s.ctx))
	s.dm.Say(s.ana, "hi")
	check.DeepEqual(t, (<-done).updates[0].Message.Text, "hi")
}

func TestRepeatedOffsetIsSlowed(t *testing.T) {
	s := newScene(t, telegramtest.Options{})
	s.dm.Say(s.ana, "a")
	s.offset = int64(s.dm.Say(s.ana, "b").Update) + 1
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{}), "ab")
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{}), "a")
	s.poll()
	done := s.startPoll(gotgbot.GetUpdatesOpts{Offset: s.offset})
	check.NoError(t, s.WaitPoll(s.ctx))
	s.clock.Advance(3 * time.Second)
	check.NoError(t, (<-done).err)
}

func TestSecondPollerDisplacesTheFirst(t *testing.T) {
	s := newScene(t, telegramtest.Options{})
	first := s.startPoll(gotgbot.GetUpdatesOpts{Timeout: 30})
	check.NoError(t, s.WaitPoll(s.ctx))
	second := s.startPoll(gotgbot.GetUpdatesOpts{Timeout: 30})
	refused(t, (<-first).err, 409, "Conflict: terminated by other getUpdates request")

	check.Must(s.bot.SetWebhook("https://example.com/hook", nil))
	check.NoError(t, s.clock.AwaitTimer(s.ctx, s.clock.Now().Add(3*time.Second)))
	check.DeepEqual(t, s.call("setWebhook", `{"url":"https://example.com"}`).Code, 429)
	s.clock.Advance(3 * time.Second)
	refused(t, (<-second).err, 409, "terminated by setWebhook request")
}

func TestWebhookKeepsTheQueue(t *testing.T) {
	s := newScene(t, unlimited)
	check.Must(s.bot.SetWebhook("https://example.com/hook", nil))
	s.dm.Say(s.ana, "a")
	_, err := s.bot.GetUpdates(nil)
	refused(t, err, 409, "can't use getUpdates method while webhook is active")
	info := check.Must(s.bot.GetWebhookInfo(nil))
	check.DeepEqual(t, info.Url, "https://example.com/hook")
	check.DeepEqual(t, info.PendingUpdateCount, 1)
	check.DeepEqual(t, s.call("setWebhook", `{"url":""}`).Description, "Webhook was deleted")
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{}), "a")
	check.DeepEqual(t, s.call("deleteWebhook", `{"drop_pending_updates":"YES"}`).Description, "Webhook is already deleted")
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{}), "")
}

func TestAllowedUpdatesPersistAndFilterOnArrival(t *testing.T) {
	s := newScene(t, unlimited)
	check.DeepEqual(t, s.Push("chat_member", `{}`), 0)
	s.dm.Say(s.ana, "a")
	check.DeepEqual(t, s.texts(gotgbot.GetUpdatesOpts{AllowedUpdates: []string{"callback_query"}}), "a")
	s.poll()
	said := s.dm.Say(s.ana, "b")
	failsWith(t, s.WaitConfirmed(s.ctx, said.Update), "never queued")
	s.call("getUpdates", `{"allowed_updates":["nonsense"]}`)
	s.Push("channel_post", `{"message_id":1,"date":1,"chat":{"id":-5,"type":"channel"},"text":"news"}`)
	check.DeepEqual(t, s.next().ChannelPost.Text, "news")
}

func TestUpdatesExpireAndIDsCanFall(t *testing.T) {
	s := newScene(t, unlimited)
	s.TapData(s.ana, s.card(s.dm), "yes")
	old := s.dm.Say(s.ana, "a").Update
	s.clock.Advance(150 * time.Second)
	check.DeepEqual(t, len(check.Must(s.bot.GetUpdates(nil))), 2)
	s.clock.Advance(time.Second)
	check.DeepEqual(t, s.next().Message.Text, "a")
	s.clock.Advance(7 * 24 * time.Hour)
	if id := s.dm.Say(s.ana, "b").Update; id >= old {
		t.Fatalf("update %d follows %d after an idle week", id, old)
	}
	check.DeepEqual(t, s.next().Message.Text, "b")
}
