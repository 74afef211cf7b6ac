package approval

import (
	"time"

	"github.com/assent/assent/api"
)

// Notice is what an agent told one person, or news of its turn. Nobody else may read it. Its text
// is masked, but otherwise as the agent sent it, and may be empty: whoever shows it must escape it.
type Notice struct {
	Seq       int64 // rises in the order of creation
	CreatedAt time.Time
	Kind      OutgoingKind // notice, finished, failed or waiting
	Person    string

	Agent   string
	Origin  api.Origin
	Project string
	Session string
	Text    string
	Chats   int // how many of the person's chats it was queued for

	IdempotencyKey  string // hashed
	BodyFingerprint string // of the notice that used IdempotencyKey
}
