package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/assent/assent/internal/store"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/health"
)

const (
	statusNote = "telegram.status"
	// statusInterval is how often a Status is stored when only its times have changed.
	statusInterval = time.Minute
	// rivalMemory is how long polls must go well before a competing poller counts as gone. The two
	// take turns, so one good poll shows nothing.
	rivalMemory = 2 * time.Minute
)

// Status is the Telegram side of the leading node's health account, as last stored for other nodes
// and for commands. While the gate runs, its times are up to 90 seconds behind. It stays after the
// gate has stopped.
type Status struct {
	Username string    `json:"username"` // empty until Telegram has accepted the token
	PolledAt time.Time `json:"polled_at"`
	// In webhook and relay mode, ReceivedAt is when an update last came, or else when the gate began to
	// listen. DrainedAt is when Telegram was last seen to hold no update.
	ReceivedAt time.Time `json:"received_at,omitzero"`
	DrainedAt  time.Time `json:"drained_at,omitzero"`
	// Problem is a cause and its fix, last met at ProblemAt. It is empty while all is well.
	Problem   string    `json:"problem"`
	ProblemAt time.Time `json:"problem_at"`
}

// ReadStatus returns the zero Status if no gate has used Telegram with this store.
func ReadStatus(ctx context.Context, s *store.Store) (Status, error) {
	var status Status
	note, err := s.Read(ctx).Note(statusNote)
	if err != nil {
		return status, err
	}
	if note == "" {
		return status, nil
	}
	err = json.Unmarshal([]byte(note), &status)
	return status, err
}

// healthParts are the bot's parts of the account. A Status shows the first that fails.
var healthParts = []health.Part{health.TelegramUpdates, health.TelegramWebhook, health.TelegramSends}

// statusKeeper records what the bot meets in the node's health account, logs each change once, and
// keeps the stored Status in step. It is safe for concurrent use.
type statusKeeper struct {
	store   *store.Store
	account *health.Account
	clock   clock.Clock
	log     *slog.Logger

	mu       sync.Mutex
	started  time.Time
	status   Status // without its problem, which the account holds
	loaded   bool   // status takes in the times that an earlier run stored
	stored   Status
	storedAt time.Time
}

// begin starts a run, which trusts nothing from the last: another node may have led since.
func (k *statusKeeper) begin() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.started = k.clock.Now()
	k.status, k.stored = Status{}, Status{}
	k.storedAt = time.Time{}
	k.loaded = false
}

// end stores the exact times for the next start, and takes the bot out of this node's account.
func (k *statusKeeper) end(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.withProblem() != k.stored {
		k.write(ctx)
	}
	k.account.Forget(healthParts...)
}

// times returns the Status with no time unset: one that no run has recorded is this run's start.
func (k *statusKeeper) times(ctx context.Context) (Status, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	err := k.load(ctx)
	status := k.status
	status.PolledAt = cmp.Or(status.PolledAt, k.started)
	status.DrainedAt = cmp.Or(status.DrainedAt, k.started)
	return status, err
}

func (k *statusKeeper) load(ctx context.Context) error {
	if k.loaded {
		return nil
	}
	note, err := k.store.Read(ctx).Note(statusNote)
	if err != nil {
		return err
	}
	var earlier Status
	_ = json.Unmarshal([]byte(note), &earlier) // With no usable note, this run is the first.
	k.status.PolledAt = earlier.PolledAt
	k.status.DrainedAt = earlier.DrainedAt
	k.loaded = true
	return nil
}

func (k *statusKeeper) introduced(ctx context.Context, username string) {
	k.log.InfoContext(ctx, "connected to Telegram", "bot", "@"+username)
	k.account.Worked(health.TelegramUpdates)
	k.update(ctx, func(s *Status) { s.Username = username })
}

// polled records that every update so far has been handled. It reports whether all is well with updates.
func (k *statusKeeper) polled(ctx context.Context) bool {
	now := k.clock.Now()
	state := k.account.State(health.TelegramUpdates)
	rivalAbout := state.Message == problemPoller && now.Sub(state.FailedAt) < rivalMemory
	if !rivalAbout {
		k.recordSuccess(ctx, health.TelegramUpdates)
	}
	k.update(ctx, func(s *Status) { s.PolledAt = now })
	return !rivalAbout
}

// worked touches the database only if it ends a problem, so that a send does not wait for it.
func (k *statusKeeper) worked(ctx context.Context, part health.Part) {
	if k.recordSuccess(ctx, part) {
		k.update(ctx, func(*Status) {})
	}
}

// recordSuccess reports whether the part had been failing.
func (k *statusKeeper) recordSuccess(ctx context.Context, part health.Part) bool {
	before := k.account.Worked(part)
	if before.Failing() {
		k.log.InfoContext(ctx, "Telegram works again", "part", part)
	}
	return before.Failing()
}

func (k *statusKeeper) failed(ctx context.Context, part health.Part, problem health.Problem) {
	before := k.account.Failed(part, problem)
	if gist(problem.Message) != gist(before.Message) {
		consequence := "taps cannot arrive from Telegram"
		if part == health.TelegramSends {
			consequence = "messages cannot be sent to Telegram"
		}
		k.log.ErrorContext(ctx, consequence, "problem", problem.Message)
	}
	k.update(ctx, func(*Status) {})
}

// update changes the Status, and stores it if that is news or the stored one is old.
func (k *statusKeeper) update(ctx context.Context, change func(*Status)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change(&k.status)
	status := k.withProblem()
	news := status.Username != k.stored.Username ||
		gist(status.Problem) != gist(k.stored.Problem) ||
		!status.ReceivedAt.Equal(k.stored.ReceivedAt)
	old := status.PolledAt.Sub(k.stored.PolledAt) >= statusInterval || k.clock.Now().Sub(k.storedAt) >= statusInterval
	if news || old {
		k.write(ctx)
	}
}

func (k *statusKeeper) withProblem() Status {
	status := k.status
	if failing := k.account.Report().FirstFailing(healthParts...); failing.Failing() {
		status.Problem = failing.Message
		status.ProblemAt = failing.FailedAt
	}
	return status
}

// write leaves a failure to the next update. The account then says that the database fails.
func (k *statusKeeper) write(ctx context.Context) {
	if err := k.load(ctx); err != nil {
		return
	}
	status := k.withProblem()
	note, _ := json.Marshal(status) // strings and times of the present always encode
	if err := k.store.SetNote(ctx, statusNote, string(note)); err != nil {
		return
	}
	k.stored = status
	k.storedAt = k.clock.Now()
}
