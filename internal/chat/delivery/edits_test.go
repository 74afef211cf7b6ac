package delivery_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/assent/assent/internal/chat"
)

func TestEditsInAllChatsShareOneLimitAndHoldUpNoNewCard(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.stop()
		s.limits.Edits = chat.Rate{Calls: 2, Span: time.Minute}
		s.start()
		for _, to := range []int64{ana, ben, group} {
			s.deny(s.ask(to, fmt.Sprint("ls ", to)))
		}
		s.pass(5)
		s.ask(group, "newest")
		s.pass(70)
		s.expect(verb("edit"), "edit@0 edit@0 edit@60")
		s.expect(saying("newest"), "send@5")
	})
}
