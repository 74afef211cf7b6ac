package agenttest

import (
	"bytes"
	"io"
	"os/exec"
)

// Hosted has Claude run as it does for an editor, which gives it the tools that need a person.
// The editor never answers a prompt, so Claude waits unless a hook does.
func (s *Session) Hosted() {
	s.hosted = true
	s.argv = []string{s.argv[0], "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--permission-prompt-tool", "stdio"}
}

// editor takes Claude's output, and hangs up once the turn has ended.
type editor struct {
	output *bytes.Buffer
	input  io.Closer
}

func (e editor) Write(text []byte) (int, error) {
	e.output.Write(text)
	if bytes.Contains(e.output.Bytes(), []byte(`"type":"result"`)) {
		_ = e.input.Close() // it may be closed already
	}
	return len(text), nil
}

// host gives a command that has yet to start an editor, which asks for one turn.
func (s *Session) host(cmd *exec.Cmd, output *bytes.Buffer) {
	input, err := cmd.StdinPipe()
	s.must(err)
	_, err = io.WriteString(input, `{"type":"user","message":{"role":"user","content":"go"}}`+"\n")
	s.must(err)
	cmd.Stdout = editor{output, input}
	cmd.Stderr = cmd.Stdout
}
