package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"time"

	"github.com/assent/assent/internal/clock"
	"github.com/assent/assent/internal/store"
)

const (
	statusNote = "telegram.status"
	// statusInterval is how often a Status is stored when only its times have changed.
	statusInterval = time.Minute
	// rivalMemory is how long polls must go well before a competing poller counts as gone. The two
	// take turns, so one good poll shows nothing.
	rivalMemory = 2 * time.Minute
)

// Status is how a gate's connection to Telegram stood when last stored. While the gate runs, its
// times are up to 90 seconds behind. It stays after the gate has stopped.
type Status struct {
	Username string    `json:"username"` // empty until Telegram has accepted the token
	PolledAt time.Time `json:"polled_at"`
	// Problem is a cause and its fix, last met at ProblemAt. It is empty while all is well.
	Problem   string    `json:"problem"`
	ProblemAt time.Time `json:"problem_at"`
}

// ReadStatus returns the zero Status if no gate has used Telegram with this store.
func ReadStatus(ctx context.Context, s *store.Store) (Status, error) {
	var status Status
	note, err := s.Read(ctx).Note(statusNote)
	if err != nil || note == "" {
		return status, err
	}
	err = json.Unmarshal([]byte(note), &status)
	return status, err
}

// health keeps the poller's Status, and logs each change of it once.
type health struct {
	store   *store.Store
	clock   clock.Clock
	log     *slog.Logger
	started time.Time

	status   Status
	loaded   bool // status.PolledAt takes in what an earlier run stored
	failures int
	stored   Status
	storedAt time.Time
}

// lastGood is the last time when no tap could have been waiting, in this run or an earlier one.
func (h *health) lastGood(ctx context.Context) (time.Time, error) {
	if !h.loaded {
		note, err := h.store.Read(ctx).Note(statusNote)
		if err != nil {
			return time.Time{}, err
		}
		var earlier Status
		_ = json.Unmarshal([]byte(note), &earlier) // With no usable note, this run is the first.
		h.status.PolledAt, h.loaded = earlier.PolledAt, true
	}
	return cmp.Or(h.status.PolledAt, h.started), nil
}

func (h *health) introduced(ctx context.Context, username string) {
	h.log.InfoContext(ctx, "connected to Telegram", "bot", "@"+username)
	h.status.Username, h.status.Problem, h.status.ProblemAt, h.failures = username, "", time.Time{}, 0
	h.save(ctx)
}

func (h *health) polled(ctx context.Context) {
	now := h.clock.Now()
	h.status.PolledAt = now
	if h.status.Problem != "" && (h.status.Problem != problemPoller || now.Sub(h.status.ProblemAt) >= rivalMemory) {
		h.log.InfoContext(ctx, "Telegram works again")
		h.status.Problem, h.status.ProblemAt, h.failures = "", time.Time{}, 0
	}
	h.save(ctx)
}

// failed returns how many times the poller has failed since all was last well.
func (h *health) failed(ctx context.Context, problem string) int {
	if cause(problem) != cause(h.status.Problem) {
		h.log.ErrorContext(ctx, "taps cannot arrive from Telegram", "problem", problem)
	}
	h.status.Problem, h.status.ProblemAt = problem, h.clock.Now()
	h.failures++
	h.save(ctx)
	return h.failures
}

// cause leaves out a problem's particulars, such as a port number, which differ each time.
func cause(problem string) string {
	general, _, _ := strings.Cut(problem, " (")
	return general
}

func (h *health) save(ctx context.Context) {
	news := h.status.Username != h.stored.Username || cause(h.status.Problem) != cause(h.stored.Problem)
	if news || h.status.PolledAt.Sub(h.stored.PolledAt) >= statusInterval || h.clock.Now().Sub(h.storedAt) >= statusInterval {
		h.write(ctx)
	}
}

// flush stores the exact time of the last poll, for the next start.
func (h *health) flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if h.status != h.stored {
		h.write(ctx)
	}
}

// write leaves a failure to the next save: a Status is only advice.
func (h *health) write(ctx context.Context) {
	if _, err := h.lastGood(ctx); err != nil {
		return
	}
	note, _ := json.Marshal(h.status) // strings and times of the present always encode
	if h.store.SetNote(ctx, statusNote, string(note)) == nil {
		h.stored, h.storedAt = h.status, h.clock.Now()
	}
}
