package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"strconv"
	"time"

	"github.com/assent/assent/api"
)

// EventQuery says where a stream of events starts, and what it stands for.
type EventQuery struct {
	// After is the id of the last event already seen. Zero starts with what happens next.
	After int64
	// Passive says that no person is reading. Otherwise a person's stream is a place to ask, and
	// requests wait on its account.
	Passive bool
	// OnState is told true each time the stream is subscribed, and false each time it is lost. It
	// runs on the goroutine that iterates.
	OnState func(connected bool)
}

// Events yields events in order, until the loop stops or an error, such as the end of ctx, is
// yielded. Once subscribed, it reconnects for as long as it takes, with no gap and no repeat.
func (c *Client) Events(ctx context.Context, query EventQuery) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		f := follower{client: c, query: query, yield: yield}
		if query.After != 0 {
			f.lastID = strconv.FormatInt(query.After, 10)
		}
		if err := f.run(ctx); err != nil {
			yield(api.Event{}, err)
		}
	}
}

// follower is one iteration of Events. Its methods return nil when the loop has stopped.
type follower struct {
	client *Client
	query  EventQuery
	yield  func(api.Event, error) bool

	lastID    string
	begun     bool
	connected bool
	pace      pacer
}

func (f *follower) run(ctx context.Context) error {
	for started := time.Now(); ctx.Err() == nil; f.pace.pause(ctx, time.Second) {
		connecting := time.Now()
		node := f.client.node.Load()
		err := f.connect(ctx, node)
		refusal, isBusy := errors.AsType[*busy](err)
		if isBusy && (f.begun || time.Since(started) < f.client.timing.busy) {
			sleep(ctx, refusal.pause())
			continue
		}
		failure, again := errors.AsType[*outage](err)
		if again && ctx.Err() == nil {
			f.client.nextNode(node)
		}
		switch {
		case !again:
			return err
		case ctx.Err() != nil:
		case !f.begun && time.Since(started) >= f.client.patience():
			return f.client.unreachable(failure.cause, checkGate)
		case f.connected:
			f.setConnected(false)
			if time.Since(connecting) > time.Second {
				f.pace = pacer{}
			}
		}
	}
	return ctx.Err()
}

func (f *follower) setConnected(connected bool) {
	f.begun, f.connected = true, connected
	if f.query.OnState != nil {
		f.query.OnState(connected)
	}
}

func (f *follower) connect(ctx context.Context, node int64) error {
	c := f.client
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.timing.stall, func() { cancel(errStalled) })
	defer watchdog.Stop()
	in := get("/v1/events?passive=" + strconv.FormatBool(f.query.Passive))
	in.node = node
	in.header = http.Header{"Accept": {"text/event-stream"}}
	if f.lastID != "" {
		in.header.Set("Last-Event-ID", f.lastID)
	}
	response, err := c.send(ctx, in)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK || mediaOf(response) != "text/event-stream" {
		_, err := c.read(response)
		return cmp.Or(err, c.notAGate(response.StatusCode))
	}
	c.reached.Store(true)
	return f.consume(watchedReader{response.Body, watchdog, c.timing.silence})
}

// consume yields a stream's events. It acts only on a whole frame, so one that is cut off comes again.
func (f *follower) consume(stream io.Reader) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxReply)
	id, data := f.lastID, []byte(nil)
	for lines.Scan() {
		name, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		switch {
		case string(name) == "id":
			id = string(bytes.TrimSpace(value))
		case string(name) == "data":
			data = append(append(data, value...), '\n')
		case len(lines.Bytes()) == 0:
			f.lastID = id
			if !f.connected {
				f.setConnected(true)
			}
			if data == nil {
				continue
			}
			var event api.Event
			if json.Unmarshal(data, &event) != nil {
				return f.client.notAGate(http.StatusOK)
			}
			data = nil
			if !f.yield(event, nil) {
				return nil
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return f.client.notAGate(http.StatusOK)
	}
	return asOutage(cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
}

// watchedReader runs the watchdog only while it waits, so that a slow loop is not a silent gate.
type watchedReader struct {
	io.Reader
	watchdog *time.Timer
	silence  time.Duration
}

func (r watchedReader) Read(buffer []byte) (int, error) {
	r.watchdog.Reset(r.silence)
	defer r.watchdog.Stop()
	return r.Reader.Read(buffer)
}
