package launcher

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/assent/assent/internal/agent/disk"
)

// ticketLife is how long a ticket waits for its command, which may be held at the agent's own prompt.
const ticketLife = 24 * time.Hour

// Ticket says how one command is to run.
type Ticket struct {
	// Root is the directory that the agent was started in.
	Root string
	// AgentPath is the agent's own PATH. A login shell may give the launcher another.
	AgentPath string
	// Outside says that the command was approved, and so is not confined.
	Outside bool
	// Barred says that a person edited the command, so that it may not run at all.
	Barred bool
}

// Tickets is a folder of tickets. Nothing in the sandbox may be able to write to it.
type Tickets struct{ dir string }

// TicketsIn keeps tickets in the gate's home, which the sandbox hides and no call may change.
func TicketsIn(home string) Tickets { return Tickets{filepath.Join(home, "tickets")} }

// path is a ticket's file. Its name is a hash, since a key holds the command, which may hold a secret.
func (t Tickets) path(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(t.dir, hex.EncodeToString(sum[:]))
}

// Put leaves a ticket, in place of any other with that key. So an approval that was never used
// does not serve a later call that is to be confined.
func (t Tickets) Put(key string, ticket Ticket) error {
	place := "inside"
	if ticket.Outside {
		place = "outside"
	}
	if ticket.Barred {
		place = "nowhere"
	}
	if err := disk.Replace(t.path(key), []byte(place+" "+ticket.Root+"\x00"+ticket.AgentPath)); err != nil {
		return fmt.Errorf("cannot leave the command's ticket in %s: %w", t.dir, err)
	}
	t.sweep()
	return nil
}

// Keep is Put for a ticket that is nearly always there already. Replacing a file is the slower by far.
func (t Tickets) Keep(key string, ticket Ticket) error {
	present, found := t.Read(key)
	if !found || present != ticket {
		return t.Put(key, ticket)
	}
	_ = os.Chtimes(t.path(key), time.Time{}, time.Now()) // otherwise it expires, and is put there anew
	return nil
}

// Read returns a ticket, and leaves it there.
func (t Tickets) Read(key string) (ticket Ticket, found bool) { return readTicket(t.path(key)) }

// Take returns a ticket to just one caller.
func (t Tickets) Take(key string) (ticket Ticket, found bool) {
	taken := fmt.Sprintf("%s.%d", t.path(key), os.Getpid())
	err := os.Rename(t.path(key), taken)
	if errors.Is(err, syscall.EROFS) {
		// The agent has put the launcher in a sandbox of its own, which the command cannot leave either.
		return t.Read(key)
	}
	if err != nil {
		return Ticket{}, false
	}
	ticket, found = readTicket(taken)
	_ = os.Remove(taken) // under this name it serves nobody
	return ticket, found
}

// Drop removes a ticket, if it is still there.
func (t Tickets) Drop(key string) { _ = os.Remove(t.path(key)) }

func readTicket(path string) (ticket Ticket, found bool) {
	if !isFresh(path) {
		return Ticket{}, false
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Ticket{}, false
	}
	place, rest, found := strings.Cut(string(text), " ")
	root, agentPath, _ := strings.Cut(rest, "\x00")
	return Ticket{Root: root, AgentPath: agentPath, Outside: found && place == "outside", Barred: place == "nowhere"}, found
}

// isFresh reports whether a file exists, and was changed within ticketLife.
func isFresh(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) <= ticketLife
}

// sweep removes expired tickets, once in each ticketLife. One that stays does no harm, so failures are ignored.
func (t Tickets) sweep() {
	stamp := filepath.Join(t.dir, "swept")
	if isFresh(stamp) {
		return
	}
	disk.RemoveOlder(t.dir, ticketLife)
	_ = os.WriteFile(stamp, nil, 0o600)
}
