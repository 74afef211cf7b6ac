package chat

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/util/clock"
	"github.com/assent/assent/internal/util/health"
)

// statusInterval is how often a Status is stored when only its times have changed.
const statusInterval = time.Minute

// Part is a side of a service that can fail by itself.
type Part string

// The parts. A Status shows the first that fails.
const (
	Updates Part = "updates" // receiving presses and commands, and storing their effects
	Webhook Part = "webhook" // the way from the service to the gate, if events are posted
	Sends   Part = "sends"   // sending cards and replies
	Setup   Part = "setup"   // how the bot is set up on the service
)

// Status is one service's side of the leading node's health account, as last stored for other nodes
// and for commands. While the gate runs, its times are up to 90 seconds behind. It stays after the
// gate has stopped.
type Status struct {
	Username string `json:"username"` // empty until the service has accepted the token
	// PolledAt is when every event so far was last known to be handled.
	PolledAt time.Time `json:"polled_at"`
	// If events are posted, ReceivedAt is when one last came, or else when the gate began to
	// listen. DrainedAt is when the service was last seen to hold none.
	ReceivedAt time.Time `json:"received_at,omitzero"`
	DrainedAt  time.Time `json:"drained_at,omitzero"`
	// Problem is a cause and its fix, last met at ProblemAt. It is empty while all is well.
	Problem   string    `json:"problem"`
	ProblemAt time.Time `json:"problem_at"`
}

// StatusStore keeps one service's Status. It reads the zero Status if none was ever written.
type StatusStore interface {
	ReadStatus(ctx context.Context) (Status, error)
	WriteStatus(ctx context.Context, status Status) error
}

// Monitor records what the bot meets in the node's health account, logs each change once, and
// keeps the stored Status in step. It is safe for concurrent use.
type Monitor struct {
	naming  approval.Naming
	store   StatusStore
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

// NewMonitor returns the monitor of a service.
func NewMonitor(naming approval.Naming, store StatusStore, account *health.Account, c clock.Clock, log *slog.Logger) *Monitor {
	return &Monitor{naming: naming, store: store, account: account, clock: c, log: log}
}

// label is a part's name in the account, after the service's.
func (m *Monitor) label(part Part) health.Part {
	return health.Part(m.naming.Service + "_" + string(part))
}

func (m *Monitor) labels() []health.Part {
	return []health.Part{m.label(Updates), m.label(Webhook), m.label(Sends), m.label(Setup)}
}

// State is how a part stands.
func (m *Monitor) State(part Part) health.State { return m.account.State(m.label(part)) }

// Begin starts a run, which trusts nothing from the last: another node may have led since.
func (m *Monitor) Begin() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.started = m.clock.Now()
	m.status, m.stored = Status{}, Status{}
	m.storedAt = time.Time{}
	m.loaded = false
}

// End stores the exact times for the next start, and takes the bot out of this node's account.
func (m *Monitor) End(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.withProblem() != m.stored {
		m.write(ctx)
	}
	m.account.Forget(m.labels()...)
}

// Times returns the Status with no time unset: one that no run has recorded is this run's start.
func (m *Monitor) Times(ctx context.Context) (Status, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.load(ctx)
	status := m.status
	status.PolledAt = cmp.Or(status.PolledAt, m.started)
	status.DrainedAt = cmp.Or(status.DrainedAt, m.started)
	return status, err
}

func (m *Monitor) load(ctx context.Context) error {
	if m.loaded {
		return nil
	}
	earlier, err := m.store.ReadStatus(ctx)
	if err != nil {
		return err
	}
	m.status.PolledAt = earlier.PolledAt
	m.status.DrainedAt = earlier.DrainedAt
	m.loaded = true
	return nil
}

// Connected records that the service has accepted the token.
func (m *Monitor) Connected(ctx context.Context, username string) {
	m.log.InfoContext(ctx, "connected to "+m.naming.Title, "bot", "@"+username)
	m.account.Worked(m.label(Updates))
	m.Update(ctx, func(s *Status) { s.Username = username })
}

// Worked records a success. It touches the database only if that ends a problem, so that a send
// does not wait for it.
func (m *Monitor) Worked(ctx context.Context, part Part) {
	before := m.account.Worked(m.label(part))
	if before.Failing() {
		m.log.InfoContext(ctx, m.naming.Title+" works again", "part", m.label(part))
		m.Update(ctx, func(*Status) {})
	}
}

// Failed records a failure. Particulars that differ each time belong in brackets in its message.
func (m *Monitor) Failed(ctx context.Context, part Part, problem health.Problem) {
	before := m.account.Failed(m.label(part), problem)
	if gist(problem.Message) != gist(before.Message) {
		consequence := "taps cannot arrive from "
		switch part {
		case Sends:
			consequence = "messages cannot be sent to "
		case Setup:
			consequence = "the bot is not set up right on "
		}
		m.log.ErrorContext(ctx, consequence+m.naming.Title, "problem", problem.Message)
	}
	m.Update(ctx, func(*Status) {})
}

// NotStored is the problem of events that arrive, and that the Host fails to take.
func NotStored(naming approval.Naming, err error) health.Problem {
	return health.Problem{
		Cause:   health.NotStored,
		Message: fmt.Sprintf("Cannot store what arrives from %s (%v). Check the database and its disk.", naming.Title, err),
	}
}

// gist leaves out a problem's particulars, such as a port number, which differ each time.
func gist(problem string) string {
	general, _, _ := strings.Cut(problem, " (")
	return general
}

// Update changes the Status, and stores it if that is news or the stored one is old.
func (m *Monitor) Update(ctx context.Context, change func(*Status)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.status)
	status := m.withProblem()
	news := status.Username != m.stored.Username ||
		gist(status.Problem) != gist(m.stored.Problem) ||
		!status.ReceivedAt.Equal(m.stored.ReceivedAt)
	old := status.PolledAt.Sub(m.stored.PolledAt) >= statusInterval || m.clock.Now().Sub(m.storedAt) >= statusInterval
	if news || old {
		m.write(ctx)
	}
}

func (m *Monitor) withProblem() Status {
	status := m.status
	if failing := m.account.Report().FirstFailing(m.labels()...); failing.Failing() {
		status.Problem = failing.Message
		status.ProblemAt = failing.FailedAt
	}
	return status
}

// write leaves a failure to the next update. The account then says that the database fails.
func (m *Monitor) write(ctx context.Context) {
	if err := m.load(ctx); err != nil {
		return
	}
	status := m.withProblem()
	if err := m.store.WriteStatus(ctx, status); err != nil {
		return
	}
	m.stored = status
	m.storedAt = m.clock.Now()
}
