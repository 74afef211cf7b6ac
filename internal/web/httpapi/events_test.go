package httpapi_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/test/check"
)

func TestOnlyAPersonsActiveStreamIsASurface(t *testing.T) {
	g := newRig(t, gate.Config{})
	status := func() api.Status { return g.Request(idOf(g.ask("{}"))).Status }
	g.stream(g.Agent, "")
	g.stream(g.Ana, "?passive=true")
	check.Equal(t, g.do(g.Ana, "HEAD /v1/events", "").status, http.StatusOK)
	check.Equal(t, status(), api.StatusUndeliverable)
	g.stream(g.Ana, "")
	check.Equal(t, status(), api.StatusPending)
}

func TestStreamStartsResumesAndBeats(t *testing.T) {
	g := queued(t)
	start := len(g.Entries(""))
	live := g.stream(g.Ana, "")
	check.Equal(t, live.frame(), fmt.Sprint("retry: 1000\nid: ", start))
	r := g.Submit(g.Agent, api.Submission{Tool: "t", Args: []byte("{\n\n}"), Summary: "a\n\ndata: forged"})
	requested := live.event()
	check.Equal(t, requested.Event+" "+requested.Request.Summary, "requested a\n\ndata: forged")

	g.Must(g.Clock.AwaitTimer(t.Context(), g.Clock.Now().Add(15*time.Second)))
	g.Advance(15 * time.Second)
	check.Equal(t, live.frame(), ": alive")

	g.Decide(g.Ana, r.ID, api.Deny)
	resumed := g.stream(g.Ana, "", "Last-Event-ID", fmt.Sprint(requested.ID))
	resumed.frame()
	check.Equal(t, resumed.event().Event, "denied")
	check.Equal(t, g.stream(g.Ana, "", "Last-Event-ID", "999999").frame(), fmt.Sprint("retry: 1000\nid: ", start+2))
}

func TestAnAgentStreamsOnlyItsOwnRequests(t *testing.T) {
	g := queued(t)
	g.Submit(g.Host, gatetest.Shell("ls"))
	own := g.Submit(g.Agent, gatetest.Shell("ls"))
	all := g.stream(g.Agent, "", "Last-Event-ID", "0")
	all.frame()
	check.Equal(t, all.event().RequestID, own.ID)
}

func TestStreamsEnd(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"at shutdown":    func(g *rig) { g.Stop() },
		"with the token": func(g *rig) { g.Must(g.Keeper.RevokeToken(g.t.Context(), directory.Operator(), g.Ana.ID)) },
		"on a fault": func(g *rig) {
			g.SetFault(func(statement string, _ bool) error {
				if strings.Contains(statement, "WHERE id > ?") {
					return errors.New("disk failed")
				}
				return nil
			})
			g.ask("{}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := queued(t)
			s := g.stream(g.Ana, "")
			s.frame()
			end(g)
			_, err := io.Copy(io.Discard, s)
			g.Must(err)
			check.Equal(t, strings.Contains(g.Logged(), "level=ERROR"), name == "on a fault")
		})
	}
}
