package inbox

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// guard keeps other sites, and other ports of this one, away from the inbox.
type guard struct {
	hosts   []string
	origins *http.CrossOriginProtection
}

func newGuard(config Config) (*guard, error) {
	g := &guard{hosts: []string{"localhost", hostName(config.Listen)}, origins: http.NewCrossOriginProtection()}
	if config.PublicURL == "" {
		return g, nil
	}
	public, err := url.Parse(config.PublicURL)
	if err != nil {
		return nil, err
	}
	g.hosts = append(g.hosts, hostName(public.Host))
	return g, g.origins.AddTrustedOrigin(public.Scheme + "://" + strings.ToLower(public.Host))
}

func hostName(hostPort string) string { return strings.ToLower((&url.URL{Host: hostPort}).Hostname()) }

// knows refuses a name that someone else's DNS has pointed here. The port is free, as for a tunnel.
func (g *guard) knows(host string) bool {
	name := hostName(host)
	address, _ := netip.ParseAddr(name)
	return address.IsLoopback() || name != "" && slices.Contains(g.hosts, name)
}

// Serves reports whether the inbox answers to a Host header.
func (in *Inbox) Serves(host string) bool { return in.guard.knows(host) }

func (g *guard) protect(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !g.knows(r.Host):
			http.Error(w, "The inbox is not served under this host name. Set public_url in assent.toml to the address that you use.",
				http.StatusMisdirectedRequest)
		case g.origins.Check(r) != nil:
			http.Error(w, "Another site cannot act in the inbox. Open the inbox itself.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	}
}
