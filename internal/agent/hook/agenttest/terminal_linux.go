package agenttest

import (
	"bytes"
	"context"
	"io"
	"os/exec"
	"slices"

	"github.com/creack/pty"
)

// StartAtTerminal starts Gemini's terminal interface with a first instruction, and returns its
// keyboard. It runs until the test ends.
func (s *Session) StartAtTerminal(args ...string) (keyboard io.Writer) {
	s.tb.Helper()
	argv := slices.Concat(s.argv, args)
	argv[slices.Index(argv, "-p")] = "--prompt-interactive"
	ctx, cancel := context.WithTimeout(s.tb.Context(), Patience)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.Dir, append(slices.Clone(s.Env), "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	s.tb.Cleanup(cancel)
	s.must(err)
	var screen bytes.Buffer
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_, _ = io.Copy(&screen, terminal) // it ends with an error when the agent does
	}()
	s.tb.Cleanup(func() {
		_ = cmd.Wait() // the test's end has killed it
		_ = terminal.Close()
		<-closed
		s.tb.Logf("the agent last drew: %q", screen.Bytes()[max(screen.Len()-4096, 0):])
	})
	return terminal
}
