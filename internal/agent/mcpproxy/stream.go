package mcpproxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"time"
)

const (
	// reopenPause is the least pause before a stream is opened again.
	reopenPause = time.Second
	// maxReopens is how many times in a row an answer's stream may fail to reopen.
	maxReopens = 3
)

// stream reads what a server sends in reply to one request, or, with no request, of its own accord.
type stream struct {
	*endpoint
	request  *message
	answered bool
	lastID   string
	retry    time.Duration
}

// follow reads until the answer. A server of the legacy era may hang up first, and go on from the
// last event when asked. The request itself is never sent again.
func (st *stream) follow(ctx context.Context, response *http.Response) error {
	err := st.read(response)
	failures := 0
	for !st.answered && st.resumable(err) && failures < maxReopens {
		if !st.pause(ctx) {
			break
		}
		_, err = st.reopen(ctx)
		failures++
		if err == nil {
			failures = 0
		}
	}
	if st.answered {
		return nil
	}
	if err == nil {
		return errors.New("its reply ended early")
	}
	return err
}

func (st *stream) resumable(err error) bool {
	return st.lastID != "" && st.legacy() && !errors.Is(err, errTooLong)
}

func (st *stream) pause(ctx context.Context) bool { return st.s.sleep(ctx, max(st.retry, reopenPause)) }

// listen keeps the legacy era's GET stream open, if the server offers one.
func (e *endpoint) listen() {
	st := &stream{endpoint: e}
	for {
		status, _ := st.reopen(e.life) // an outage shows in the next request
		if status == http.StatusMethodNotAllowed || status == http.StatusNotFound || status == http.StatusBadRequest || status/100 == 3 {
			return
		}
		if status != http.StatusOK {
			e.s.sleep(e.life, heartbeat)
		}
		if !st.pause(e.life) {
			return
		}
	}
}

func (st *stream) reopen(ctx context.Context) (status int, err error) {
	header := st.sessionHeader()
	header.Set("Accept", mediaEvents)
	if st.lastID != "" {
		header.Set("Last-Event-ID", st.lastID)
	}
	response, err := st.do(ctx, http.MethodGet, header, nil)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK || mediaOf(response) != mediaEvents {
		return response.StatusCode, statusError(response.StatusCode)
	}
	return response.StatusCode, st.read(response)
}

func mediaOf(response *http.Response) string {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return media
}

func (st *stream) read(response *http.Response) error {
	switch mediaOf(response) {
	case mediaEvents:
		return st.readEvents(bufio.NewReader(response.Body))
	case mediaJSON:
		body, err := io.ReadAll(io.LimitReader(response.Body, maxMessage+1))
		if len(body) > maxMessage {
			return errTooLong
		}
		st.deliver(body)
		return err
	}
	return errors.New("its reply is neither JSON nor an event stream; check --upstream")
}

// readEvents reads server-sent events until the answer or the stream's end.
func (st *stream) readEvents(body *bufio.Reader) error {
	var data []byte
	for kind, id := "", st.lastID; !st.answered; {
		line, err := readLine(body)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			data = append(append(data, value...), '\n')
			if len(data) > maxMessage {
				return errTooLong
			}
		case "event":
			kind = string(value)
		case "id":
			id = string(value)
		case "retry":
			if milliseconds, err := strconv.ParseUint(string(value), 10, 24); err == nil {
				st.retry = time.Duration(milliseconds) * time.Millisecond
			}
		}
		if len(line) == 0 {
			if kind == "" || kind == "message" {
				st.deliver(data)
			}
			st.lastID, kind, data = id, "", nil
		}
	}
	return nil
}

func (st *stream) deliver(data []byte) {
	if blank(data) {
		return
	}
	for _, m := range st.s.parseAll(bytes.TrimSpace(data)) {
		isAnswer := st.receive(st.request, m)
		st.answered = st.answered || isAnswer
	}
}
