package delivery_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/card"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/chat/delivery"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(withPostgres{m}) }

// withPostgres stops the database's server before goroutines are counted.
type withPostgres struct{ m *testing.M }

func (w withPostgres) Run() int { return storetest.Main(w.m) }

const (
	ana   = gatetest.AnaID
	ben   = gatetest.BenID
	group = int64(-4001)
)

// call is one use of the channel.
type call struct {
	verb    string // send, edit, document or reply
	chat    int64
	message card.Message
	id      approval.MessageID // that a send gets
	replyTo approval.MessageID
	at      time.Duration // since the start of the scene
	failed  bool
}

func (c call) says(part string) bool { return strings.Contains(c.message.Text, part) }

func (c call) offers(label string) bool {
	return slices.ContainsFunc(slices.Concat(c.message.Buttons...), func(b card.Button) bool { return strings.Contains(b.Label, label) })
}

// scene runs a reconciler against a channel that keeps its calls. Each of its methods returns
// once the reconciler has done all that it can.
type scene struct {
	*gatetest.World
	t          *testing.T
	reconciler *delivery.Reconciler
	stop       func()
	limits     chat.Limits

	mu    sync.Mutex
	log   []call
	fault func(context.Context, call) error
}

func play(t *testing.T, test func(*testing.T, *scene)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := &scene{t: t, World: gatetest.New(t, storetest.SQLite(t), gate.Config{Chats: gatetest.Telegram, CallerGrace: time.Hour})}
		s.limits = chat.Limits{Burst: 4, Group: chat.Rate{Calls: 20, Span: 61 * time.Second}, Overall: chat.Rate{Calls: 25, Span: time.Second}}
		s.Bind(group)
		s.start()
		test(t, s)
	})
}

func (s *scene) start() {
	s.reconciler = delivery.New(s.Core, s.Store, telegram.Kind().Naming, s, s.Log)
	s.run()
}

// restart is a new process, with any change to Config.
func (s *scene) restart() {
	s.stop()
	s.Restart()
	s.start()
}

func (s *scene) run() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.reconciler.Run(ctx, store.Guard{}) })
	s.stop = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(s.stop)
	synctest.Wait()
}

func (s *scene) take(ctx context.Context, c call) (approval.MessageID, error) {
	s.mu.Lock()
	c.at, c.id = s.Clock.Awake(), approval.MessageID(strconv.Itoa(len(s.log)+1))
	s.log = append(s.log, c)
	id, fault := len(s.log), s.fault
	s.mu.Unlock()
	var err error
	if fault != nil {
		err = fault(ctx, c)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log[id-1].failed = err != nil
	return c.id, err
}

func (s *scene) Send(ctx context.Context, to approval.Place, m card.Message, replyTo approval.MessageID) (approval.MessageID, error) {
	return s.take(ctx, call{verb: "send", chat: idOf(to), message: m, replyTo: replyTo})
}

func (s *scene) SendFile(ctx context.Context, to approval.Place, _ chat.File, _ approval.MessageID) (approval.MessageID, error) {
	return s.take(ctx, call{verb: "document", chat: idOf(to)})
}

func (s *scene) Edit(ctx context.Context, in approval.Place, _ approval.MessageID, m card.Message) error {
	_, err := s.take(ctx, call{verb: "edit", chat: idOf(in), message: m})
	return err
}

func (s *scene) Limits() chat.Limits { return s.limits }

func idOf(place approval.Place) int64 { return check.Must(strconv.ParseInt(place.ID, 10, 64)) }

func (s *scene) setFault(fault func(context.Context, call) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

func (s *scene) fail(err error, match func(call) bool) {
	s.setFault(func(_ context.Context, c call) error {
		if match(c) {
			return err
		}
		return nil
	})
}

// stall holds the matching calls until release, or until they are abandoned.
func (s *scene) stall(match func(call) bool) (release func()) {
	released := make(chan struct{})
	s.setFault(func(ctx context.Context, c call) error {
		if !match(c) {
			return nil
		}
		select {
		case <-released:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return func() {
		close(released)
		synctest.Wait()
	}
}

func always(call) bool                   { return true }
func verb(name string) func(call) bool   { return func(c call) bool { return c.verb == name } }
func saying(part string) func(call) bool { return func(c call) bool { return c.says(part) } }

func (s *scene) ask(chat int64, command string) *approval.Request {
	s.t.Helper()
	in := gatetest.Shell(command)
	in.Chat = telegram.Place(chat, 0).String()
	defer synctest.Wait()
	return s.Submit(s.Host, in)
}

func (s *scene) askMany(chat int64, count int) (requests []*approval.Request) {
	for i := range count {
		requests = append(requests, s.ask(chat, fmt.Sprintf("job-%d;", i)))
	}
	return requests
}

func (s *scene) deny(r *approval.Request) {
	s.t.Helper()
	s.Decide(s.Ana, r.ID, "deny")
	synctest.Wait()
}

func (s *scene) reply(chat int64, stranger bool) {
	s.reconciler.Post(s.replyTo(chat, stranger))
	synctest.Wait()
}

func (s *scene) replyTo(chat int64, stranger bool) delivery.Reply {
	return delivery.Reply{Chat: telegram.Place(chat, 0), Stranger: stranger, Call: func(ctx context.Context) error {
		_, err := s.take(ctx, call{verb: "reply", chat: chat})
		return err
	}}
}

// pass lets time go by a second at a time.
func (s *scene) pass(seconds int) {
	for range seconds {
		s.Clock.Advance(time.Second)
		synctest.Wait()
	}
}

// sweepAt lets time jump to a second of the scene, and has the gate sweep.
func (s *scene) sweepAt(seconds ...int) {
	for _, second := range seconds {
		s.Advance(time.Duration(second)*time.Second - s.Clock.Awake())
		synctest.Wait()
	}
}

func (s *scene) calls(match func(call) bool) []call {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.log), func(c call) bool { return !match(c) })
}

// expect compares the matching calls with a list such as "send@0! send@1": verb, second, and failure.
func (s *scene) expect(match func(call) bool, want string) {
	s.t.Helper()
	var got []string
	for _, c := range s.calls(match) {
		word := fmt.Sprintf("%s@%d", c.verb, int(c.at.Seconds()))
		if c.failed {
			word += "!"
		}
		got = append(got, word)
	}
	if got := strings.Join(got, " "); got != want {
		s.t.Errorf("calls are %q, want %q", got, want)
	}
}

// expectSounds compares the matching messages that arrived with a list such as "ring silent".
func (s *scene) expectSounds(match func(call) bool, want string) {
	s.t.Helper()
	var got []string
	for _, c := range s.calls(match) {
		if c.verb == "send" && !c.failed {
			got = append(got, soundOf(c.message.Silent))
		}
	}
	check.Equal(s.t, strings.Join(got, " "), want)
}

func soundOf(silent bool) string {
	if silent {
		return "silent"
	}
	return "ring"
}

func (s *scene) expectEmptyOutbox() {
	s.t.Helper()
	synctest.Wait()
	check.DeepEqual(s.t, len(check.Must(s.Store.Read(s.t.Context()).Outbox(telegram.Name))), 0, "messages left in the outbox")
}

func (s *scene) expectNothingStale() {
	s.t.Helper()
	stale, err := s.Store.Read(s.t.Context()).StaleCards()
	if err != nil || len(stale) > 0 {
		s.t.Errorf("out of date: %+v, %v", stale, err)
	}
}
