package httpapi

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/assent/assent/internal/cluster"
	"github.com/assent/assent/internal/store"
)

// The exchange between a command on the gate's machine and the gate. It is not a public route.
const (
	proofPath       = "/-/proof"
	challengeHeader = "Assent-Challenge"
	proofHeader     = "Assent-Proof"
	proofTimeout    = 10 * time.Second
)

// ErrImpostor says that whatever answers at a gate's address does not have its database.
var ErrImpostor = errors.New("what answers there is not this home's gate, so it was sent no token; " +
	"if the gate has another home, name that with --home")

func (s *server) prove(w http.ResponseWriter, r *http.Request) {
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); ok {
		w.Header().Set(proofHeader, s.Node.Proof(r.Header.Get(challengeHeader), r.RemoteAddr, local.String()))
	}
	w.WriteHeader(http.StatusNoContent)
}

// ProvenClient sends nothing on a connection until the other end has proved that it has the
// database. Any user of the machine can listen on the port of a gate that is down, and must not
// be handed a person's token for it.
func ProvenClient(s *store.Store) *http.Client {
	return &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: 3 * time.Second}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			if err := demandProof(ctx, s, conn); err != nil {
				_ = conn.Close()
				return nil, err
			}
			return conn, nil
		},
	}}
}

func demandProof(ctx context.Context, s *store.Store, conn net.Conn) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+conn.RemoteAddr().String()+proofPath, nil)
	if err != nil {
		return err
	}
	challenge := rand.Text()
	request.Header.Set(challengeHeader, challenge)
	if err := errors.Join(conn.SetDeadline(time.Now().Add(proofTimeout)), request.Write(conn)); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	want := cluster.Proof(s, challenge, conn.LocalAddr().String(), conn.RemoteAddr().String())
	if !hmac.Equal([]byte(response.Header.Get(proofHeader)), []byte(want)) {
		return ErrImpostor
	}
	return conn.SetDeadline(time.Time{})
}
