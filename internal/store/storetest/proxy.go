package storetest

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

// Cut says on which side of a COMMIT a connection breaks.
type Cut int

// The places of a cut.
const (
	BeforeCommit   Cut = iota // the server never sees the COMMIT, and rolls back
	AfterCommit               // the server commits, and its reply is lost
	SilentAtCommit            // the server gets what comes before the COMMIT, and then the link goes silent
)

// Proxy stands between a store and PostgreSQL, and fails as a network does.
type Proxy struct {
	listener net.Listener
	server   string // host and port
	url      string
	relays   sync.WaitGroup

	mu      sync.Mutex
	links   []*link
	blocked bool
	closed  bool
	cut     *plannedCut
	flights []int // of each transaction that has committed
}

type plannedCut struct {
	where  Cut
	marker string
	done   chan struct{}
}

// link is one connection through the proxy.
type link struct {
	client, server net.Conn
	silent         atomic.Bool
	// replyToLose is set once a COMMIT has gone to the server whose reply must not come back.
	replyToLose atomic.Pointer[plannedCut]
}

// NewProxy starts a proxy to the database at a URL from Postgres. It closes with the test.
func NewProxy(tb testing.TB, location string) *Proxy {
	tb.Helper()
	address, err := url.Parse(location)
	if err != nil {
		tb.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	p := &Proxy{listener: listener, server: address.Host}
	address.Host = listener.Addr().String()
	p.url = address.String()
	p.relays.Go(p.accept)
	tb.Cleanup(p.close)
	return p
}

// URL is the database's location through the proxy.
func (p *Proxy) URL() string { return p.url }

// Silence makes every open connection carry nothing more, for good, and closes none: neither side
// hears that the other has hung up. New connections work. A failover looks like this.
func (p *Proxy) Silence() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.silent.Store(true)
	}
}

// Block is Silence for new connections too, until Unblock.
func (p *Proxy) Block() {
	p.mu.Lock()
	p.blocked = true
	p.mu.Unlock()
	p.Silence()
}

// Unblock lets new connections work again. Those that were silenced stay silent.
func (p *Proxy) Unblock() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blocked = false
}

// CutCommit breaks one connection, at the COMMIT of the next transaction that has the marker in
// the SQL or a text argument of one of its statements. The channel closes once it has done so.
func (p *Proxy) CutCommit(where Cut, marker string) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut = &plannedCut{where: where, marker: marker, done: make(chan struct{})}
	return p.cut.done
}

// takeCut returns the planned cut, once, if it applies to a transaction that sent this text.
func (p *Proxy) takeCut(transaction string) *plannedCut {
	p.mu.Lock()
	defer p.mu.Unlock()
	cut := p.cut
	if cut == nil || !strings.Contains(transaction, cut.marker) {
		return nil
	}
	p.cut = nil
	return cut
}

// Flights returns, for each commit since the last call, how often its transaction waited for the server.
func (p *Proxy) Flights() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	flights := p.flights
	p.flights = nil
	return flights
}

func (p *Proxy) recordFlights(count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flights = append(p.flights, count)
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", p.server)
		if err != nil {
			_ = client.Close()
			continue
		}
		p.start(&link{client: client, server: server})
	}
}

func (p *Proxy) start(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		l.close()
		return
	}
	l.silent.Store(p.blocked)
	p.links = append(p.links, l)
	p.relays.Go(func() { p.relayRequests(l) })
	p.relays.Go(l.relayReplies)
}

func (p *Proxy) close() {
	_ = p.listener.Close()
	p.mu.Lock()
	p.closed = true
	for _, l := range p.links {
		l.close()
	}
	p.mu.Unlock()
	p.relays.Wait()
}

// relayRequests passes on the client's messages one by one, so that it can stop at a COMMIT.
func (p *Proxy) relayRequests(l *link) {
	defer l.hangUp()
	requests := pgproto3.NewBackend(l.client, io.Discard)
	seen := statements{prepared: map[string]string{}}
	message, err := requests.ReceiveStartupMessage()
	for ; err == nil; message, err = requests.Receive() {
		if l.silent.Load() {
			continue
		}
		var cut *plannedCut
		transaction, commits := seen.follow(message)
		if commits {
			p.recordFlights(seen.flights + 1)
			cut = p.takeCut(transaction)
		}
		if cut != nil && cut.where == BeforeCommit {
			l.close()
			close(cut.done)
			return
		}
		if cut != nil && cut.where == SilentAtCommit {
			l.silent.Store(true)
			close(cut.done)
			continue
		}
		if cut != nil {
			l.replyToLose.Store(cut)
		}
		encoded, err := message.Encode(nil)
		if err != nil {
			return
		}
		if _, err := l.server.Write(encoded); err != nil {
			return
		}
	}
}

func (l *link) relayReplies() {
	defer l.hangUp()
	buffer := make([]byte, 32<<10)
	for {
		n, err := l.server.Read(buffer)
		if err != nil {
			return
		}
		if cut := l.replyToLose.Load(); cut != nil {
			l.close()
			close(cut.done)
			return
		}
		if l.silent.Load() {
			continue
		}
		if _, err := l.client.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// hangUp tells each side that the other has gone, unless the link is silent.
func (l *link) hangUp() {
	if !l.silent.Load() {
		l.close()
	}
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.server.Close()
}

// statements follows what a client runs on one connection.
type statements struct {
	prepared    map[string]string // a statement's name → its SQL
	transaction bytes.Buffer      // the SQL and arguments since the last BEGIN
	flights     int               // that have ended since then
}

// follow reports whether a message runs COMMIT, and if so what its transaction sent.
func (s *statements) follow(message pgproto3.FrontendMessage) (transaction string, commits bool) {
	var query string
	var arguments [][]byte
	switch m := message.(type) {
	case *pgproto3.Parse:
		s.prepared[m.Name] = m.Query
	case *pgproto3.Sync:
		s.flights++
	case *pgproto3.Query:
		query = m.String
	case *pgproto3.Bind:
		query, arguments = s.prepared[m.PreparedStatement], m.Parameters
	}
	if strings.EqualFold(query, "COMMIT") {
		return s.transaction.String(), true
	}
	if strings.HasPrefix(strings.ToUpper(query), "BEGIN") {
		s.transaction.Reset()
		s.flights = 0
	}
	s.transaction.WriteString(query)
	s.transaction.Write(bytes.Join(arguments, []byte(" ")))
	return "", false
}
