//go:build unix

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent/assent/internal/store/storetest"
	"github.com/assent/assent/test/check"
)

// chaosSettings has the action append its arguments to a file, so that its runs are counted
// outside the gate, and linger, so that kills catch it running.
const chaosSettings = `
[[rules]]
name = "two-operators"
tool = ["deploy"]
effect = "ask"
approvers = ["group:ops"]
quorum = 2

[[rules]]
name = "temporary-staff"
tool = ["sign"]
effect = "ask"
approvers = ["group:temps"]

[[rules]]
name = "large"
tool = ["refund", "record"]
when = "has(args.amount) && args.amount >= %d"
effect = "ask"
approvers = ["group:desks"]
quorum = 2

[[rules]]
name = "too-large"
when = "has(args.amount) && args.amount >= %d"
effect = "deny"

[[rules]]
name = "never"
tool = ["wipe"]
effect = "deny"

[actions.record]
description = "Count a run"
command = ["sh", "-c", 'echo "$(cat)" >>"$0"; sleep 0.05', %q]
`

type chaos struct {
	*cluster
	*cast
	damage
	postgres *storetest.Server // nil on SQLite
	runsFile string
	settings string     // of every node, before any reload
	random   *rand.Rand // for faults and changes

	receiver receiver

	lastLabel        int            // of the requests that changes are tried on
	effectiveChanges map[string]int // by name

	jobs           []*job
	redelivered    atomic.Int64
	lostPresses    atomic.Int64
	telegramFaults int
	slackFaults    slackDamage
}

// TestChaos has agents, people and intruders ask, edit, decide and answer at random on real
// processes, while those are killed and frozen, their database, Telegram and Slack fail, and people,
// grants, rules and the pause change. The seed fixes every plan, though not how the processes interleave.
func TestChaos(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) { newChaos(t, storetest.SQLite(t), nil).run() })
	t.Run("postgres", func(t *testing.T) {
		storetest.RequirePostgres(t)
		server, err := storetest.StartServer()
		check.NoError(t, err)
		t.Cleanup(func() { check.NoError(t, server.Close()) })
		newChaos(t, server.URL(), server).run()
	})
}

func newChaos(t *testing.T, database string, postgres *storetest.Server) *chaos {
	c := &chaos{postgres: postgres, runsFile: filepath.Join(t.TempDir(), "runs"), random: rand.New(rand.NewPCG(*seed, 1<<41))}
	check.NoError(t, os.WriteFile(c.runsFile, nil, 0o600))
	size := 1
	if postgres != nil {
		size = 3
	}
	c.settings = fmt.Sprintf(chaosSettings, largeAmount, deniedAmount, c.runsFile) + c.startReceiver(t)
	c.lastLabel, c.effectiveChanges = 1_000_000, map[string]int{}
	c.cluster = newCluster(t, database, size, c.settings)
	c.usesSlack = true
	c.startAll()
	c.cast = c.enrol(database, byForm(16, 60))
	c.joinSlack(byForm(4, 8))
	return c
}

func (c *chaos) run() {
	began := time.Now()
	c.storm()
	stormed := time.Since(began)
	end := c.settle()
	c.judge(end)
	c.t.Logf("seed %d, %v of faults, %v in all", *seed, stormed.Round(time.Second), time.Since(began).Round(time.Second))
	for _, n := range c.counts() {
		c.t.Logf("%7d %s", n.got, n.name)
		if n.got < n.least {
			c.t.Errorf("too tame: %d %s, and at least %d are needed", n.got, n.name, n.least)
		}
	}
	c.t.Logf("endings: %v; unrecorded copies of cards: %v; presses that Slack lost: %d", end.endings(), end.copies, c.lostPresses.Load())
	if c.postgres != nil {
		c.t.Logf("takeover after a kill: %s; after a freeze: %s", spread(c.afterKill), spread(c.afterFreeze))
	}
}

// storm goes by counts and not by time: so many requests for each fault, until all have been enough.
func (c *chaos) storm() {
	ctx, abort := context.WithCancel(c.t.Context())
	disturbing, calm := context.WithCancel(ctx)
	var background, players sync.WaitGroup
	defer background.Wait()
	defer players.Wait()
	defer abort()
	background.Go(func() { c.telegramFaults = disturbTelegram(disturbing, c.telegram) })
	background.Go(func() { disturbSlack(disturbing, c.slack, &c.slackFaults) })

	perFault, seats := byForm(30, 40), make(chan struct{}, byForm(24, 64))
	faults, changes, changed := c.faults(), c.changes(), 0
	for round := 0; round < byForm(20, 200) && c.tame() && !c.t.Failed(); round++ {
		for _, fault := range faults {
			// The fault strikes when half of its requests have begun.
			halfway := make(chan struct{})
			for i := range perFault {
				j := c.plan(len(c.jobs), byForm(0.3, 0.15))
				c.jobs = append(c.jobs, j)
				players.Go(func() {
					seats <- struct{}{}
					defer func() { <-seats }()
					if i == perFault/2 {
						close(halfway)
					}
					c.play(ctx, j)
				})
			}
			<-halfway
			fault()
			c.tryChange(changes[changed%len(changes)])
			changed++
		}
		if *long {
			c.t.Logf("%d requests and %d kills so far", len(c.jobs), c.kills)
		}
	}
	players.Wait()
	calm()
}

type count struct {
	name       string
	got, least int
}

func (c *chaos) tame() bool {
	return slices.ContainsFunc(c.progress(), func(n count) bool { return n.got < n.least })
}

// progress is what the storm goes on for.
func (c *chaos) progress() []count {
	var approvals, runs, contestedRuns, taps, refusedTaps, presses, refusedPresses int
	for _, j := range c.jobs {
		j.note(func() {
			if !j.staged {
				runs += len(j.runs)
			}
			if !j.staged && j.claimants > 1 {
				contestedRuns += len(j.runs)
			}
			for _, b := range j.ballots {
				switch heard := b.heard(); {
				case heard == refused && b.tap != nil && !j.admits(b.by):
					refusedTaps++
				case heard == decided && b.tap != nil:
					taps++
				case heard == refused && b.onSlack && !j.admits(b.by):
					refusedPresses++
				case heard == decided && b.onSlack:
					presses++
				}
				if b.heard() == decided && b.decision.Approves() {
					approvals++
				}
			}
		})
	}
	counts := []count{
		{"requests", len(c.jobs), byForm(200, 10_000)},
		{"acknowledged approvals", approvals, byForm(40, 3000)},
		{"runs by callers", runs, byForm(30, 2000)},
		{"of those, with rival claims", contestedRuns, byForm(10, 1000)},
		{"runs by the gate", len(c.stagedRuns()), byForm(5, 500)},
		{"taps that decided", taps, byForm(5, 300)},
		{"refused taps by intruders", refusedTaps, byForm(5, 300)},
		{"presses on Slack that decided", presses, byForm(2, 30)},
		{"refused presses on Slack by intruders", refusedPresses, byForm(2, 30)},
		{"repeated updates", int(c.redelivered.Load()), byForm(1, 100)},
		{"faults in calls to Slack", int(c.slackFaults.calls.Load()), byForm(2, 30)},
		{"drops of Slack's sockets", int(c.slackFaults.drops.Load()), byForm(1, 5)},
		{"outages of Slack", int(c.slackFaults.outages.Load()), byForm(1, 5)},
		{"kills", c.kills, byForm(4, 200)},
		{"kills with calls in flight", c.busyKills, byForm(2, 150)},
		{"freezes", c.freezes, byForm(1, 15)},
	}
	counts = slices.Concat(counts, c.editCounts(), c.questionCounts(), c.callbackCounts())
	for _, ch := range c.changes() {
		counts = append(counts, count{ch.name + " that stopped a start", c.effectiveChanges[ch.name], byForm(1, 20)})
	}
	if c.postgres != nil {
		counts = append(counts, count{"crashes of PostgreSQL", c.crashes, byForm(1, 5)})
	}
	return counts
}

// countJobs counts the jobs that match, each under its lock.
func (c *chaos) countJobs(match func(*job) bool) (jobs int) {
	for _, j := range c.jobs {
		j.note(func() {
			if match(j) {
				jobs++
			}
		})
	}
	return jobs
}

func (c *chaos) countBallots(match func(*ballot) bool) (ballots int) {
	for _, j := range c.jobs {
		j.note(func() {
			for _, b := range j.ballots {
				if match(b) {
					ballots++
				}
			}
		})
	}
	return ballots
}

func (c *chaos) counts() []count {
	return append(c.progress(), count{"Telegram faults", c.telegramFaults, byForm(2, 100)})
}

func spread(times []time.Duration) string {
	if len(times) == 0 {
		return "none"
	}
	slices.Sort(times)
	return fmt.Sprintf("median %.1f s, longest %.1f s, of %d", times[len(times)/2].Seconds(), times[len(times)-1].Seconds(), len(times))
}
