package server

import (
	"crypto/tls"
	"log/slog"
	"os"
	"sync"

	"github.com/assent/assent/internal/config"
)

// certificate follows its files, so that a renewal needs no restart.
type certificate struct {
	files config.TLS
	log   *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	read    [2]fileStamp
	failing bool
}

type fileStamp struct{ modified, size int64 }

// serverTLS is nil for a gate that serves plain HTTP.
func serverTLS(files config.TLS, log *slog.Logger) (*tls.Config, error) {
	if !files.On() {
		return nil, nil
	}
	c := &certificate{files: files, log: log}
	c.read = c.stamps()
	var err error
	c.current, err = files.Certificate()
	if err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: c.get}, nil
}

func (c *certificate) stamps() (stamps [2]fileStamp) {
	for i, file := range []string{c.files.CertFile, c.files.KeyFile} {
		if info, err := os.Stat(file); err == nil {
			stamps[i] = fileStamp{info.ModTime().UnixNano(), info.Size()}
		}
	}
	return stamps
}

// get tries a pair that failed again at each handshake, since a chmod changes no stamp, but logs it once.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	stamps := c.stamps()
	if stamps == c.read && !c.failing {
		return c.current, nil
	}
	renewed, err := c.files.Certificate()
	if err == nil {
		c.current = renewed
		c.log.Info("serving a new certificate", "until", renewed.Leaf.NotAfter)
	} else if stamps != c.read {
		c.log.Warn("the certificate was not reloaded, and the old one stays", "cause", err)
	}
	c.read, c.failing = stamps, err != nil
	return c.current, nil
}
