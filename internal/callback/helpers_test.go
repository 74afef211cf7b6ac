package callback

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

// urlSecret is in the address of every site.
const urlSecret = "hush-7c1f"

// message is a callback as a site got it.
type message struct {
	api.Callback
	id, body string
}

// site is a receiver that checks each signature with the Standard Webhooks library.
type site struct {
	*httptest.Server
	section config.Callback

	mu     sync.Mutex
	got    []message
	answer func(http.ResponseWriter, *http.Request, message)
}

func secretFile(t *testing.T, seed string) (file, secret string) {
	key := sha256.Sum256([]byte(seed))
	secret = "whsec_" + base64.StdEncoding.EncodeToString(key[:])
	file = filepath.Join(t.TempDir(), "secret")
	check.NoError(t, os.WriteFile(file, []byte(secret+"\n"), 0o600))
	return file, secret
}

func newSite(t *testing.T, name string) *site {
	file, secret := secretFile(t, name)
	verifier := check.Must(standardwebhooks.NewWebhook(secret))
	s := &site{}
	s.answerWith(http.StatusNoContent)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the gate hung up
		}
		m := message{id: r.Header.Get("Webhook-Id"), body: string(body)}
		if err := verifier.Verify(body, r.Header); err != nil {
			t.Errorf("%s got a message that does not verify: %v", name, err)
		}
		if err := json.Unmarshal(body, &m.Callback); err != nil {
			t.Errorf("%s got %s: %v", name, body, err)
		}
		s.mu.Lock()
		s.got = append(s.got, m)
		answer := s.answer
		s.mu.Unlock()
		answer(w, r, m)
	}))
	t.Cleanup(s.Close)
	s.section = config.Callback{Receiver: approval.Receiver{Name: name}, URL: s.URL + "/" + urlSecret + "?key=" + urlSecret, SecretFile: file}
	return s
}

func (s *site) answerBy(answer func(http.ResponseWriter, *http.Request, message)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = answer
}

func (s *site) answerWith(status int) {
	s.answerBy(func(w http.ResponseWriter, _ *http.Request, _ message) { w.WriteHeader(status) })
}

// refuse answers 500 to some messages, and takes the rest.
func (s *site) refuse(which func(message) bool) {
	s.answerBy(func(w http.ResponseWriter, _ *http.Request, m message) {
		if which(m) {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
}

// hang answers nothing until the gate hangs up.
func (s *site) hang() {
	s.answerBy(func(_ http.ResponseWriter, r *http.Request, _ message) { <-r.Context().Done() })
}

func (s *site) messages() []message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.got)
}

// story is every try that reached the site for a request, such as "approved succeeded".
func (s *site) story(requestID string) string {
	var steps []string
	for _, m := range s.messages() {
		if m.Data.ID == requestID {
			steps = append(steps, strings.TrimPrefix(m.Type, "request."))
		}
	}
	return strings.Join(steps, " ")
}

func (s *site) await(t *testing.T, count int) {
	t.Helper()
	check.Await(t, "messages to "+s.section.Name, func() bool { return len(s.messages()) >= count })
}

// scene is one node with its sender. Nothing is sent but in sendDue, or after run.
type scene struct {
	*gatetest.World
	sender *Sender
}

var gateConfig = gate.Config{Queue: true, Actions: board.Actions(), PendingPerAgent: 1000}

func onSQLite(t *testing.T) *scene {
	return &scene{World: gatetest.New(t, storetest.SQLite(t), gateConfig)}
}

func onPostgres(t *testing.T) *scene {
	return &scene{World: gatetest.New(t, storetest.Postgres(t), gateConfig)}
}

func onEach(t *testing.T, test func(*testing.T, *scene)) {
	gatetest.Each(t, gateConfig, func(t *testing.T, w *gatetest.World) {
		w.NameAddress()
		test(t, &scene{World: w})
	})
}

// configure does what a start of the gate does with these sections.
func (s *scene) configure(sections ...config.Callback) {
	s.TB.Helper()
	s.sender = NewSender(s.Store, s.Node, check.Must(Load(&config.Config{Callbacks: sections})), s.Log)
	s.Must(s.sender.Register(s.TB.Context()))
}

func (s *scene) restartWith(sections ...config.Callback) {
	s.TB.Helper()
	s.Restart()
	s.configure(sections...)
}

// sendDue returns when no call is open, and no more can start until time passes.
func (s *scene) sendDue() {
	s.TB.Helper()
	for _, l := range s.sender.lanes {
		s.Must(l.startDue(s.TB.Context()))
		for len(l.underWay) > 0 {
			l.note(<-l.results)
			s.Must(l.startDue(s.TB.Context()))
		}
	}
}

// sendAfter lets time pass for the sender alone: no request expires.
func (s *scene) sendAfter(d time.Duration) {
	s.TB.Helper()
	s.Clock.Advance(d)
	s.sendDue()
}

// run has the sender work in the background, until stop or the end of the test.
func (s *scene) run() (stop func()) {
	ctx, cancel := context.WithCancel(s.TB.Context())
	var running sync.WaitGroup
	running.Go(func() { s.sender.Run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	s.TB.Cleanup(stop)
	return stop
}

func detached(command string) api.Submission {
	call := gatetest.Shell(command)
	call.Detached = true
	return call
}

// approved makes a detached request that Ana approves, and returns its id.
func (s *scene) approved(command string) string {
	return s.Decide(s.Ana, s.Submit(s.Agent, detached(command)).ID, api.ApproveOnce).ID
}

func (s *scene) claim(id string) {
	s.TB.Helper()
	_, err := s.Gate.Claim(s.TB.Context(), s.Agent.Token, id, s.Request(id).Args, "", 0)
	s.Must(err)
}

func (s *scene) report(id string, outcome api.Outcome) {
	s.TB.Helper()
	_, err := s.Gate.Report(s.TB.Context(), s.Agent.Token, id, api.Report{Outcome: outcome})
	s.Must(err)
}

func (s *scene) owed() (total int) {
	for _, count := range check.Must(s.Store.Read(s.TB.Context()).CountCallbacks()) {
		total += count
	}
	return total
}

// audited lists what the audit says of a request's callbacks.
func (s *scene) audited(id string) []string {
	var lines []string
	for _, e := range s.Entries(id) {
		if event, found := strings.CutPrefix(e.Event, "callback_"); found {
			lines = append(lines, event+" "+e.Detail)
		}
	}
	return lines
}
