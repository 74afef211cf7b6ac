package run

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/assent/assent/internal/util/console"
)

// feed is the standard input that a command is started with.
type feed struct {
	file *os.File // nil for none
	// uncovered is closed if input arrives that the approval does not cover. The command gets none of it.
	uncovered <-chan struct{}
}

// feed gives the command all that its approval covers.
func (in input) feed(byGrant bool) (feed, error) {
	switch {
	case in.kind == inputWhole && len(in.text) == 0:
		return feed{}, nil
	case in.kind == inputWhole:
		return feedFrom(bytes.NewReader(in.text))
	case !byGrant:
		return feedFrom(in.stream)
	case in.kind == inputTerminal:
		console.Warn("a grant does not cover typed input, so the command gets none")
		return feed{}, nil
	case in.kind == inputSilent:
		return feedNothingOf(in.stream)
	}
	return feed{}, errors.New("a grant does not cover input that was not shown")
}

func feedFrom(source io.Reader) (feed, error) {
	if file, isFile := source.(*os.File); isFile {
		return feed{file: file}, nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return feed{}, fmt.Errorf("make a pipe for its input: %w", err)
	}
	go func() {
		_, _ = io.Copy(writer, source) // a command need not read all of its input
		_ = writer.Close()
	}()
	return feed{file: reader}, nil
}

// feedNothingOf passes on only the end of a silent pipe. If data comes instead, the command's input
// stays open, so that it cannot take that data for empty and carry on.
func feedNothingOf(source io.Reader) (feed, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return feed{}, fmt.Errorf("make a pipe for its input: %w", err)
	}
	uncovered := make(chan struct{})
	go func() {
		defer func() { _ = writer.Close() }()
		if n, _ := source.Read(make([]byte, 1)); n > 0 {
			close(uncovered)
			select {} // until this program ends
		}
	}()
	return feed{file: reader, uncovered: uncovered}, nil
}
