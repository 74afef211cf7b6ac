package telegramtest

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"time"
)

const (
	webhookTimeout = time.Minute
	longestRetry   = time.Minute
)

// Body returns an update as Telegram would post it, for a test that plays the webhook's caller itself.
func (s *Server) Body(id UpdateID) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := s.queue.history[id]
	if u == nil {
		panic(errNeverQueued)
	}
	return slices.Clone(u.body)
}

// deliverToWebhook posts each update until it gets a 2xx or expires, with a delay that doubles.
func (s *Server) deliverToWebhook() {
	ctx, cancel := context.WithCancel(context.Background())
	s.handlers.Go(func() {
		<-s.closed
		cancel()
	})
	for ctx.Err() == nil {
		s.mu.Lock()
		changed, hook := s.changed, s.webhook
		u, retry := s.nextForWebhook()
		s.mu.Unlock()
		if u != nil {
			s.settle(u, s.postUpdate(ctx, hook, u.body))
			continue
		}
		select {
		case <-changed:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// nextForWebhook returns an update that is due, or else what tells when one will be.
func (s *Server) nextForWebhook() (due *update, retry <-chan time.Time) {
	live := s.queue.live(s.now())
	if s.webhook.url == "" || len(live) == 0 {
		return nil, nil
	}
	if i := slices.IndexFunc(live, func(u *update) bool { return !u.retryAt.After(s.now()) }); i >= 0 {
		live[i].state = fetched
		return live[i], nil
	}
	return nil, s.opts.Clock.At(slices.MinFunc(live, func(a, b *update) int { return a.retryAt.Compare(b.retryAt) }).retryAt)
}

// postUpdate returns what went wrong, as getWebhookInfo words it, or "".
func (s *Server) postUpdate(ctx context.Context, hook webhook, body []byte) (failure string) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.opts.WebhookTo+hook.path, bytes.NewReader(body))
	if err != nil {
		return err.Error()
	}
	request.Header.Set("Content-Type", "application/json")
	if hook.secret != "" {
		request.Header.Set("X-Telegram-Bot-Api-Secret-Token", hook.secret)
	}
	client := http.Client{
		Timeout: webhookTimeout, Transport: &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return "Connection refused"
	}
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return "Wrong response from the webhook: " + response.Status
	}
	return ""
}

func (s *Server) settle(u *update, failure string) {
	s.mu.Lock()
	defer s.unlockAndNotify()
	if failure == "" {
		s.queue.remove(confirmed, func(other *update) bool { return other == u && u.state != replaying })
		return
	}
	u.retryAt = s.now().Add(min(time.Second<<min(u.failures, 6), longestRetry))
	u.failures++
	s.webhook.lastError = failure
	s.webhook.lastErrorDate = s.now().Unix()
}
