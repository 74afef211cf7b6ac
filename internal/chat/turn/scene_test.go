//go:build unix

package turn_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/action/board"
	"github.com/assent/assent/internal/agent/sandbox"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram"
	"github.com/assent/assent/internal/chat/turn"
	"github.com/assent/assent/internal/gate"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

const groupID = -4001

var (
	ana = store.Conversation{Chat: telegram.Place(groupID, 0), Speaker: telegram.Account(gatetest.AnaID)}
	ben = store.Conversation{Chat: telegram.Place(groupID, 0), Speaker: telegram.Account(gatetest.BenID)}
)

// obedient is an agent that takes the last line of its input for a script, with the whole in $input.
const obedient = `input=$(cat); eval "$(printf '%s\n' "$input" | tail -n 1)"`

type scene struct {
	*gatetest.World
	t       *testing.T
	ctx     context.Context
	config  turn.Config
	agent   *turn.Agent
	stop    func()
	answers chan store.ChatTurn
	written int64
}

func gateConfig() gate.Config {
	return gate.Config{Chats: gatetest.Telegram, CallerGrace: 24 * time.Hour, Actions: board.Actions()}
}

func newScene(t *testing.T, w *gatetest.World) *scene {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	w.Bind(groupID, "shop")
	return &scene{World: w, t: t, ctx: ctx, answers: make(chan store.ChatTurn), config: turn.Config{
		Command: []string{"sh", "-c", obedient}, Dir: t.TempDir(), URL: "http://127.0.0.1:1",
		Sandbox: sandbox.Turn{GateHome: t.TempDir(), UserHome: t.TempDir()}, Unconfined: runtime.GOOS != "linux",
	}}
}

func onSQLite(t *testing.T) *scene {
	return newScene(t, gatetest.New(t, storetest.SQLite(t), gateConfig()))
}

func onBoth(t *testing.T, test func(*testing.T, *scene)) {
	gatetest.Each(t, gateConfig(), func(t *testing.T, w *gatetest.World) { test(t, newScene(t, w).start()) })
}

func (s *scene) start() *scene {
	var err error
	s.agent, err = turn.New(s.config, s.Gate, s.Store, s.Log)
	s.Must(err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		s.Node.Lead(ctx, func(ctx context.Context, lead store.Guard) {
			s.agent.Run(ctx, lead, map[string]turn.Voice{telegram.Name: s})
		})
	})
	s.stop = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(s.stop)
	return s
}

func (s *scene) restart() {
	s.stop()
	s.Node.Leave(s.ctx)
	s.Restart()
	s.start()
}

func (s *scene) Typing(context.Context, store.ChatTurn) {}

func (s *scene) Answer(ctx context.Context, turn store.ChatTurn) error {
	select {
	case s.answers <- turn:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *scene) take(c store.Conversation, text string) (int, error) {
	s.written++
	taken, err := s.agent.Take(s.ctx, store.Guard{}, turn.Message{
		Conversation: c, Position: s.written, ID: approval.MessageID(strconv.FormatInt(s.written, 10)), Text: text,
	})
	return taken.Ahead, err
}

func (s *scene) say(c store.Conversation, text string) {
	s.t.Helper()
	_, err := s.take(c, text)
	s.Must(err)
}

func (s *scene) answer() store.ChatTurn {
	s.t.Helper()
	select {
	case turn := <-s.answers:
		return turn
	case <-s.ctx.Done():
		s.t.Fatalf("no answer came\n%s", s.Logged())
		return store.ChatTurn{}
	}
}

func (s *scene) ask(c store.Conversation, text string) store.ChatTurn {
	s.t.Helper()
	s.say(c, text)
	return s.answer()
}

func (s *scene) expect(turn store.ChatTurn, reply, remark string) {
	s.t.Helper()
	if turn.Reply != reply || !strings.Contains(turn.Remark, remark) || (remark == "") != (turn.Remark == "") {
		s.t.Errorf("the reply is %q with the remark %q, want %q with %q", turn.Reply, turn.Remark, reply, remark)
	}
}

// held is a turn that runs until it is let go. It has a child that ignores SIGTERM.
type held struct {
	*scene
	token      approval.Token
	credential string
	pipe       string
	alive      *os.File // reaches its end when the last of the turn's processes has
}

func (s *scene) hold(c store.Conversation) held {
	s.t.Helper()
	dir := s.t.TempDir()
	h, alive := held{scene: s, pipe: filepath.Join(dir, "go")}, filepath.Join(dir, "alive")
	s.Must(syscall.Mkfifo(h.pipe, 0o600))
	s.Must(syscall.Mkfifo(alive, 0o600))
	s.say(c, `exec 3>'`+alive+`'; (trap '' TERM; echo "$ASSENT_TOKEN" >&3; exec sleep 600) >/dev/null 2>&1 & cat '`+h.pipe+`'`)
	var err error
	h.alive, err = os.Open(alive)
	s.Must(err)
	s.t.Cleanup(func() { _ = h.alive.Close() })
	line := make([]byte, 200)
	n, err := h.alive.Read(line)
	s.Must(err)
	h.credential = strings.TrimSpace(string(line[:n]))
	h.token, err = s.Keeper.Authenticate(s.ctx, h.credential)
	s.Must(err)
	return h
}

func (h held) finish(reply string) { h.Must(os.WriteFile(h.pipe, []byte(reply), 0o600)) }

// expectOver waits until no process of the turn is left.
func (h held) expectOver() {
	h.t.Helper()
	_, err := io.ReadAll(h.alive)
	h.Must(err)
	if _, err := h.Keeper.Authenticate(h.ctx, h.credential); err == nil {
		h.t.Error("the turn's token is still valid")
	}
}

func (h held) propose(title string) *approval.Request {
	h.t.Helper()
	r, err := h.Gate.Propose(h.ctx, h.token, api.Proposal{Action: "create_task", Args: []byte(`{"title":"` + title + `"}`)}, "")
	h.Must(err)
	return r
}

func (h held) park() *approval.Request {
	return h.Submit(gatetest.Credential{Token: h.token}, gatetest.Shell("make deploy"))
}

func (s *scene) cards(r *approval.Request) int {
	cards, err := s.Store.Read(s.ctx).CardsOf(r.ID)
	s.Must(err)
	return len(cards)
}

func (s *scene) awaitCard(r *approval.Request) {
	s.t.Helper()
	for changed := s.Store.ChatWork.Next(); s.cards(r) == 0; changed = s.Store.ChatWork.Next() {
		select {
		case <-changed:
		case <-s.ctx.Done():
			s.t.Fatal("no card came")
		}
	}
}
