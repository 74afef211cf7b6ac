package run

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/util/console"
)

const (
	// maxShownInput is the most standard input that a request shows, in bytes.
	maxShownInput = 256 << 10
	// A pipe gets so long to end. Many callers leave one open that they never write to, so a silent
	// one is waited for only briefly, unless the command is known to need it.
	silentPipeWait = 500 * time.Millisecond
	pipeWait       = 5 * time.Second
)

// inputKind says how much of a command's standard input is known before anyone is asked.
type inputKind int

const (
	inputWhole    inputKind = iota // all of it, which may be nothing
	inputUnseen                    // there is some, and it cannot be shown
	inputTerminal                  // whatever may yet be typed
	inputSilent                    // a pipe that is open, and has held nothing so far
)

// input is the standard input of a command that waits for approval. Any program may take
// instructions from it, so a grant lets through only input that its request showed.
type input struct {
	kind inputKind
	// what names an input that is not whole, such as "a terminal".
	what string
	// text is the whole input.
	text []byte
	// stream is all of an input that is not whole, from its start.
	stream io.Reader
	// runsInput says that the command is known to take instructions from it.
	runsInput bool
}

// readInput takes in as much of a command's standard input as can be shown. It refuses a command
// that is known to run its input, unless that is whole.
func readInput(ctx context.Context, stdin *os.File, command string) (input, error) {
	runsInput := shell.RunsInput(command)
	in, err := classifyInput(ctx, stdin, runsInput)
	if err != nil {
		return in, fmt.Errorf("cannot read the command's standard input: %w. Nobody was asked", err)
	}
	in.runsInput = runsInput
	if runsInput && in.kind != inputWhole {
		return in, fmt.Errorf("this command runs its standard input, which is %s and cannot be shown to an approver. "+
			"Put what it is to do in its arguments, or redirect a short text file to it, or %s if it needs no input. Nobody was asked",
			in.what, os.DevNull)
	}
	return in, nil
}

func classifyInput(ctx context.Context, stdin *os.File, runsInput bool) (input, error) {
	if console.IsTerminal(stdin) {
		return input{kind: inputTerminal, what: "a terminal", stream: stdin}, nil
	}
	info, err := stdin.Stat()
	if err != nil {
		return input{}, err
	}
	if info.Mode().IsRegular() {
		return readFileInput(stdin)
	}
	if runsInput {
		return readPipeInput(ctx, stdin, pipeWait)
	}
	return readPipeInput(ctx, stdin, silentPipeWait)
}

// readFileInput reads the rest of a file. It leaves the file's position alone, for a loop that reads the same file line by line.
func readFileInput(file *os.File) (input, error) {
	position, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return input{}, err
	}
	rest := io.NewSectionReader(file, position, math.MaxInt64-position)
	start, err := io.ReadAll(io.LimitReader(rest, maxShownInput+1))
	if err != nil {
		return input{}, err
	}
	return inputFromStart(start, file), nil
}

// inputFromStart says whether an input can be shown. start is all of it, or is past the limit.
func inputFromStart(start []byte, all io.Reader) input {
	if len(start) > maxShownInput {
		return input{kind: inputUnseen, what: fmt.Sprintf("more than %d KiB", maxShownInput>>10), stream: all}
	}
	if !utf8.Valid(start) || bytes.IndexByte(start, 0) >= 0 {
		return input{kind: inputUnseen, what: "not UTF-8 text", stream: all}
	}
	return input{kind: inputWhole, text: start}
}

// readPipeInput waits for a pipe's first byte, and then for pipeWait for its end.
func readPipeInput(ctx context.Context, pipe io.Reader, firstWait time.Duration) (input, error) {
	// A net.Pipe has deadlines on every system, and a read of it that times out loses nothing.
	rest, writer := net.Pipe()
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(writer, pipe)
		copied <- err
		_ = writer.Close()
	}()
	stop := context.AfterFunc(ctx, func() { _ = rest.Close() })
	defer stop()

	var start bytes.Buffer
	err := copyWithin(firstWait, &start, rest, 1)
	if err == nil {
		err = copyWithin(pipeWait, &start, rest, maxShownInput)
	}
	all := io.MultiReader(bytes.NewReader(start.Bytes()), rest)
	switch {
	case ctx.Err() != nil:
		return input{}, ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		in := input{kind: inputUnseen, what: "a pipe that is still open", stream: all}
		if start.Len() == 0 {
			in.kind = inputSilent
		}
		return in, nil
	case errors.Is(err, io.EOF):
		// An input that could never be read, such as the one that nohup leaves, counts as none.
		if err := <-copied; err != nil && start.Len() > 0 {
			return input{}, err
		}
	}
	return inputFromStart(start.Bytes(), all), nil
}

// copyWithin is io.CopyN with a time limit.
func copyWithin(limit time.Duration, to io.Writer, from net.Conn, n int64) error {
	_ = from.SetReadDeadline(time.Now().Add(limit)) // fails only once it is closed, which the read reports
	_, err := io.CopyN(to, from, n)
	_ = from.SetReadDeadline(time.Time{})
	return err
}

// arguments are those of the request for a command with this input.
func (in input) arguments(command string) map[string]string {
	args := map[string]string{"command": command}
	switch {
	case in.kind == inputUnseen:
		args[toolcall.ArgUnseenInput] = "Its standard input is " + in.what + ", and is not shown."
	case in.kind != inputWhole:
		// A description is no part of what a grant covers, so one that was given with no input still applies.
		args["description"] = "Its standard input is " + in.what + ". What it reads there is not shown."
	case len(in.text) == 0:
	case in.mayBePassword(command):
		sum := sha256.Sum256(in.text)
		args[toolcall.ArgSecretInput] = hex.EncodeToString(sum[:])
		args["description"] = "Its standard input may be a password, and is not shown. It could also be an instruction."
	default:
		args[toolcall.ArgInput] = string(in.text)
	}
	return args
}

// mayBePassword is true for a single word, and for a single line to a command that speaks of
// secrets. The gate could not mask either, since nothing around them says what they are.
func (in input) mayBePassword(command string) bool {
	line := strings.TrimSpace(string(in.text))
	if in.runsInput || strings.Contains(line, "\n") {
		return false
	}
	speaksOfSecrets := regexp.MustCompile(`(?i)passw|passphrase|secret|token|login|^sudo -S`)
	return len(strings.Fields(line)) == 1 || speaksOfSecrets.MatchString(command)
}
