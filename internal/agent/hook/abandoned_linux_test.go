package hook_test

import (
	"os"
	"testing"

	"github.com/assent/assent/internal/agent/hook"
	"github.com/assent/assent/test/check"
)

func TestAnOutputThatNobodyReadsIsAbandoned(t *testing.T) {
	agent, output, err := os.Pipe()
	check.NoError(t, err)
	defer func() { _ = output.Close() }()
	abandoned := hook.Abandoned(output)
	before := abandoned()
	if err := agent.Close(); err != nil || before || !abandoned() {
		t.Errorf("got %v while it was read, and %v after (%v)", before, abandoned(), err)
	}
}
