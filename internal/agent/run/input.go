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
	"os"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/assent/assent/internal/policy/shell"
	"github.com/assent/assent/internal/policy/toolcall"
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
	// obeyed says that the command is known to take instructions from it.
	obeyed bool
}

// readInput takes in as much of a command's standard input as can be shown. It refuses a command
// that is known to run its input, unless that is whole.
func readInput(ctx context.Context, stdin *os.File, command string) (input, error) {
	obeyed := shell.RunsInput(command)
	in, err := classifyInput(ctx, stdin, obeyed)
	if err != nil {
		return in, fmt.Errorf("cannot read the command's standard input: %w. Nobody was asked", err)
	}
	in.obeyed = obeyed
	if obeyed && in.kind != inputWhole {
		return in, fmt.Errorf("this command runs its standard input, which is %s and cannot be shown to an approver. "+
			"Put what it is to do in its arguments, or redirect a short text file to it, or %s if it needs no input. Nobody was asked",
			in.what, os.DevNull)
	}
	return in, nil
}

func classifyInput(ctx context.Context, stdin *os.File, obeyed bool) (input, error) {
	if term.IsTerminal(int(stdin.Fd())) {
		return input{kind: inputTerminal, what: "a terminal", stream: stdin}, nil
	}
	info, err := stdin.Stat()
	if err != nil {
		return input{}, err
	}
	if info.Mode().IsRegular() {
		return readFileInput(stdin)
	}
	if obeyed {
		return readPipeInput(ctx, stdin, pipeWait)
	}
	return readPipeInput(ctx, stdin, silentPipeWait)
}

// readFileInput leaves the file's position alone, for a loop that reads the same file line by line.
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
	return judgeInput(start, file), nil
}

// judgeInput takes an input that has ended or is past the limit, and a reader of all of it.
func judgeInput(start []byte, all io.Reader) input {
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
	rest := readInBackground(pipe)
	var start []byte
	timeUp := time.After(firstWait)
	for len(start) <= maxShownInput {
		select {
		case chunk, open := <-rest.chunks:
			if !open {
				return endedPipeInput(start, rest.err)
			}
			if len(start) == 0 {
				timeUp = time.After(pipeWait)
			}
			start = append(start, chunk...)
		case <-ctx.Done():
			return input{}, ctx.Err()
		case <-timeUp:
			in := input{kind: inputUnseen, what: "a pipe that is still open", stream: io.MultiReader(bytes.NewReader(start), rest)}
			if len(start) == 0 {
				in.kind = inputSilent
			}
			return in, nil
		}
	}
	return judgeInput(start, io.MultiReader(bytes.NewReader(start), rest)), nil
}

// endedPipeInput takes an input that could never be read, such as the one that nohup leaves, for none.
func endedPipeInput(all []byte, end error) (input, error) {
	if len(all) > 0 && !errors.Is(end, io.EOF) {
		return input{}, end
	}
	return judgeInput(all, bytes.NewReader(all)), nil
}

// backgroundReader lets a caller stop waiting for a read without losing what it brings.
type backgroundReader struct {
	chunks chan []byte // never empty; closed once err is set
	err    error
	unread []byte
}

func readInBackground(source io.Reader) *backgroundReader {
	b := &backgroundReader{chunks: make(chan []byte)}
	go func() {
		defer close(b.chunks)
		for b.err == nil {
			chunk := make([]byte, 32<<10)
			var n int
			n, b.err = source.Read(chunk)
			if n > 0 {
				b.chunks <- chunk[:n]
			}
		}
	}()
	return b
}

func (b *backgroundReader) Read(into []byte) (int, error) {
	if len(b.unread) == 0 {
		chunk, open := <-b.chunks
		if !open {
			return 0, b.err
		}
		b.unread = chunk
	}
	n := copy(into, b.unread)
	b.unread = b.unread[n:]
	return n, nil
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
	if in.obeyed || strings.Contains(line, "\n") {
		return false
	}
	speaksOfSecrets := regexp.MustCompile(`(?i)passw|passphrase|secret|token|login|^sudo -S`)
	return len(strings.Fields(line)) == 1 || speaksOfSecrets.MatchString(command)
}
