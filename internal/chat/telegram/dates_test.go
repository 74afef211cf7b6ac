package telegram_test

import (
	"slices"
	"testing"
	"time"

	tt "github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/gate/gatetest"
)

func TestACardIsSentHoweverFarOffItsExpiryIs(t *testing.T) {
	const day = 24 * time.Hour
	for expires, wantCountdown := range map[time.Duration]bool{365 * day: true, 1099 * day: false, 36500 * day: false} {
		t.Run(expires.String(), func(t *testing.T) {
			config := patientCallers()
			config.Expires = expires
			s := stopped(t, config, tt.Options{}).start()
			card := s.cardOf(s.group, s.Submit(s.Agent, gatetest.Shell("ls")))
			countdown := slices.ContainsFunc(card.Entities, func(e tt.Entity) bool { return e.Type == "date_time" })
			if countdown != wantCountdown {
				t.Errorf("countdown: %v, in %q", countdown, card.Text)
			}
			s.tap(s.ana, card, "Approve", "Decision recorded")
		})
	}
}
