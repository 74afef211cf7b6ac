package slacktest_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack/socketmode"

	"github.com/assent/assent/internal/chat/slack/slacktest"
)

// dial opens a bare socket, for the frames that slack-go hides. It also returns its address.
func (s *scene) dial() (*websocket.Conn, string) {
	s.t.Helper()
	_, address, err := s.api.StartSocketModeContext(s.t.Context())
	must(s.t, err)
	conn, resp, err := websocket.DefaultDialer.Dial(address, nil)
	must(s.t, err)
	_ = resp.Body.Close()
	s.t.Cleanup(func() { _ = conn.Close() })
	must(s.t, conn.SetReadDeadline(time.Now().Add(30*time.Second)))
	return conn, address
}

func readFrame(t *testing.T, conn *websocket.Conn) socketmode.Request {
	t.Helper()
	var frame socketmode.Request
	must(t, conn.ReadJSON(&frame))
	return frame
}

func TestTheClientComesBackAfterEachKindOfBreak(t *testing.T) {
	for name, interrupt := range map[string]func(*scene){
		"warning": func(s *scene) { s.Disconnect(slacktest.Warning) },
		"refresh": func(s *scene) { s.Disconnect(slacktest.RefreshRequested) },
		"drop":    func(s *scene) { s.DropSockets() },
		"outage": func(s *scene) {
			s.SetDown(true)
			wantError(s.t, s.tryPost(ops, text("hi")), "503")
			s.SetDown(false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			a := s.connect()
			interrupt(s)
			a.next(socketmode.EventTypeHello)
			s.Await(t, "one new socket", func() bool { return s.SocketsOpened() == 2 && s.Sockets() == 1 })
			d := s.Command(ana, ops, "")
			must(t, a.Ack(*a.next(socketmode.EventTypeSlashCommand).Request))
			d.AwaitAck(t)
		})
	}
}

func TestASocketWorksAfterAWarningButNotAfterARefresh(t *testing.T) {
	s := newScene(t)
	conn, _ := s.dial()
	equal(t, "app", readFrame(t, conn).ConnectionInfo.AppID, slacktest.App)
	s.Disconnect(slacktest.Warning)
	s.Command(ana, ops, "")
	s.Disconnect(slacktest.RefreshRequested)
	equal(t, "lost", s.Command(ana, ops, "").Lost(), true)

	equal(t, "first frame", readFrame(t, conn).Reason, "warning")
	equal(t, "second frame", readFrame(t, conn).Type, "slash_commands")
	equal(t, "third frame", readFrame(t, conn).Reason, "refresh_requested")
	_, _, err := conn.ReadMessage()
	wantError(t, err, "going away")
}

func TestSocketsAreRefused(t *testing.T) {
	s := newScene(t)
	s.SetSocketMode(false)
	conn, address := s.dial()
	equal(t, "with the mode off", readFrame(t, conn).Reason, "link_disabled")
	s.SetSocketMode(true)

	_, resp, err := websocket.DefaultDialer.Dial(address, nil)
	wantError(t, err, "bad handshake")
	_ = resp.Body.Close()
	equal(t, "with a used ticket", resp.StatusCode, http.StatusUnauthorized)

	for range 10 {
		s.OpenRivalSocket()
	}
	conn, _ = s.dial()
	equal(t, "as the eleventh", readFrame(t, conn).Reason, "too_many_websockets")
}

func TestARivalTakesItsShare(t *testing.T) {
	s := newScene(t)
	closeRival := s.OpenRivalSocket()
	equal(t, "num_connections", s.connect().hello.NumConnections, 2)
	stolen := func() []bool { return []bool{s.Command(ana, ops, "").Stolen(), s.Command(ana, ops, "").Stolen()} }
	equal(t, "stolen", stolen(), []bool{false, true})
	closeRival()
	equal(t, "stolen", stolen(), []bool{false, false})
}

func TestASocketIsPinged(t *testing.T) {
	s := newSceneWith(t, slacktest.Options{PingInterval: time.Millisecond})
	conn, _ := s.dial()
	readFrame(t, conn)
	conn.SetPingHandler(func(string) error { return websocket.ErrCloseSent })
	_, _, err := conn.ReadMessage()
	equal(t, "the ping handler's error", err, websocket.ErrCloseSent)
}

func TestASilentSocketSwallowsPayloadsUntilTheClientGivesUp(t *testing.T) {
	s := newSceneWith(t, slacktest.Options{PingInterval: 10 * time.Millisecond})
	s.dial()
	s.Await(t, "the socket", func() bool { return s.Sockets() == 1 })
	s.SilenceSockets()
	equal(t, "working sockets", s.Sockets(), 0)
	equal(t, "lost", s.Command(ana, ops, "").Lost(), true)

	a := s.connect(socketmode.OptionPingInterval(200 * time.Millisecond))
	equal(t, "num_connections", a.hello.NumConnections, 2)
	s.SilenceSockets()
	a.next(socketmode.EventTypeHello)
}

func TestBadAcksAreViolations(t *testing.T) {
	s := newScene(t)
	conn, _ := s.dial()
	readFrame(t, conn)
	for want, ack := range map[string]string{
		"never sent":          `{"envelope_id":"other"}`,
		"too_large":           `{"envelope_id":"ID","payload":{"text":"` + strings.Repeat("x", 20<<10) + `"}}`,
		"no response payload": `{"envelope_id":"ID","payload":{"text":"hi"}}`,
	} {
		s.SendEnvelope("interactive", `{}`)
		ack = strings.Replace(ack, "ID", readFrame(t, conn).EnvelopeID, 1)
		must(t, conn.WriteMessage(websocket.TextMessage, []byte(ack)))
		var got []string
		s.Await(t, "a violation", func() bool {
			got = s.TakeViolations()
			return got != nil
		})
		if !strings.Contains(got[0], want) {
			t.Errorf("violation is %q, want %q", got[0], want)
		}
	}
}
