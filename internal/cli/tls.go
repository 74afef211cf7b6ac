package cli

import (
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/assent/assent/client"
)

// renewalNotice is how long before a certificate's end doctor mentions it.
const renewalNotice = 14 * 24 * time.Hour

// newClient is client.New for every command: it knows the certificate of the home's own gate.
func (a *app) newClient(url, token string, options ...client.Option) (*client.Client, error) {
	return client.New(url, token, append([]client.Option{client.WithHTTPClient(a.pinnedClient(url))}, options...)...)
}

// pinnedClient is nil unless the URL is that of the home's own gate, and that serves TLS.
func (a *app) pinnedClient(url string) *http.Client {
	if !strings.HasPrefix(url, "https:") {
		return nil
	}
	c, err := a.config()
	if err != nil || strings.TrimRight(url, "/") != c.URL() {
		return nil
	}
	return &http.Client{Transport: &http.Transport{
		DialContext: (&net.Dialer{Timeout: 3 * time.Second}).DialContext, TLSClientConfig: c.TLS.Pinned(),
		MaxIdleConnsPerHost: 128, IdleConnTimeout: 90 * time.Second,
	}}
}

func (d *doctor) checkTLS() {
	files := d.config.TLS
	if !files.On() {
		return
	}
	pair, err := files.Certificate()
	if err != nil {
		d.fail("tls", "%v", err)
		return
	}
	switch leaf, now := pair.Leaf, time.Now(); {
	case now.After(leaf.NotAfter) || now.Before(leaf.NotBefore):
		d.fail("tls", "%s is valid only from %s to %s, so other machines refuse it. Renew it; the gate needs no restart",
			files.CertFile, leaf.NotBefore.Format(time.DateOnly), leaf.NotAfter.Format(time.DateOnly))
	case leaf.NotAfter.Sub(now) < renewalNotice:
		d.note("tls", "%s ends on %s. Renew it; the gate needs no restart", files.CertFile, leaf.NotAfter.Format(time.DateOnly))
	default:
		d.ok("tls", "the certificate matches its key, and lasts until %s", leaf.NotAfter.Format(time.DateOnly))
	}
}
