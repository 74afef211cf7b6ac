package cluster

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"

	"github.com/assent/assent/internal/store"
)

// Proof shows that whoever is at the far end of one connection has this database. The challenge
// is random, and the addresses are the connection's own, so that it cannot be passed on from a
// real gate by whatever else has taken a gate's port.
func Proof(s *store.Store, challenge, clientAddress, serverAddress string) string {
	mac := hmac.New(sha256.New, append([]byte("proof of the database "), s.FingerprintKey()...))
	mac.Write([]byte(clientAddress + " " + serverAddress + " " + challenge))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// Proof is Proof for this node's database.
func (n *Node) Proof(challenge, clientAddress, serverAddress string) string {
	return Proof(n.store, challenge, clientAddress, serverAddress)
}
