package slacktest

import (
	"encoding/json"
	"time"
)

const (
	ackTime    = 3 * time.Second
	maxAckSize = 20 * 1024
)

// retryWaits are the times from one unacked attempt at an event to the next.
var retryWaits = []time.Duration{ackTime, time.Minute, 5 * time.Minute}

// Delivery is one payload on its way to the app. Slack retries an unacked event as its clock
// moves: after 3 seconds, a minute and 5 minutes. It never retries a press or a command.
type Delivery struct {
	Message     Message // what was posted, for Mention and Say
	EventID     string
	TriggerID   string
	ResponseURL string

	server  *Server
	kind    string
	payload json.RawMessage
	onAck   func(params) *refusal // acts on the ack; nil if the ack may carry no payload

	attempts   int
	sentAt     time.Time // of the last attempt
	reached    bool
	stolen     bool
	acked      bool
	late       bool
	ackPayload json.RawMessage
}

// envelope is one attempt at a delivery.
type envelope struct {
	delivery *Delivery
	deadline time.Time
}

// SendEnvelope sends any JSON as the payload of any type of envelope, such as one that the app's
// library cannot parse.
func (s *Server) SendEnvelope(kind, payload string) *Delivery {
	s.mu.Lock()
	defer s.unlockAndNotify()
	if !json.Valid([]byte(payload)) {
		s.failScene("the payload %q is not JSON", payload)
	}
	d := &Delivery{server: s, kind: kind, payload: json.RawMessage(payload)}
	d.send()
	return d
}

// Acked reports whether the app acked within 3 seconds.
func (d *Delivery) Acked() bool { return d.snapshot().acked }

// AckedLate reports whether an ack came after its 3 seconds, which Slack ignores.
func (d *Delivery) AckedLate() bool { return d.snapshot().late }

// AckPayload returns the JSON that came with the ack, if any.
func (d *Delivery) AckPayload() json.RawMessage { return d.snapshot().ackPayload }

// Lost reports whether no attempt has reached a working socket of the app.
func (d *Delivery) Lost() bool { return !d.snapshot().reached }

// Stolen reports whether a rival socket took the payload.
func (d *Delivery) Stolen() bool { return d.snapshot().stolen }

// Attempts counts the tries to send the payload so far.
func (d *Delivery) Attempts() int { return d.snapshot().attempts }

// AwaitAck blocks until the app has acked, and the ack has had its effect. It fails the test at once
// if that cannot happen any more.
func (d *Delivery) AwaitAck(t TB) {
	t.Helper()
	d.server.Await(t, "the ack of "+d.kind, func() bool {
		now := d.snapshot()
		willRetry := now.EventID != "" && now.attempts > 0 && !now.stolen
		return now.acked || !willRetry && (now.late || !now.reached)
	})
	if now := d.snapshot(); !now.acked {
		t.Fatalf("no ack of %s: lost %t, stolen %t, late %t", d.kind, !now.reached, now.stolen, now.late)
	}
}

// Redeliver sends the same payload once more in a new envelope, acked or not. An event keeps its
// event_id, and has the next retry_attempt.
func (d *Delivery) Redeliver() *Delivery {
	d.server.mu.Lock()
	defer d.server.unlockAndNotify()
	again := &Delivery{
		Message: d.Message, EventID: d.EventID, TriggerID: d.TriggerID, ResponseURL: d.ResponseURL,
		server: d.server, kind: d.kind, payload: d.payload, onAck: d.onAck, attempts: d.attempts,
	}
	again.send()
	return again
}

func (d *Delivery) snapshot() Delivery {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	return *d
}

func (s *Server) newDelivery(kind string, payload object) *Delivery {
	return &Delivery{
		EventID: stringAt(payload, "event_id"), TriggerID: stringAt(payload, "trigger_id"), ResponseURL: stringAt(payload, "response_url"),
		server: s, kind: kind, payload: encode(payload),
	}
}

// send makes one attempt, on one socket.
func (d *Delivery) send() {
	s := d.server
	id := s.newID("envelope")
	frame := object{"envelope_id": id, "type": d.kind, "payload": d.payload, "accepts_response_payload": d.onAck != nil}
	if d.kind == "events_api" {
		frame["retry_attempt"] = d.attempts
		frame["retry_reason"] = ""
		if d.attempts > 0 {
			frame["retry_reason"] = "timeout"
		}
	}
	d.attempts++
	d.sentAt = s.now()

	to := s.nextSocket()
	switch {
	case to == nil || to.silent:
	case to.isRival():
		d.stolen = true
	default:
		d.reached = true
		s.envelopes[id] = envelope{delivery: d, deadline: d.sentAt.Add(ackTime)}
		to.outbox = append(to.outbox, encode(frame))
	}
}

// startRetries sends an event again each time that its wait passes with no ack.
func (d *Delivery) startRetries() {
	s := d.server
	if s.isClosed() {
		return
	}
	s.workers.Go(func() {
		for _, wait := range retryWaits {
			select {
			case <-s.opts.Clock.At(d.snapshot().sentAt.Add(wait)):
			case <-s.closed:
				return
			}
			if !d.retry() {
				return
			}
		}
	})
}

// retry sends the payload again, and reports false if someone has taken it instead.
func (d *Delivery) retry() bool {
	d.server.mu.Lock()
	defer d.server.unlockAndNotify()
	if d.acked || d.stolen {
		return false
	}
	d.send()
	return true
}

// takeAck acts on a frame from the app.
func (s *Server) takeAck(frame []byte) *refusal {
	if len(frame) >= maxAckSize {
		return malformed("too_large", "an ack of %d bytes is dropped", len(frame))
	}
	ack, refused := jsonParams(frame)
	if refused != nil {
		return refused
	}
	sent, known := s.envelopes[ack["envelope_id"]]
	if !known {
		return malformed("unknown_envelope", "%q was never sent", ack["envelope_id"])
	}
	d := sent.delivery
	if d.acked {
		return nil
	}
	if s.now().After(sent.deadline) {
		d.late = true
		return nil
	}
	d.acked = true

	var payload params
	if ack["payload"] != "" {
		d.ackPayload = json.RawMessage(ack["payload"])
		payload, refused = jsonParams(d.ackPayload)
		if refused != nil {
			return refused
		}
	}
	if d.onAck != nil {
		return d.onAck(payload)
	}
	if len(payload) > 0 {
		return malformed("invalid_payload", "this %s envelope accepts no response payload", d.kind)
	}
	return nil
}
