package telegram_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
)

func TestABurstOf200StaysWithinTheLimitsAndIsCounted(t *testing.T) {
	const burst = 200
	config := patientCallers()
	config.Expires = time.Hour
	s := stopped(t, config, tt.Options{})
	var requests []*approval.Request
	for i := range burst {
		requests = append(requests, s.submit(telegram.Place(groupID, 0), "Ana", fmt.Sprint("job ", i)))
	}
	s.start()
	notice := s.see(s.group, tt.BotSaid("waiting for a card here: 200."))

	// Time stands still while a tap waits, so a toast that needed any budget would never come.
	first := s.cardOf(s.group, requests[0])
	s.toasted(s.tg.TapData(s.ana, first, "appr:d:"+requests[0].ID), "Decision recorded")
	for !strings.Contains(s.group.BotMessages()[0].Text, "No more") {
		s.Clock.Advance(2 * time.Second)
		s.toasted(s.tg.TapData(s.ben, first, "appr:o:"+requests[burst-1].ID), "Invalid action")
	}
	s.closed(first, "denied")
	if all := s.group.BotMessages(); len(all) != burst+1 || all[0].ID != notice.ID || all[0].Edits < 10 {
		t.Errorf("%d messages, and the first is %+v", len(all), all[0])
	}
	for _, call := range s.tg.Calls() {
		if call.Status == http.StatusTooManyRequests {
			t.Errorf("told to slow down: %v", call)
		}
	}
	t.Logf("the last card came after %s", s.Clock.Awake())
}
