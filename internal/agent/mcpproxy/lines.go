package mcpproxy

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// maxMessage, in bytes, bounds a message in either direction.
const maxMessage = 32 << 20

var errTooLong = fmt.Errorf("a message is larger than %d MiB", maxMessage>>20)

// readLine returns the next line without its ending; the last one needs none. A line that is too
// long is skipped whole, with errTooLong, so that no part of it can pass for a message.
func readLine(r *bufio.Reader) ([]byte, error) {
	var line []byte
	for size := 0; ; {
		part, err := r.ReadSlice('\n')
		size += len(part)
		if size <= maxMessage {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil && (size == 0 || !errors.Is(err, io.EOF)):
			return nil, err
		case size > maxMessage:
			return nil, errTooLong
		default:
			return bytes.TrimRight(line, "\r\n"), nil
		}
	}
}

func blank(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }

// lineWriter writes whole lines, one at a time.
type lineWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lineWriter) write(line []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.to.Write(append(slices.Clip(line), '\n'))
	return err
}
