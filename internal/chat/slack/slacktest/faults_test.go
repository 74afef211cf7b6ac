package slacktest_test

import (
	"errors"
	"testing"
	"time"

	"github.com/slack-go/slack"

	"github.com/assent/assent/internal/chat/slack/slacktest"
)

func retryAfter(err error) time.Duration {
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return limited.RetryAfter
	}
	return 0
}

func TestFaultsStrikeInTheOrderTheyWereSet(t *testing.T) {
	s := newScene(t)
	s.Fail("chat.postMessage", "restricted_action", 1)
	s.RateLimit("chat.postMessage", 1, 7*time.Second)
	s.FailAfterEffect("chat.postMessage", "internal_error", 1)
	s.LoseReply("chat.postMessage")

	wantError(t, s.tryPost(ops, text("1")), "restricted_action")
	equal(t, "retry after", retryAfter(s.tryPost(ops, text("2"))), 7*time.Second)
	equal(t, "messages", len(s.Messages(ops)), 0)
	wantError(t, s.tryPost(ops, text("3")), "internal_error")
	wantError(t, s.tryPost(ops, text("4")), "EOF")
	s.post(ops, text("5"))
	equal(t, "messages", len(s.Messages(ops)), 3)

	var statuses []int
	for _, call := range s.Calls("chat.postMessage") {
		statuses = append(statuses, call.Status)
	}
	equal(t, "statuses", statuses, []int{200, 429, 200, 0, 200})
}

func TestALastingFaultEndsWhenStopped(t *testing.T) {
	s := newScene(t)
	stop := s.Fail(slacktest.AnyMethod, "token_revoked", slacktest.Always)
	wantError(t, s.tryPost(ops, text("hi")), "token_revoked")
	_, err := s.api.AuthTest()
	wantError(t, err, "token_revoked")
	stop()
	s.post(ops, text("hi"))
}

func TestAHeldEditErasesALaterOne(t *testing.T) {
	s := newScene(t)
	m := s.post(ops, text("Waiting"))
	release := s.HoldNext("chat.update")
	first := make(chan error)
	go func() { first <- s.update(m, text("Approved")) }()
	s.Await(t, "the first edit", func() bool { return len(s.Calls("chat.update")) == 1 })

	must(t, s.update(m, text("Approved by ana")))
	equal(t, "held call is done", s.Calls("chat.update")[0].Done, false)
	release()
	must(t, <-first)
	equal(t, "text", s.Current(m).Text, "Approved")
}

func TestCloseEndsHeldCalls(t *testing.T) {
	s := newScene(t)
	s.Hold("chat.postMessage")
	results := make(chan error)
	for range 2 {
		go func() { results <- s.tryPost(ops, text("hi")) }()
	}
	s.Await(t, "both posts", func() bool { return len(s.Calls("chat.postMessage")) == 2 })
	s.Close()
	wantError(t, <-results, "chat.postMessage")
	wantError(t, <-results, "chat.postMessage")
	equal(t, "messages", len(s.Messages(ops)), 0)
}

func TestAllChannelsShareFiftyEditsAMinute(t *testing.T) {
	s := newSceneWith(t, slacktest.Options{RateLimits: true})
	first, second := s.post(ops, text("a")), s.post(ana, text("b"))
	for range 50 {
		must(t, s.update(first, text("again")))
	}
	s.clock.Advance(20 * time.Second)
	equal(t, "retry after", retryAfter(s.update(second, text("again"))), 40*time.Second)
	s.clock.Advance(40 * time.Second)
	must(t, s.update(second, text("again")))
}
