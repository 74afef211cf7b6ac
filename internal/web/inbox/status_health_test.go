package inbox_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/gate"
)

func TestStatusNamesAFullDiskUntilThereIsRoom(t *testing.T) {
	s := newScene(t, gate.Config{}, withBot(chat.Status{Username: "gate_bot"}))
	ana := s.signIn("ana")
	s.SetFault(func(statement string, _ bool) error {
		if statement == "COMMIT" {
			return syscall.ENOSPC
		}
		return nil
	})
	s.Clock.Advance(time.Second)
	page := ana.get("status").want(http.StatusOK, "disk is full")
	if strings.Contains(page.body, "enabled") || strings.Contains(page.body, "is running") {
		t.Errorf("the page also says that all is well:\n%s", page.body)
	}

	s.SetFault(nil)
	page = ana.get("status").want(http.StatusOK, "Remote approvals: enabled")
	if strings.Contains(page.body, "not working") {
		t.Errorf("with room again, the page says:\n%s", page.body)
	}
}
