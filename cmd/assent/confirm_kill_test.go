//go:build unix

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/client"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat/telegram/telegramtest"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/gate/gatetest"
	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
	"github.com/assent/assent/test/testenv"
)

// killable is a real gate that a test starts and kills again and again.
type killable struct {
	t          *testing.T
	store      *store.Store
	telegram   *telegramtest.Server // nil if Confirm comes over HTTP
	agent, ana *client.Client
	env        []string
	proposals  []string
}

// Kills are spread at random over a window that widens after one that came before the commit, and
// narrows after one that came later. So they gather around the commit on a machine of any speed.
func TestAKillAroundConfirmLeavesOneTaskOrNone(t *testing.T) {
	const kills = 100
	storetest.Each(t, func(t *testing.T, location string) {
		k := newKillable(t, location)
		random, window, after := rand.New(rand.NewPCG(7420, 4)), 4*time.Millisecond, 0
		for range kills {
			kill := k.start()
			settled := k.confirm(k.propose())
			time.Sleep(time.Duration(random.Float64() * float64(window))) // the point of the kill, and not a wait
			kill()
			settled()
			if _, last := k.audit(); last {
				after, window = after+1, window*4/5
			} else {
				window = min(window*5/4, 2*time.Second)
			}
		}
		defer k.start()()
		for _, id := range k.proposals {
			_, _ = k.ana.Decide(t.Context(), id, api.Verdict{Decision: api.ApproveOnce}) // most have ended
		}
		tasks, _ := k.audit()
		t.Logf("%d kills fell before the commit, and %d after it; the window ended at %s", kills-after, after, window)
		if tasks != kills || after == 0 || after == kills {
			t.Errorf("%d proposals made %d tasks in the end, and %d kills fell after the commit", kills, tasks, after)
		}
	})
}

// newKillable taps in Telegram on SQLite. On PostgreSQL a new gate waits for the dead one's lease
// before it polls, so Confirm comes over HTTP.
func newKillable(t *testing.T, location string) *killable {
	k, home := &killable{t: t, store: storetest.Open(t, location, store.Options{})}, t.TempDir()
	k.env = []string{"ASSENT_HOME=" + home, "GOCOVERDIR=" + t.TempDir()}
	telegram, err := telegramtest.Start(telegramtest.Options{NoRateLimits: true})
	check.NoError(k.t, err)
	t.Cleanup(telegram.Close)
	if !store.IsPostgres(location) {
		k.telegram, k.env = telegram, append(k.env, "ASSENT_TELEGRAM_TOKEN="+telegram.Token())
		telegram.Private(telegram.NewUser(111, "Ana", "ana"))
	}
	address, err := testenv.FreeAddress()
	check.NoError(k.t, err)
	settings := fmt.Sprintf("listen = %q\ndatabase = %q\ninbox.queue = true\ntelegram.api_url = %q\n", address, location, telegram.URL())
	check.NoError(k.t, os.WriteFile(filepath.Join(home, "assent.toml"), []byte(settings), 0o600))
	_, _, err = directory.New(k.store).SetPerson(t.Context(), directory.Operator(), "ana", directory.PersonChange{Accounts: gatetest.Accounts(111)})
	check.NoError(k.t, err)
	connect := func(spec approval.Token) *client.Client {
		_, secret, err := directory.New(k.store).CreateToken(t.Context(), directory.Operator(), spec)
		check.NoError(k.t, err)
		c, err := client.New("http://"+address, secret)
		check.NoError(k.t, err)
		return c
	}
	k.agent, k.ana = connect(approval.Token{Agent: "bot"}), connect(approval.Token{Person: "ana"})
	return k
}

func (k *killable) start() (kill func()) {
	p := &process{cmd: exec.CommandContext(k.t.Context(), "assent", "serve"), ended: make(chan struct{}), grown: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = k.env, p, p
	check.NoError(k.t, p.cmd.Start())
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // it is always killed
	}()
	ctx, cancel := context.WithTimeout(k.t.Context(), patience)
	defer cancel()
	if p.await(ctx, regexp.MustCompile("msg=listening")) == nil {
		k.t.Fatalf("the gate did not start:\n%s", p.text())
	}
	return func() {
		check.NoError(k.t, p.cmd.Process.Kill())
		<-p.ended
	}
}

func (k *killable) propose() string {
	r, err := k.agent.Propose(k.t.Context(), api.Proposal{Action: "create_task", Args: fmt.Appendf(nil, `{"title": "Task %d"}`, len(k.proposals))})
	check.NoError(k.t, err)
	k.proposals = append(k.proposals, r.ID)
	return r.ID
}

// confirm returns as soon as the confirmation is on its way. A tap that a gate did not live to
// acknowledge is delivered again to the next one.
func (k *killable) confirm(id string) (settled func()) {
	ctx, cancel := context.WithTimeout(k.t.Context(), patience)
	if k.telegram == nil {
		done := make(chan struct{})
		go func() {
			defer close(done)
			_, _ = k.ana.Decide(ctx, id, api.Verdict{Decision: api.ApproveOnce}) // the database tells
		}()
		return func() { cancel(); <-done }
	}
	ana, data := k.telegram.NewUser(111, "Ana", "ana"), "act:confirm:"+id
	card, err := k.telegram.Private(ana).WaitMessage(ctx, func(m telegramtest.Message) bool {
		button, _ := m.Button("Confirm")
		return button.Data == data
	})
	check.NoError(k.t, err)
	k.telegram.TapData(ana, card, data)
	return cancel
}

// audit checks, in one transaction, that each proposal has a task exactly if it was confirmed.
func (k *killable) audit() (tasks int, lastConfirmed bool) {
	check.NoError(k.t, k.store.Write(k.t.Context(), func(tx *store.Tx) error {
		all, _, err := tx.Tasks(store.TaskFilter{Page: store.Page{Limit: store.MaxPageSize}})
		if err != nil {
			return err
		}
		made, confirmed := map[string]string{}, 0
		for _, task := range all {
			made[task.RequestID] += "Created " + task.ID
		}
		for _, id := range k.proposals {
			r, err := tx.Request(id)
			if err != nil {
				return err
			}
			if lastConfirmed = r.Status == api.StatusApproved; lastConfirmed {
				confirmed++
			}
			if lastConfirmed != (made[id] != "") || r.Result != made[id] {
				return fmt.Errorf("%s is %s with the result %q, and on the board: %q", id, r.Status, r.Result, made[id])
			}
		}
		if tasks = len(all); tasks != confirmed {
			return fmt.Errorf("%d confirmations made %d tasks", confirmed, tasks)
		}
		return nil
	}))
	return tasks, lastConfirmed
}
