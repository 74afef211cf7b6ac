package telegram_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/bot"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
)

// callAsBot is another program that uses the bot's token.
func (s *scene) callAsBot(method string, params url.Values) (result json.RawMessage, err error) {
	request, err := http.NewRequestWithContext(s.ctx, http.MethodGet, s.tg.URL()+"/bot"+s.tg.Token()+"/"+method+"?"+params.Encode(), nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	var answer struct{ Result json.RawMessage }
	err = errors.Join(json.NewDecoder(response.Body).Decode(&answer), response.Body.Close())
	return answer.Result, err
}

func (s *scene) sendAsBot(markup string) tt.Message {
	s.t.Helper()
	_, err := s.callAsBot("sendMessage", url.Values{"chat_id": {fmt.Sprint(groupID)}, "text": {"old"}, "reply_markup": {markup}})
	s.Must(err)
	said := s.group.BotMessages()
	return said[len(said)-1]
}

func (s *scene) status() chat.Status {
	s.t.Helper()
	status, err := bot.ReadStatus(s.ctx, s.Store, telegram.Name)
	s.Must(err)
	return status
}

// expectProblem waits for the poller to back off for so long, and checks what it has said.
func (s *scene) expectProblem(backoff time.Duration, part string) {
	s.t.Helper()
	s.Must(s.Clock.AwaitTimer(s.ctx, s.Clock.Now().Add(backoff)))
	if problem := s.status().Problem; !strings.Contains(problem, part) || strings.Count(s.Logged(), part) != 1 {
		s.t.Fatalf("want %q in the problem %q, and once in the log:\n%s", part, problem, s.Logged())
	}
}

// unhurried is a scene whose emulator does not slow repeated polls.
func unhurried(t *testing.T) *scene {
	t.Helper()
	return stopped(t, patientCallers(), tt.Options{NoRateLimits: true})
}

func TestARedeliveredUpdateChangesNothingEvenAfterARestart(t *testing.T) {
	s := unhurried(t).start()
	r, card := s.ask(s.group, "ls")
	pause := s.tell(s.anaChat, s.ana, "/pause")
	refused := s.tg.TapData(s.ana, card, "appr:o:"+r.ID)
	s.toasted(refused, "The gate is paused; send /resume, then tap again")
	s.command(s.anaChat, s.ana, "/resume", "running")
	unbind := s.tell(s.group, s.ana, "/unbind")
	s.command(s.group, s.ana, "/bind", "is bound")
	guess := s.tell(s.anaChat, s.ana, "/bind WRONG")
	s.answer(guess, "wrong")
	before := s.Events("")

	s.restart(time.Second)
	s.Hold(s.Host, r.ID)
	for _, update := range []tt.UpdateID{pause.Update, refused.Update, unbind.Update, guess.Update} {
		s.tg.Redeliver(update)
		s.Must(s.tg.WaitConfirmed(s.ctx, update))
	}
	if after := s.Events(""); !slices.Equal(after, before) {
		t.Errorf("the repeats caused %v", after[len(before):])
	}
	s.expectStatus(r, api.StatusPending)
	s.expectSaid(s.anaChat, 3)
}

func TestAnUpdateIsNotConfirmedUntilItsEffectIsStored(t *testing.T) {
	s := unhurried(t).start()
	r, card := s.ask(s.group, "ls")
	s.SetFault(func(statement string, _ bool) error {
		if strings.HasPrefix(statement, "UPDATE requests") {
			return errors.New("disk full")
		}
		return nil
	})
	tap := s.tg.TapData(s.ana, card, "appr:o:"+r.ID)
	s.expectProblem(time.Second, "disk full")
	s.Clock.Advance(time.Second)
	s.expectProblem(2*time.Second, "disk full")
	if _, told := tap.Toast(); told || s.claim(r, "ls") {
		t.Fatal("a decision that was not stored was announced or used")
	}
	s.SetFault(nil)
	s.Clock.Advance(2 * time.Second)
	s.toasted(tap, "Decision recorded")
}

func TestTheLoopWaitsForNoReplyAndNoToast(t *testing.T) {
	s := running(t)
	r, card := s.ask(s.group, "ls")
	replies := s.tg.Inject(tt.Fault{Method: "sendMessage", Hold: true})
	toasts := s.tg.Inject(tt.Fault{Method: "answerCallbackQuery", Hold: true})
	for range 30 {
		s.group.Say(s.ana, "/bind")
		s.tg.TapData(s.stranger, card, "appr:o:"+r.ID)
	}
	s.Must(s.tg.WaitConfirmed(s.ctx, s.tg.TapData(s.ana, card, "appr:o:"+r.ID).Update))
	s.expectStatus(r, api.StatusApproved)
	replies.Clear()
	toasts.Clear()
	s.Clock.Advance(thinking)
	s.closed(card, "approved")
}

func TestAToastNeedsNoBudgetAndItsFailureUndoesNothing(t *testing.T) {
	s := running(t)
	r, card := s.ask(s.group, "ls")
	s.tg.Inject(tt.Fault{Method: "sendMessage", RetryAfter: 600})
	s.tell(s.group, s.ana, "/help")
	s.tap(s.ben, card, "Approve", "Not your confirmation")
	failing := s.tg.Inject(tt.Fault{Method: "answerCallbackQuery", Status: http.StatusBadRequest})
	s.tg.TapData(s.ana, card, "appr:o:"+r.ID)
	s.Must(failing.Wait(s.ctx, 1))
	s.expectStatus(r, api.StatusApproved)
}

func TestAnUpdateOfAnUnknownShapeBlocksNoOther(t *testing.T) {
	s := running(t)
	s.tg.Push("message", `{"message_id":"one","chat":[]}`)
	s.tg.Push("my_chat_member", `{"chat":{"id":-4001},"new_chat_member":{"status":"something_new"}}`)
	s.tg.Push("my_chat_member", `{"chat":{"id":-4001}}`)
	s.command(s.anaChat, s.ana, "/status", "running")
}

func TestTelegramIsDownAtTheStart(t *testing.T) {
	s := unhurried(t)
	if status := s.status(); status != (chat.Status{}) {
		t.Errorf("before any gate ran: %+v", status)
	}
	down := s.tg.Inject(tt.Fault{Status: http.StatusBadGateway, HTML: true})
	s.launch(s.config())
	for _, backoff := range []time.Duration{time.Second, 2 * time.Second} {
		s.expectProblem(backoff, "Cannot reach Telegram")
		s.Clock.Advance(backoff)
	}
	s.expectProblem(4*time.Second, "Cannot reach Telegram")
	down.Clear()
	menu := s.tg.Inject(tt.Fault{Method: "setMyCommands", Times: 1, RetryAfter: 7})
	s.Clock.Advance(4 * time.Second)
	s.Must(s.tg.WaitPoll(s.ctx))
	if status := s.status(); status.Username != tt.BotUsername || status.Problem != "" || !status.PolledAt.Equal(s.Clock.Now()) {
		t.Errorf("after the recovery: %+v", status)
	}
	s.Must(menu.Wait(s.ctx, 1))
	s.waitOut(7 * time.Second)
	_, err := s.tg.WaitCall(s.ctx, func(c tt.Call) bool { return c.Method == "setMyCommands" && c.Status == http.StatusOK })
	s.Must(err)
}

func TestARateLimitOnPollingIsObeyed(t *testing.T) {
	s := unhurried(t)
	s.tg.Inject(tt.Fault{Method: "getUpdates", Times: 1, RetryAfter: 9})
	s.launch(s.config())
	s.expectProblem(9*time.Second, "limiting this bot")
	s.Clock.Advance(9 * time.Second)
	s.Must(s.tg.WaitPoll(s.ctx))
}

func TestARejectedTokenIsNamedOnce(t *testing.T) {
	s := unhurried(t)
	s.launch(telegram.Config{Token: "7000000001:revoked-long-ago", APIURL: s.tg.URL()})
	s.waitOut(time.Second)
	s.expectProblem(2*time.Second, "rejects the bot token")
}

func TestASecondPollerIsNamedOnceAndBackedAwayFrom(t *testing.T) {
	s := unhurried(t).start()
	for _, backoff := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
		displaced := make(chan error)
		go func() {
			_, err := s.callAsBot("getUpdates", url.Values{"timeout": {"50"}})
			displaced <- err
		}()
		s.expectProblem(backoff, "Another program is polling")
		s.Clock.Advance(backoff)
		s.Must(<-displaced)
	}
	s.Clock.Advance(2 * time.Minute)
	s.tell(s.anaChat, s.ana, "/help")
	if problem := s.status().Problem; problem != "" {
		t.Errorf("long after the other poller left: %s", problem)
	}
}

func TestAWebhookIsNamedAndLeftAlone(t *testing.T) {
	s := unhurried(t)
	_, err := s.callAsBot("setWebhook", url.Values{"url": {"https://example.com/hook"}})
	s.Must(err)
	s.launch(s.config())
	s.waitOut(time.Second)
	s.expectProblem(2*time.Second, "This bot has a webhook")
	if result, err := telegram.Probe(s.ctx, s.config(), true); err != nil || result != (telegram.ProbeResult{Username: tt.BotUsername, Webhook: true}) {
		t.Errorf("the probe gives %+v, %v", result, err)
	}
}

func TestAfterAnOutageThatCanLoseATapCardsSayToTapAgain(t *testing.T) {
	for name, test := range map[string]struct {
		outage func(*scene)
		asks   bool
	}{
		"a short restart": {func(s *scene) { s.restart(140 * time.Second) }, false},
		"a long restart":  {func(s *scene) { s.restart(151 * time.Second) }, true},
		"a sleep":         {func(s *scene) { s.Clock.Suspend(151 * time.Second) }, true},
		"a quiet time": {func(s *scene) {
			for range 5 {
				s.Clock.Advance(time.Minute)
				s.tell(s.group, s.ana, "hello")
			}
		}, false},
		"two restarts with no poll between": {func(s *scene) {
			down := s.tg.Inject(tt.Fault{Method: "getUpdates", Status: http.StatusBadGateway})
			s.restart(100 * time.Second)
			s.expectProblem(time.Second, "Cannot reach Telegram")
			down.Clear()
			s.restart(100 * time.Second)
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := unhurried(t).start()
			r := s.submit(telegram.Place(groupID, 0), "Ana", "ls")
			s.cardOf(s.group, r)
			test.outage(s)
			s.tell(s.anaChat, s.ana, "/help")
			if asked := s.Request(r.ID).TapAgain; asked != test.asks {
				t.Fatalf("asked to tap again: %v", asked)
			}
			if test.asks {
				s.see(s.group, func(m tt.Message) bool { return isCardOf(r)(m) && tt.BotSaid("tap again")(m) })
			}
		})
	}
}

func TestTheStatusIsNotStoredOnEveryPoll(t *testing.T) {
	s := running(t)
	first := s.status().PolledAt
	for range 5 {
		s.tell(s.group, s.ana, "hello")
	}
	if polled := s.status().PolledAt; !polled.Equal(first) {
		t.Errorf("stored again after %v", polled.Sub(first))
	}
	s.stop()
	if polled := s.status().PolledAt; !polled.Equal(s.Clock.Now()) {
		t.Errorf("at the end it is %v behind", s.Clock.Now().Sub(polled))
	}
}
