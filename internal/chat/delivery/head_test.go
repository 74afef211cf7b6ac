package delivery_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/test/check"
)

func (s *scene) setRole(name string, role api.Role) {
	s.Change(name, directory.PersonChange{Role: role})
}

func (s *scene) sendHead() {
	s.Must(s.Gate.SendAuditHead(s.t.Context()))
	synctest.Wait()
}

func TestOnlyAdminsGetTheAuditsHeadAndOnlyOnceADay(t *testing.T) {
	play(t, func(t *testing.T, s *scene) {
		s.Bind(-4001)
		s.EnrolAs("Cy", 333, api.RoleAuditor)
		s.sendHead() // nobody can be sent it yet, which does not use up the day
		s.setRole("Ana", api.RoleAdmin)
		head := check.Must(s.Store.Read(t.Context()).AuditHead()).String()
		s.sendHead()
		s.sendHead()
		s.restart()
		s.sendHead()
		s.pass(5)
		sent := s.calls(always)
		check.Equal(t, len(sent), 1)
		check.Equal(t, sent[0].chat, ana)
		check.Contains(t, sent[0].message.Text, "🔏 Audit head for ", "\n"+head+"\n")
		s.expectSounds(always, "silent")

		s.Clock.Advance(24 * time.Hour)
		s.restart()
		s.sendHead()
		s.pass(5)
		check.Equal(t, len(s.calls(always)), 2)
		s.expectEmptyOutbox()
	})
}

func TestAHeadThatWaitedIsNotSentToAFormerAdmin(t *testing.T) {
	play(t, func(_ *testing.T, s *scene) {
		s.stop()
		s.setRole("Ana", api.RoleAdmin)
		s.sendHead()
		s.setRole("Ana", api.RoleApprover)
		s.restart()
		s.expect(always, "")
		s.expectEmptyOutbox()
	})
}
