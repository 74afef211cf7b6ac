package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/util/clock"
	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
)

const (
	// codeNoHello is the failure of a socket that Slack closed without greeting it.
	codeNoHello = "no_hello"
	// steadyAfter is how long a socket must last for its end to be routine.
	steadyAfter = 30 * time.Second
	// ackWithin is how long an event's handling may hold up its ack, for which Slack waits 3 seconds.
	ackWithin = 2 * time.Second
	// handleWithin bounds the wait for the database, after which a person has given up.
	handleWithin = 30 * time.Second
)

// socketEvents are what happens on one socket.
type socketEvents struct {
	// hello gets the number of sockets that the app has open, this one included.
	hello func(connections int)
	// envelope must not block.
	envelope func(request socketmode.Request, ack func(payload any))
}

// oneDial is an HTTP client that lets the library open one socket. It would otherwise dial again
// by itself: with no pause after Slack has closed a socket, and up to five minutes after a failure.
type oneDial struct {
	client *http.Client
	used   atomic.Bool
	end    context.CancelFunc
}

func (o *oneDial) Do(r *http.Request) (*http.Response, error) {
	if o.used.Swap(true) {
		o.end()
		return nil, context.Canceled
	}
	return o.client.Do(r)
}

// runSocket opens one socket, and returns when that has closed or ctx has ended. It fails with a
// *callError unless Slack said hello.
func (c *client) runSocket(ctx context.Context, on socketEvents) error {
	open, end := context.WithCancel(ctx)
	defer end()
	timed := *c.http
	timed.Timeout = callTimeout
	socket := socketmode.New(slack.New(c.botToken,
		slack.OptionAppLevelToken(c.appToken), slack.OptionAPIURL(c.address), slack.OptionHTTPClient(&oneDial{client: &timed, end: end})))
	ended := make(chan error, 1)
	go func() {
		ended <- socket.RunContext(open)
		close(socket.Events)
	}()

	greeted := false
	var failure error
	for event := range socket.Events {
		request := event.Request
		switch data := event.Data.(type) {
		case *slack.ConnectionErrorEvent:
			failure = cmp.Or(failure, data.ErrorObj)
			end()
		case *socketmode.ErrorBadMessage: // which still needs its ack, and may only have a field that is new
			request = &socketmode.Request{}
			_ = json.Unmarshal(data.Message, request)
		}
		switch {
		case request == nil:
		case request.Type == socketmode.RequestTypeHello:
			greeted = true
			on.hello(request.NumConnections)
		case request.EnvelopeID != "":
			on.envelope(*request, func(payload any) { _ = socket.AckCtx(open, request.EnvelopeID, payload) })
		}
	}
	failure = cmp.Or(failure, <-ended)
	switch {
	case greeted:
		return nil
	case errors.Is(failure, context.Canceled):
		return &callError{method: methodConnect, code: codeNoHello, description: "the socket was closed at once"}
	}
	e := c.newCallError(methodConnect, failure)
	c.failed(methodConnect, cmp.Or(e.code, "none"))
	return e
}

// keepSocket keeps one socket open until ctx ends. It opens the next at once, unless they keep closing.
func (l *listener) keepSocket(ctx context.Context) {
	for failures := 0; ctx.Err() == nil; failures++ {
		began := l.Clock.Now()
		err := l.serveSocket(ctx, ctx, func() {})
		if err == nil && l.Clock.Now().Sub(began) >= steadyAfter {
			failures = 0
		}
		switch {
		case err != nil:
			l.backOff(ctx, asCallError(err), failures+1)
		case failures > 1:
			clock.SleepUntil(ctx, l.Clock, l.Clock.Now().Add(chat.Backoff(failures-1)))
		}
	}
}

// serveSocket handles one socket's envelopes until it closes, or until open ends.
func (l *listener) serveSocket(ctx, open context.Context, afterHello func()) error {
	greeted := false
	l.sockets.dial()
	defer func() { l.sockets.hangUp(greeted) }()
	return l.runSocket(open, socketEvents{
		hello: func(connections int) {
			greeted = true
			l.sockets.greet(connections, l.Clock.Now())
			l.handling.Go(func() { l.Monitor.Worked(ctx, chat.Updates) })
			afterHello()
		},
		envelope: func(request socketmode.Request, ack func(any)) {
			came := l.timeline.arrive(l.Clock.Now())
			l.handling.Go(func() { l.handle(ctx, request, came, ack) })
		},
	})
}

// handle acknowledges a message only once it is stored, since Slack sends it again until then.
// Slack never repeats a press or a command, and shows an error unless its ack comes in time.
func (l *listener) handle(ctx context.Context, request socketmode.Request, came arrival, ack func(any)) {
	limited, cancel := context.WithTimeout(ctx, handleWithin)
	defer cancel()
	if request.Type == socketmode.RequestTypeEventsAPI {
		if l.recordHandling(ctx, l.event(limited, request.Payload)) {
			ack(nil)
		}
		return
	}

	timely, inTime := make(chan any, 1), make(chan bool, 1)
	l.handling.Go(func() {
		select {
		case payload := <-timely:
			ack(payload)
			inTime <- true
		case <-l.Clock.At(came.atGate.Add(ackWithin)):
			ack(nil)
			inTime <- false
		}
	})
	var from origin
	var rejected rejection
	var err error
	switch request.Type {
	case socketmode.RequestTypeSlashCommands:
		from, err = l.slashCommand(limited, request.Payload, came)
	case socketmode.RequestTypeInteractive:
		from, err = l.interaction(limited, request.Payload, came, &rejected)
	}
	timely <- rejected.ack()
	ackedInTime := <-inTime
	stored := l.recordHandling(ctx, err)
	switch {
	case !stored:
		_ = l.whisper(ctx, from, new(card.Text).Plain(notRecorded).Message()) // the failure is counted
	case rejected.why != "" && !ackedInTime: // so its dialog has closed
		_ = l.whisper(ctx, from, new(card.Text).Plain("That changed nothing:").Pre(rejected.why).Message())
	}
}

const notRecorded = "The gate could not record that. Look at the card, and try again if it still waits."

// recordHandling tells the monitor how an event's handling ended, and reports whether it was stored.
func (l *listener) recordHandling(ctx context.Context, err error) (stored bool) {
	if err == nil {
		l.Monitor.Worked(ctx, chat.Updates)
	} else if ctx.Err() == nil {
		l.Monitor.Failed(ctx, chat.Updates, chat.NotStored(naming(), err))
	}
	return err == nil
}
