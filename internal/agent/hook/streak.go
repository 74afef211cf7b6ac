package hook

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/assent/assent/internal/agent/disk"
)

// streakLife is how long a count outlasts a session whose end the hook never heard of.
const streakLife = 30 * 24 * time.Hour

// replyLimit is how many replies an agent takes in a row, with no tool call between them. It drops the
// next one and stops. The zero value is no limit.
type replyLimit struct {
	most int
	// advice is for the owner of an agent that has reached the limit.
	advice string
}

// whyNoReply counts the end of a turn. It says why the agent would drop a reply now, or returns nothing.
func (h Hook) whyNoReply(p *payload) string {
	if h.Agent.replyLimit == nil {
		return ""
	}
	limit := h.Agent.replyLimit(h)
	if limit.most <= 0 {
		return ""
	}
	wasSentOn := lenientField[bool](p, "stop_hook_active") // by this hook or another, which count alike
	if !wasSentOn {
		h.endStreak(p)
	}
	ends, err := h.extendStreak(p)
	switch {
	case err != nil && wasSentOn:
		return fmt.Sprintf("It takes no reply now: %s drops one after %d in a row, and its hook cannot write to Assent's home to count them.",
			h.Agent.Title, limit.most)
	case ends > limit.most:
		return fmt.Sprintf("It takes no reply now: %s stops after %d replies in a row with no tool call between them. %s",
			h.Agent.Title, limit.most, limit.advice)
	}
	return ""
}

// extendStreak adds one to the turns that a session has ended in a row, and returns their number.
func (h Hook) extendStreak(p *payload) (ends int, err error) {
	if h.StreakDir == "" {
		return 0, os.ErrNotExist
	}
	disk.RemoveOlder(h.StreakDir, streakLife)
	const longestNumber = 20
	before, _ := strconv.Atoi(string(disk.ReadAtMost(h.streakFile(p), longestNumber))) // with no file there were none
	ends = before + 1
	return ends, disk.Replace(h.streakFile(p), []byte(strconv.Itoa(ends)))
}

// endStreak starts a session's count again, unless the event is a subagent's. A count that stays is
// too high, which loses no reply.
func (h Hook) endStreak(p *payload) {
	if h.StreakDir != "" && !isBySubagent(p) {
		_ = os.Remove(h.streakFile(p))
	}
}

// streakFile is named by a hash, since the session's name is the agent's choice.
func (h Hook) streakFile(p *payload) string {
	sum := sha256.Sum256([]byte(lenientField[string](p, "session_id")))
	return filepath.Join(h.StreakDir, hex.EncodeToString(sum[:]))
}
