package httpapi

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/admission"
	"github.com/assent/assent/internal/gate"
)

var upgradeParam = param{name: "Upgrade", in: inHeader,
	doc: "With `" + api.HoldProtocol + "`, `Connection: Upgrade` and a wait of at least " + gate.ShortestHoldWait.String() + ", asks for a hold."}

const holdMeaning = "A hold. The gate sends the byte `.` at least once in each wait, and the client sends it back at once. " +
	"After the byte `!`, or the end of the connection, read or claim the request again."

const switchingToHold = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: " + api.HoldProtocol + "\r\n\r\n"

// asksForHold needs both headers and HTTP/1.1, since a proxy that drops any of them would not carry a hold.
func (c *call) asksForHold(wait gate.Wait) bool {
	upgrades := strings.Contains(strings.ToLower(c.r.Header.Get("Connection")), "upgrade")
	canSwitch := c.r.Method == http.MethodGet && c.r.Proto == "HTTP/1.1"
	return upgrades && canSwitch && strings.EqualFold(c.value(upgradeParam), api.HoldProtocol) && wait.For >= gate.ShortestHoldWait
}

// hold takes the connection over, and returns while the hold goes on. That frees the call's buffers
// and its deep stack, which the collector would otherwise scan for as long as the caller waits.
func (s *server) hold(c *call, wait gate.Wait) error {
	held, err := s.Gate.Hold(c.r.Context(), c.token, c.value(idParam), wait)
	if err != nil {
		return err
	}
	conn, _, err := http.NewResponseController(c.w).Hijack()
	if err != nil {
		held.Release()
		return fmt.Errorf("take over the connection for a hold: %w", err)
	}
	ctx, end := UntilShutdown(context.WithoutCancel(c.r.Context()))
	line := &holdLine{conn: conn, held: held, ticket: c.ticket, echoes: make(chan struct{})}
	c.ticket = nil // the hold goes on counting among its token's waits
	c.unvouch()
	go func() {
		defer end()
		line.listen(ctx)
	}()
	go func() {
		defer func() { _ = conn.Close() }()
		defer end()
		line.serve(ctx)
	}()
	return nil
}

// holdLine is the connection of a hold.
type holdLine struct {
	conn   net.Conn
	held   *gate.Hold
	ticket *admission.Ticket
	echoes chan struct{}
}

func (l *holdLine) serve(ctx context.Context) {
	_, err := io.WriteString(l.conn, switchingToHold)
	if err == nil {
		err = l.held.Keep(ctx, l)
	}
	l.held.Release()
	l.ticket.Leave() // before the last byte, so that the client's next call finds the room free
	if err == nil {
		_, _ = l.conn.Write([]byte{api.HoldOver}) // a client that has gone cannot be told
	}
}

// listen passes echoes on, until the caller goes or sends anything else.
func (l *holdLine) listen(ctx context.Context) {
	received := make([]byte, 1)
	for {
		if _, err := io.ReadFull(l.conn, received); err != nil {
			return
		}
		if received[0] != api.HoldBeat {
			return
		}
		select {
		case l.echoes <- struct{}{}:
		case <-ctx.Done():
			return
		}
	}
}

// Beat implements gate.Line.
func (l *holdLine) Beat() error {
	_, err := l.conn.Write([]byte{api.HoldBeat})
	return err
}

// Echoes implements gate.Line.
func (l *holdLine) Echoes() <-chan struct{} { return l.echoes }
