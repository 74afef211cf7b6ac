package mcpproxy

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// Command is a server that is started as a child, and spoken to over its standard input and
// output. The caller sets its environment and standard error.
func Command(cmd *exec.Cmd) Upstream { return &child{cmd: cmd} }

type child struct {
	cmd   *exec.Cmd
	s     *session
	stdin io.WriteCloser
	in    lineWriter
	gone  <-chan struct{} // it has exited, and its output has been read
}

func (c *child) start(s *session) (err error) {
	c.stdin, err = c.cmd.StdinPipe()
	if err != nil {
		return fmt.Errorf("cannot make a pipe to the MCP server: %w", err)
	}
	output, stdout := io.Pipe()
	c.s, c.in.to, c.cmd.Stdout = s, c.stdin, stdout
	c.cmd.WaitDelay = shutdownStep // a process that it left behind may keep its output open
	if err := c.cmd.Start(); err != nil {
		return fmt.Errorf("cannot start the MCP server: %w", err)
	}
	read := background(func() { c.read(bufio.NewReaderSize(output, 64<<10)) })
	c.gone = background(func() {
		_ = c.cmd.Wait() // ProcessState says how
		s.end(fmt.Errorf("the MCP server stopped: %s", c.cmd.ProcessState))
		_ = stdout.Close()
		<-read
	})
	return nil
}

func (c *child) read(output *bufio.Reader) {
	for {
		line, err := readLine(output)
		switch {
		case errors.Is(err, errTooLong): // some request would wait for ever, and there is no telling which
			c.s.end(fmt.Errorf("the MCP server sent too much: %w", err))
		case err != nil:
			return
		case !blank(line):
			for _, m := range c.s.parseAll(line) {
				c.s.fromServer(m)
			}
		}
	}
}

func (c *child) send(m *message) {
	if err := c.in.write(m.line); err != nil {
		c.s.end(errors.New("the MCP server stopped reading"))
	}
}

// stop follows the protocol's order: the end of input, then SIGTERM, then SIGKILL.
func (c *child) stop() {
	_ = c.stdin.Close()
	if c.s.within(shutdownStep, c.gone) {
		return
	}
	err := c.cmd.Process.Signal(syscall.SIGTERM)
	if err == nil && c.s.within(shutdownStep, c.gone) {
		return
	}
	_ = c.cmd.Process.Kill()
	<-c.gone
}
