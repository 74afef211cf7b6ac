package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/store"
)

// An agent can be refused without end, and no person can stop it from trying. So only the first
// refusals of a sort are stored one by one. The rest are counted, and the audit has the count.
const (
	// StoredRefusals and storedRefusalBytes are how much is stored in one period.
	StoredRefusals     = 100
	storedRefusalBytes = 1 << 20
	// CountInterval is how long a count that has risen may go without an entry, while refusals go on.
	CountInterval = 10 * time.Minute
)

// refusalSort is a kind of refusal that one agent meets, and that is counted apart.
type refusalSort struct {
	key    string        // tells it from the agent's other sorts
	words  string        // a plural, for the audit
	period time.Duration // after which refusals are stored again
}

var (
	refusedClaims    = refusalSort{"claims", "refused claims", time.Hour}
	refusedDecisions = refusalSort{"decisions", "refused attempts to decide", time.Hour}
)

// haltedCalls is the sort of a call that a pause or a stop has denied. Each pause and each stop starts a count of its own.
func haltedCalls(r *approval.Request, dir *approval.Directory) refusalSort {
	const day = 24 * time.Hour
	if pause := dir.PauseOf(r.Project); pause.On() {
		return refusalSort{fmt.Sprintf("pause %d %s", pause.Since.UnixMicro(), pause.Project), "calls denied by the pause", day}
	}
	stop, _ := dir.Stop(r.Agent, r.Session, r.Project)
	return refusalSort{fmt.Sprintf("stop %d %s", stop.Since.UnixMicro(), r.Session), "calls denied in a stopped session", day}
}

// refusalCount is what an agent has had of one sort of refusal in one period.
type refusalCount struct {
	Since       time.Time `json:"since"`
	Stored      int       `json:"stored"`
	StoredBytes int       `json:"stored_bytes"`
	Unstored    int       `json:"unstored"`
	AuditedAt   time.Time `json:"audited_at"`
}

// countRefusal counts a refusal of an agent, and says whether its record, of a size, is to be stored.
func countRefusal(tx *store.Tx, sort refusalSort, agent, project string, size int) (toStore bool, err error) {
	name := agent + " " + sort.key
	count := refusalCount{Since: tx.Now}
	stored, err := tx.Ticket(store.TicketRefusals, name)
	if err == nil {
		err = json.Unmarshal([]byte(stored), &count)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return false, fmt.Errorf("read the count of an agent's refusals: %w", err)
	}

	toStore = count.Stored < StoredRefusals && count.StoredBytes < storedRefusalBytes
	if toStore {
		count.Stored++
		count.StoredBytes += size
	} else {
		count.Unstored++
	}
	if !toStore && (isPowerOfTen(count.Unstored) || tx.Now.Sub(count.AuditedAt) >= CountInterval) {
		count.AuditedAt = tx.Now
		entry := api.AuditEntry{At: tx.Now, Event: approval.EventKeptAsking, Agent: agent, Project: project, Detail: count.describe(sort)}
		if err := tx.Audit(entry); err != nil {
			return false, err
		}
	}

	encoded, err := json.Marshal(count)
	if err != nil {
		return false, fmt.Errorf("write the count of an agent's refusals: %w", err)
	}
	return toStore, tx.PutTicket(store.TicketRefusals, name, string(encoded), count.Since.Add(sort.period).Sub(tx.Now))
}

func (c refusalCount) describe(sort refusalSort) string {
	return fmt.Sprintf("%d %s since %s. The first %d were stored, and the rest are only counted.",
		c.Stored+c.Unstored, sort.words, c.Since.UTC().Format(time.RFC3339), c.Stored)
}

func isPowerOfTen(n int) bool { return strings.TrimRight(strconv.Itoa(n), "0") == "1" }

// mayStore is false for a new request that a pause or a stop has denied, once its agent has had too
// many. Its caller is still answered with the denial, which then says that it was not stored.
func mayStore(tx *store.Tx, r *approval.Request) (bool, error) {
	if r.Reason != api.ReasonPaused && r.Reason != api.ReasonSessionStopped {
		return true, nil
	}
	toStore, err := countRefusal(tx, haltedCalls(r, tx.Directory()), r.Agent, r.Project, r.Size())
	if err != nil {
		return false, err
	}
	if !toStore {
		r.Detail += " So many calls have been denied that this one was counted, and not stored."
	}
	return toStore, nil
}
