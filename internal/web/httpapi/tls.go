package httpapi

import (
	"crypto/tls"
	"net"
)

// secured is a listener on which Serve speaks TLS.
type secured struct {
	net.Listener
	config *tls.Config
}

// WithTLS makes Serve speak TLS on a listener. A nil config leaves it plain.
func WithTLS(listener net.Listener, config *tls.Config) net.Listener {
	if config == nil {
		return listener
	}
	return secured{listener, config}
}

// layered puts TLS outermost, where net/http sees it, and so bounds the handshake.
func (t timeouts) layered(listener net.Listener) net.Listener {
	bounded := boundedListener{listener, t.write}
	if s, ok := listener.(secured); ok {
		return tls.NewListener(bounded, s.config)
	}
	return bounded
}
