package action_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/test/check"
)

const webhookSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func hook(t *testing.T, url string) config.Action {
	return config.Action{Name: "send", URL: url, SecretFile: file(t, "\uFEFF"+webhookSecret+"\r\n")}
}

func load(t *testing.T, c config.Action) (gate.ExternalAction, *clock.Fake) {
	t.Helper()
	clk := clock.NewFake()
	actions, err := action.Load([]config.Action{c}, clk)
	check.NoError(t, err)
	return actions[0].(gate.ExternalAction), clk
}

func confirmed() *approval.Request {
	return &approval.Request{
		Call:  approval.Call{ID: "r1", Tool: "send", Agent: "bot", Project: "shop", Initiator: "Ben"},
		State: approval.State{DecidedBy: approval.Actor{Person: "Ana"}},
	}
}

func ends(t *testing.T, got api.Report, outcome api.Outcome, part string) {
	t.Helper()
	if got.Outcome != outcome || !strings.Contains(got.Result, part) {
		t.Errorf("it ended %s with %.300q, want %s with %q", got.Outcome, got.Result, outcome, part)
	}
}
