//go:build unix

package chaos

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/chat/slack/slacktest"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

// cluster is some `assent serve` processes on one database, with one emulator of each chat service.
type cluster struct {
	t         *testing.T
	database  string
	telegram  *telegramtest.Server
	slack     *slacktest.Server
	usesSlack bool // processes are given its tokens
	nodes     []*node
	transport *http.Transport

	mu  sync.Mutex
	log []string // of every process, in order of arrival
}

// node is a home and an address, which one process after another serves.
type node struct {
	*cluster
	name, home, address string
	calls               atomic.Int64 // under way

	process *os.Process
	exited  chan struct{}
	ready   atomic.Bool
	ledAt   atomic.Int64 // when this process last took the lead, in Unix nanoseconds
}

// newCluster starts no process. Settings are added to each assent.toml.
func newCluster(t *testing.T, database string, size int, settings string) *cluster {
	telegram, err := telegramtest.Start(telegramtest.Options{})
	check.NoError(t, err)
	t.Cleanup(telegram.Close)
	c := &cluster{t: t, database: database, telegram: telegram, transport: &http.Transport{MaxIdleConnsPerHost: 256}}
	c.slack = slacktest.NewWith(t, slacktest.Options{Clock: clock.System()})
	for i := range size {
		n := &node{cluster: c, name: fmt.Sprint("node", i), home: t.TempDir()}
		n.address, err = testenv.FreeAddress()
		check.NoError(t, err)
		n.configure(settings)
		c.nodes = append(c.nodes, n)
	}
	t.Cleanup(func() {
		for _, n := range c.nodes {
			n.kill()
		}
		c.transport.CloseIdleConnections()
		if len(c.logged("DATA RACE"))+len(c.logged("panic")) > 0 {
			t.Errorf("a gate raced or panicked:\n%s", strings.Join(slices.DeleteFunc(c.logged(""), isRoutine), "\n"))
		}
	})
	return c
}

// configure replaces the node's assent.toml in one step.
func (n *node) configure(settings string) {
	text := fmt.Sprintf("listen = %q\ndatabase = %q\ntelegram.api_url = %q\nslack.api_url = %q\ninbox.queue = true\n%s",
		n.address, n.database, n.telegram.URL(), n.slack.URL(), settings)
	file := filepath.Join(n.home, "assent.toml")
	check.NoError(n.t, os.WriteFile(file+".new", []byte(text), 0o600))
	check.NoError(n.t, os.Rename(file+".new", file))
}

func isRoutine(line string) bool { return strings.Contains(line, "level=INFO") }

// startAll starts every node at the same moment.
func (c *cluster) startAll() {
	for _, n := range c.nodes {
		n.spawn()
	}
	for _, n := range c.nodes {
		n.awaitReady()
	}
}

func (n *node) start() {
	n.spawn()
	n.awaitReady()
}

func (n *node) spawn() {
	self, err := os.Executable()
	check.NoError(n.t, err)
	command := &exec.Cmd{Path: self, Args: []string{"assent", "serve", "--home", n.home}, Env: []string{
		"ASSENT_TELEGRAM_TOKEN=" + n.telegram.Token(), "PATH=" + os.Getenv("PATH"), "HOME=" + n.home,
	}}
	if n.usesSlack {
		command.Env = append(command.Env, "ASSENT_SLACK_BOT_TOKEN="+slacktest.BotToken, "ASSENT_SLACK_APP_TOKEN="+slacktest.AppToken)
	}
	_, err = command.StdinPipe()
	check.NoError(n.t, err)
	output, err := command.StderrPipe()
	check.NoError(n.t, err)
	n.ready.Store(false)
	check.NoError(n.t, command.Start())
	exited := make(chan struct{})
	n.process, n.exited = command.Process, exited
	go func() {
		defer close(exited)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			n.hear(lines.Text())
		}
		_ = command.Wait() // its state is logged
		n.hear("ended with " + command.ProcessState.String())
		n.ledAt.Store(0)
	}()
}

func (n *node) hear(line string) {
	switch {
	case strings.Contains(line, "msg=listening"):
		n.ready.Store(true)
	case strings.Contains(line, "this node now talks to the chat service"):
		n.ledAt.Store(time.Now().UnixNano())
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.log = append(n.log, n.name+" "+line)
}

func (c *cluster) logged(part string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.log), func(line string) bool { return !strings.Contains(line, part) })
}

func (n *node) awaitReady() {
	check.Await(n.t, n.name+" to listen", func() bool { return n.ready.Load() || !n.alive() })
	if !n.alive() {
		lines := n.logged(n.name)
		n.t.Fatalf("%s did not start:\n%s", n.name, strings.Join(lines[max(0, len(lines)-10):], "\n"))
	}
}

func (n *node) alive() bool {
	select {
	case <-n.exited:
		return false
	default:
		return n.process != nil
	}
}

func (n *node) signal(s syscall.Signal) {
	n.hear("is sent: " + s.String() + " at " + time.Now().Format(time.RFC3339Nano))
	if err := n.process.Signal(s); err != nil {
		n.t.Errorf("%s had ended by itself: %v", n.name, err)
	}
}

func (n *node) kill() {
	if n.alive() {
		n.signal(syscall.SIGKILL)
		<-n.exited
	}
}

// leaderAfter waits for a process that took the lead later than led, and returns the latest.
func (c *cluster) leaderAfter(led int64) (leader *node) {
	found := check.Eventually(func() bool {
		leader = slices.MaxFunc(c.nodes, func(a, b *node) int { return cmp.Compare(a.ledAt.Load(), b.ledAt.Load()) })
		return leader.ledAt.Load() > led
	})
	if !found {
		isAboutARequest := func(line string) bool { return strings.Contains(line, " request=") }
		c.t.Fatalf("no process took the lead:\n%s", strings.Join(slices.DeleteFunc(c.logged(""), isAboutARequest), "\n"))
	}
	return leader
}

func (c *cluster) leader() *node { return c.leaderAfter(0) }

// takeover is how long after it was struck the leader since led was replaced.
func (c *cluster) takeover(led int64, struck time.Time) time.Duration {
	return time.Unix(0, c.leaderAfter(led).ledAt.Load()).Sub(struck)
}

// next is another node, if there is one.
func (n *node) next() *node { return n.nodes[(slices.Index(n.nodes, n)+1)%len(n.nodes)] }

// client knows every node, and tries this one first.
func (n *node) client(token string) *client.Client {
	urls := []string{"http://" + n.address}
	for other := n.next(); other != n; other = other.next() {
		urls = append(urls, "http://"+other.address)
	}
	c, err := client.New(strings.Join(urls, ","), token, client.WithPatience(check.Patience), client.WithHTTPClient(&http.Client{Transport: n.cluster}))
	if err != nil {
		panic(err)
	}
	return c
}

// postClaim sends one claim with a key of the caller's choosing, which the Go client does not allow.
func (n *node) postClaim(ctx context.Context, token string, r api.Request, key string) (status int, err error) {
	url := fmt.Sprintf("http://%s/v1/requests/%s/claim", n.address, r.ID)
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(fmt.Sprintf(`{"args":%s}`, r.Args)))
	if err != nil {
		return 0, err
	}
	call.Header.Set("Authorization", "Bearer "+token)
	call.Header.Set("Idempotency-Key", key)
	reply, err := n.RoundTrip(call)
	if err != nil {
		return 0, err
	}
	return reply.StatusCode, reply.Body.Close()
}

// RoundTrip counts the calls that each node has under way.
func (c *cluster) RoundTrip(r *http.Request) (*http.Response, error) {
	n := c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return n.address == r.URL.Host })]
	n.calls.Add(1)
	defer n.calls.Add(-1)
	return c.transport.RoundTrip(r)
}
