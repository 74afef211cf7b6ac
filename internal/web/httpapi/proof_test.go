package httpapi_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/web/httpapi"
	"github.com/assent/assent/internal/web/httpapi/apitest"
)

func TestATokenGoesOnlyToAGateThatProvesItself(t *testing.T) {
	g := apitest.New(t, gate.Config{})
	target, err := url.Parse(g.URL)
	g.Must(err)
	relay := httputil.NewSingleHostReverseProxy(target)
	squatter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the squatter was sent a token")
		}
		relay.ServeHTTP(w, r)
	}))
	defer squatter.Close()
	for address, want := range map[string]error{g.URL: nil, squatter.URL: httpapi.ErrImpostor, apitest.New(t, gate.Config{}).URL: httpapi.ErrImpostor} {
		c, err := client.New(address, g.Ana.Secret, client.WithHTTPClient(httpapi.ProvenClient(g.Store)), client.WithPatience(0))
		g.Must(err)
		if _, err := c.Identity(t.Context()); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
