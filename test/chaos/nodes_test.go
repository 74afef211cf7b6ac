//go:build unix

package chaos

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// scene is a running cluster, in which Ana is asked.
type scene struct {
	*cluster
	*cast
	ana *person
	ctx context.Context
}

// newScene enrols everyone before the nodes start. A node that saw the enrolment change would edit
// the pending cards at its next sweep, and a test could take that edit for the one that it awaits.
func newScene(t *testing.T, database string, size int) *scene {
	c := newCluster(t, database, size, "")
	everyone := c.enrol(database, 0)
	c.startAll()
	return sceneOf(c, everyone)
}

func sceneOf(c *cluster, everyone *cast) *scene {
	t, s := c.t, &scene{cluster: c, cast: everyone}
	var cancel context.CancelFunc
	s.ctx, cancel = context.WithTimeout(t.Context(), check.Patience)
	t.Cleanup(cancel)
	s.ana = s.ops[0]
	return s
}

// guard asks through a node, and returns once the caller waits. Finish checks that it ran once.
func (s *scene) guard(n *node, label string) (id string, finish func()) {
	pending, done, runs := make(chan string, 1), make(chan error, 1), 0
	go func() {
		defer close(pending)
		_, err := n.client(s.host).Guard(s.ctx, api.Submission{Tool: "refund", Args: arguments(label), Initiator: s.ana.name},
			func(context.Context) (string, error) { runs++; return "", nil },
			client.OnPending(func(r api.Request) { pending <- r.ID }))
		done <- err
	}()
	if id = <-pending; id == "" {
		s.t.Fatalf("nobody was asked: %v", <-done)
	}
	check.Await(s.t, "the caller to wait", func() bool { return n.calls.Load() > 0 })
	return id, func() {
		s.t.Helper()
		if err := <-done; err != nil || runs != 1 {
			s.t.Fatalf("it ran %d times: %v", runs, err)
		}
	}
}

func (s *scene) card(parts ...string) telegramtest.Message {
	s.t.Helper()
	card, err := s.telegram.Private(s.ana.user).WaitMessage(s.ctx, func(m telegramtest.Message) bool {
		for _, part := range parts {
			if !strings.Contains(m.Text, part) {
				return false
			}
		}
		return true
	})
	check.NoError(s.t, err)
	return card
}

func (s *scene) approve(n *node, id string) {
	s.t.Helper()
	_, err := n.client(s.ana.token).Decide(s.ctx, id, api.Verdict{Decision: api.ApproveOnce})
	check.NoError(s.t, err)
}

func TestNodesStartAndMigrateTogether(t *testing.T) {
	for range byForm(3, 20) {
		t.Run("", func(t *testing.T) {
			database := storetest.Postgres(t)
			c := newCluster(t, database, 3, "")
			c.startAll() // on an empty database
			s := sceneOf(c, c.enrol(database, 0))
			id, finish := s.guard(s.nodes[0], "first")
			s.card("first")
			s.approve(s.nodes[1], id)
			finish()
			dir, err := s.store.Directory(s.ctx)
			check.NoError(t, err)
			if len(dir.Nodes) != 3 || dir.Leader == "" {
				t.Errorf("the nodes are %v, led by %q", dir.Nodes, dir.Leader)
			}
		})
	}
}

func TestACallerAndATapOutliveTheLeader(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, storetest.Postgres(t), 3)
			leader := s.leader()
			_, finish := s.guard(leader, "orphan")
			card, led, struck := s.card("orphan"), leader.ledAt.Load(), time.Now()
			leader.signal(signal)
			other := leader.next()
			check.Await(t, "the caller to reach another node", func() bool { return other.calls.Load()+other.next().calls.Load() > 0 })
			check.Await(t, "a tap to decide", func() bool {
				tap, err := s.telegram.Tap(s.ana.user, card, "Approve")
				check.NoError(t, err)
				check.NoError(t, s.telegram.WaitConfirmed(s.ctx, tap.Update))
				return !strings.Contains(s.card("orphan").Text, "can decide")
			})
			finish()
			s.card("orphan", "approved by @ana via telegram", "succeeded")
			t.Logf("another node took over after %.1f s", s.takeover(led, struck).Seconds())
		})
	}
}

func TestANodeThatLostTheLeadCanLeadAgain(t *testing.T) {
	t.Parallel()
	s := newScene(t, storetest.Postgres(t), 2)
	first := s.leader()
	first.signal(syscall.SIGSTOP)
	second := s.leaderAfter(first.ledAt.Load())
	first.signal(syscall.SIGCONT)
	second.signal(syscall.SIGTERM)
	<-second.exited

	id, finish := s.guard(first, "again")
	s.card("again")
	s.approve(first, id)
	finish()
	s.card("again", "succeeded")
}

func TestAnEditThatOutlivesTwoGatesIsCorrected(t *testing.T) {
	t.Parallel()
	s := newScene(t, storetest.SQLite(t), 1)
	gate := s.nodes[0]
	agent, ask := gate.client(s.host), api.Submission{Tool: "refund", Args: arguments("late"), Initiator: s.ana.name}
	r, err := agent.Submit(s.ctx, ask)
	check.NoError(t, err)
	check.Await(t, "the card to be recorded", func() bool { return len(s.logged("msg=delivered")) > 0 })

	late := s.telegram.Inject(telegramtest.Fault{Method: "editMessageText", Times: 1, Hold: true})
	s.approve(gate, r.ID)
	check.NoError(t, late.Wait(s.ctx, 1))
	gate.kill()
	gate.start()
	_, err = agent.Cancel(s.ctx, r.ID)
	check.NoError(t, err)
	check.Await(t, "the last edit to be recorded", func() bool {
		stale, err := s.store.Read(s.ctx).StaleCards()
		return err == nil && len(stale) == 0
	})
	gate.kill()
	late.Clear()
	s.card("late", "not started yet")
	gate.start()
	s.card("late", "not run")
}

func TestAKilledListenerLosesNoDecision(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	s := newScene(t, database+"&application_name=listeners", 3)
	listeners := func(expression string) (count int) {
		check.NoError(t, storetest.Connect(t, database).QueryRowContext(s.ctx,
			`SELECT count(`+expression+`) FROM pg_stat_activity WHERE application_name = 'listeners' AND query = 'LISTEN assent'`).Scan(&count))
		return count
	}
	for i := range 3 {
		id, finish := s.guard(s.nodes[i], fmt.Sprint("unheard", i))
		s.card(fmt.Sprint("unheard", i))
		check.Await(t, "every node to listen", func() bool { return listeners("pid") == 3 })
		if killed := listeners("pg_terminate_backend(pid, 10000)"); killed != 3 {
			t.Fatalf("killed %d listeners", killed)
		}
		s.approve(s.nodes[i].next(), id)
		finish()
		s.card(fmt.Sprint("unheard", i), "succeeded")
	}
}

func TestASecondServeOnOneSQLiteFileIsRefused(t *testing.T) {
	database := storetest.SQLite(t)
	c := newCluster(t, database, 2, "")
	first, second := c.nodes[0], c.nodes[1]
	first.start()
	s := &scene{cluster: c, cast: c.enrol(database, 0), ctx: t.Context()}
	s.ana = s.ops[0]
	id, finish := s.guard(first, "undisturbed")

	second.spawn()
	check.Await(t, "the second gate to stop or listen", func() bool { return !second.alive() || second.ready.Load() })
	said := strings.Join(c.logged(second.name), "\n")
	for _, part := range []string{"serve` is using", filepath.Base(database), "PostgreSQL", "exit status 1"} {
		if !strings.Contains(said, part) {
			t.Errorf("no %q in:\n%s", part, said)
		}
	}
	s.approve(first, id)
	finish()

	first.kill()
	second.start()
}
